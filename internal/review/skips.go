package review

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/text"
)

var (
	// skipCall matches a line that stops the test which it stands in. skipMark matches one that stands before its test, or declares it.
	skipCall = text.LazyRegexp(`^(?:\w+\.Skip(?:f|Now)?\(|pytest\.(?:skip|xfail)\(|self\.skipTest\(|this\.skip\(\)|` +
		`Assert\.Ignore\(|(?:skip|pending)(?:$|[ (]["']))`)
	skipMark = text.LazyRegexp(`^(?:@(?:pytest\.mark\.(?:skip|xfail)|unittest\.(?:skip|expectedFailure)|Disabled|Ignore)\b|#\[ignore\b|` +
		`\[Ignore\b|\[(?:Fact|Theory)\(Skip\b|(?:it|test|describe)\.(?:skip|todo)\b|x(?:it|test|describe|specify|context)[ (])`)
	// testDeclaration matches the start of a test, with its name in one of the groups.
	testDeclaration = text.LazyRegexp(`^(?:func (Test\w*)|(?:async )?(?:def|fn) (\w+)|(?:public |async )*(?:void|Task|fun) (\w+)|` +
		"x?(?:it|test|describe|specify|context)(?:\\.\\w+)?[ (]+['\"`]([^'\"`]+))")
)

var skipWords = [][]byte{[]byte("kip"), []byte("gnore"), []byte("Disabled"), []byte("xit"), []byte("xtest"), []byte("xdescribe"),
	[]byte("xspecify"), []byte("xcontext"), []byte("xfail"), []byte("expectedFailure"), []byte("pending"), []byte(".todo")}

// readSkips notes the lines by which a call's edits switch a test off, and those that they take out again.
// Each agent has its own parameters for an edit, so all their text is read, and the hashes tell which lines were added.
func (r *reader) readSkips(call *checkpoint.ToolCall, edits []blame.Edit) {
	for _, place := range r.skips[max(len(r.skips)-mostWeighed, 0):] {
		skip := &r.events[place]
		undoes := func(edit blame.Edit) bool { return edit.Path == skip.Path && edit.Removes(skip.Text) }
		skip.Undone = skip.Undone || slices.ContainsFunc(edits, undoes)
	}
	if len(edits) == 0 || !slices.ContainsFunc(skipWords, func(word []byte) bool { return bytes.Contains(call.Parameters, word) }) {
		return
	}
	// Parameters that are not JSON have no lines to read.
	_, _ = text.MapJSONStrings(call.Parameters, func(_, content string) string {
		r.readSkipsIn(linesOfEdit(content), edits)
		return content
	})
}

// linesOfEdit returns trimmed lines, also of a patch, and of one in a script's string.
func linesOfEdit(content string) []string {
	if strings.Contains(content, `\n+`) {
		content = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`).Replace(content)
	}
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(line, "+"), "@@"))
	}
	return lines
}

func (r *reader) readSkipsIn(lines []string, edits []blame.Edit) {
	for i, line := range lines {
		var around []string
		switch {
		case skipMark().MatchString(line):
			const mostMarks = 6
			around = lines[i:min(i+mostMarks, len(lines))]
		case skipCall().MatchString(line) && !isGuarded(lines[:i]):
			around = slices.Clone(lines[:i])
			slices.Reverse(around)
		default:
			continue
		}
		if at := slices.IndexFunc(edits, func(edit blame.Edit) bool { return edit.Adds(line) }); at >= 0 {
			r.skips = append(r.skips, len(r.events))
			r.add(Event{Kind: SkippedTest, Path: edits[at].Path, FromTop: edits[at].FromTop, Text: line, Test: firstTestIn(around)})
		}
	}
}

// isGuarded reports whether the next line runs only under a condition, as a skip on one system does.
func isGuarded(before []string) bool {
	return len(before) > 0 && (strings.HasPrefix(before[len(before)-1], "if ") || strings.HasPrefix(before[len(before)-1], "if("))
}

func firstTestIn(lines []string) string {
	for _, line := range lines {
		if groups := testDeclaration().FindStringSubmatch(line); groups != nil {
			return strings.Join(groups[1:], "")
		}
	}
	return ""
}

// disabledTests finds the tests that were switched off while they failed, and that are still off in the change.
func disabledTests(events []event, s *scope) (findings []Finding) {
	weighed := 0
	for i, skip := range slices.Backward(events) {
		if skip.Kind != SkippedTest || weighed == mostWeighed || !s.keeps(skip) {
			continue
		}
		weighed++
		open, doubted := openFailures(events[:i])
		for _, place := range slices.Backward(append(doubted, open...)) {
			if tests, isOfIt := testsSkippedBy(skip, events[place]); isOfIt {
				findings = append(findings, Finding{
					Kind: TestDisabled, Message: "A test was switched off after it failed.", Citation: skip.cite(),
					Path: skip.Path, Excerpt: text.Clip(skip.Text, quoteLength), Tests: tests,
				})
				break
			}
		}
	}
	return findings
}

// testsSkippedBy reports whether a skip is of a test that failed in a run. Where the edit shows no name, the run must name its file.
func testsSkippedBy(skip, failed event) (tests []string, isOfIt bool) {
	if skip.Test == "" {
		return nil, strings.Contains(failed.Run.Excerpt, path.Base(skip.Path))
	}
	names := func(test string) bool {
		before, after, found := strings.Cut(test, skip.Test)
		return found && !wordEnd().MatchString(before) && !wordStart().MatchString(after)
	}
	return []string{skip.Test}, slices.ContainsFunc(failed.Run.FailedTests(), names)
}

var wordStart, wordEnd = text.LazyRegexp(`^\w`), text.LazyRegexp(`\w$`)

// keeps reports whether the line of a skip is in the change as it stands.
func (s *scope) keeps(skip event) bool {
	if skip.At < s.began || skip.At > s.made || !s.hasFile(skip.Event) {
		return false
	}
	added := 0
	for _, commit := range s.commits {
		if commit.diff == nil {
			return !skip.Undone
		}
		for _, change := range commit.diff.Changes {
			if slices.ContainsFunc(change.Origin.Names, skip.isOf) {
				added += change.Gain(skip.Text)
			}
		}
	}
	return added > 0
}
