package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"

	"egg-checkpoint/output"
)

// Priorities say what survives a tight bound, first to last. Within one, newer work comes first.
const (
	readerPriority = iota
	statePriority
	outcomePriority
	failurePriority
	lessonPriority
	filePriority
	normalPriority
	lowPriority
)

// briefItem is one line of a brief.
type briefItem struct {
	section string
	// order is its place on the page, and priority and age decide whether it is kept.
	order, priority, age int
	// format has a quoteSlot for each quote.
	format    string
	quotes    []string
	sourceIDs string
	// mayBeLong lets its quotes be longer where there is room. isNested puts it under the line before it.
	mayBeLong, isNested bool
}

// markdownEscapes keep a quote from ending early, or from becoming a link, an image or HTML.
var markdownEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "<", `\<`, "[", `\[`, "`", "\\`")

// quote keeps stored text on one line and between quotation marks, so that it cannot pass for our own words.
func quote(content string, limit int) string {
	return `"` + markdownEscapes.Replace(output.Safe(text.Clip(strings.Join(strings.Fields(content), " "), limit))) + `"`
}

// quoteIfOdd leaves an ordinary label bare, and quotes any other.
func quoteIfOdd(text string) string {
	if len(text) <= 60 && checkpoint.ShellWord(text) == text {
		return text
	}
	return quote(text, 60)
}

func (i briefItem) line(quoteLimit int) string {
	line := i.format
	for _, text := range i.quotes {
		line = strings.Replace(line, quoteSlot, quote(text, quoteLimit), 1)
	}
	if i.section == resumeSection {
		return "\n    " + line + "\n"
	}
	line = "- " + line + " (" + i.sourceIDs + ")\n"
	if i.isNested {
		return "  " + line
	}
	return line
}

// quoteSlot cannot come from stored text, whose controls are spelled out.
const quoteSlot = "\x00"

type itemCollector struct {
	request          *BriefRequest
	items            []briefItem
	seen             map[string]bool
	severalPipelines bool
	zone             *time.Location
}

func collect(runs []Run, request *BriefRequest) []briefItem {
	c := &itemCollector{request: request, seen: map[string]bool{}, zone: cmp.Or(request.Zone, time.UTC)}
	c.severalPipelines = slices.ContainsFunc(runs, func(run Run) bool { return run.Pipeline != runs[0].Pipeline })
	byRecency := slices.Clone(runs)
	slices.SortStableFunc(byRecency, func(a, b Run) int { return cmp.Compare(b.End, a.End) })
	ages := map[string]int{}
	for age, run := range byRecency {
		ages[run.LastID] = age
	}
	unfixed := Unfixed(runs)
	sessions := personalSessions(runs, unfixed)
	if len(sessions) > 0 {
		c.addState(sessions)
		c.addLessons(sessions)
	}
	for i := range runs {
		if !runs[i].IsPersonal() {
			c.addRun(&runs[i], unfixed[i], ages[runs[i].LastID])
		}
	}
	c.addSharedFiles(runs, len(sessions) < len(runs))
	if len(sessions) > 0 {
		c.addHistory(sessions)
	}
	if request.Resume != "" {
		c.add(briefItem{section: resumeSection, priority: statePriority, age: resumeRank, format: output.Safe(request.Resume)})
	}
	return c.items
}

const resumeSection = "To resume the last session"

// addSharedFiles gives all such files of a pipeline, and else the first few.
func (c *itemCollector) addSharedFiles(runs []Run, hasPipeline bool) {
	const named, mostUrgent = 4, 3
	// One person's sessions change the same files in turn, which is no conflict.
	if !hasPipeline && !slices.ContainsFunc(runs, func(run Run) bool { return run.Person != runs[0].Person }) {
		return
	}
	for rank, file := range SharedFiles(runs) {
		if rank == mostUrgent && !hasPipeline {
			return
		}
		var names []string
		for _, agent := range file.Names[:min(len(file.Names), named)] {
			names = append(names, quoteIfOdd(agent))
		}
		if more := len(file.Names) - named; more > 0 {
			names = append(names, fmt.Sprintf("%d more", more))
		}
		shared := briefItem{section: sharedSection, priority: filePriority, age: rank, format: quoteSlot + ": " + strings.Join(names, ", "),
			quotes: []string{file.Path}, sourceIDs: strings.Join(file.IDs[:min(len(file.IDs), named)], ", ")}
		if rank >= mostUrgent || !hasPipeline {
			shared.priority = normalPriority
			shared.age = len(runs) / 2
		}
		c.add(shared)
	}
}

const sharedSection = "Changed by several agents"

func (c *itemCollector) add(i briefItem) {
	i.order = len(c.items)
	c.items = append(c.items, i)
}

// sectionWriter adds an item to one section, unless its first quote is empty.
type sectionWriter func(priority int, id, format string, quotes ...string)

// sectionWriter returns a writer that gives each text once in a section, however many checkpoints or restarts repeat it.
func (c *itemCollector) sectionWriter(section string, age int) sectionWriter {
	return func(priority int, id, format string, quotes ...string) {
		key := section + format + strings.Join(quotes, quoteSlot)
		if quotes[0] != "" && !c.seen[key] {
			c.seen[key] = true
			c.add(briefItem{section: section, priority: priority, age: age, format: format, quotes: quotes, sourceIDs: id})
		}
	}
}

func (add sectionWriter) corrections(priority int, id string, corrections []session.Correction) {
	for _, correction := range slices.Backward(corrections) {
		said, subject := "The person said "+quoteSlot, text.Clip(cmp.Or(correction.Subject, correction.Tool), tightQuote)
		switch {
		case correction.Tool == "":
			add(priority, id, said+" after interrupting", correction.Said)
		case correction.Outcome == checkpoint.Declined:
			add(priority, id, said+" on declining "+quoteSlot, correction.Said, subject)
		default:
			add(priority, id, said+" after interrupting "+quoteSlot, correction.Said, subject)
		}
	}
}

func (add sectionWriter) unfixed(priority int, id string, failures []session.Failure) {
	for _, failed := range session.ByUrgency(failures) {
		add(priority, id, "Not seen to pass: "+quoteSlot+" gave "+quoteSlot, cmp.Or(failed.Subject, failed.Tool), failed.Result)
	}
}

// changed gives the first few files the priority, and the rest the normal one.
func (add sectionWriter) changed(priority int, id string, names []string) {
	list := func(priority int, label string, files []string) {
		add(priority, id, label+strings.TrimSuffix(strings.Repeat(quoteSlot+", ", len(files)), ", "), files...)
	}
	inside, outside := session.SplitOutside(names)
	for files := range slices.Chunk(inside, 6) {
		list(priority, "Changed: ", files)
		priority = normalPriority
	}
	for files := range slices.Chunk(outside, 6) {
		list(lowPriority, "Changed outside the repository: ", files)
	}
}

// addRun adds an agent of a pipeline.
func (c *itemCollector) addRun(run *Run, unfixed []session.Failure, age int) {
	section := quoteIfOdd(run.Role)
	if run.Phase != "" {
		section = quoteIfOdd(string(run.Phase)) + ": " + section
	}
	if c.severalPipelines && run.Pipeline != "" {
		section = quoteIfOdd(string(run.Pipeline)) + ", " + section
	}
	add := c.sectionWriter(section, age)
	gist, id := run.LatestDigest()
	forOutcome, forLastWord := normalPriority, normalPriority
	if run.Unfinished() {
		forOutcome, forLastWord = outcomePriority, failurePriority
	}
	outcome := "Outcome: " + quoteIfOdd(cmp.Or(string(run.Status), "unfinished"))
	c.add(briefItem{section: section, priority: forOutcome, age: age, format: outcome, sourceIDs: run.LastID})
	if run.Unfinished() {
		add(outcomePriority, id, "Transcript cut short: "+quoteSlot, gist.Truncated)
	}
	add(normalPriority, id, "Task: "+quoteSlot, gist.Task)
	add.corrections(failurePriority, id, gist.Corrections)
	add.unfixed(failurePriority, id, unfixed)
	add.anchors(run)
	add(forLastWord, id, "Last word: "+quoteSlot, gist.LastWord)
	c.addMessages(run, section, age)
	add.changed(normalPriority, id, gist.Changed)
}

func (add sectionWriter) anchors(run *Run) {
	anchors, anchorsID := newestAnchors(run)
	for _, text := range anchors.Errors {
		add(failurePriority, anchorsID, "Open error: "+quoteSlot, text)
	}
	for _, text := range anchors.Remaining {
		add(normalPriority, anchorsID, "Left to do: "+quoteSlot, text)
	}
	for _, text := range anchors.Decisions {
		add(normalPriority, anchorsID, "Decided: "+quoteSlot, text)
	}
}

// newestAnchors returns the agent's last account of where it stood, which replaces its earlier ones.
func newestAnchors(run *Run) (gist session.Digest, id string) {
	for _, row := range slices.Backward(run.Rows) {
		if row.Digest != nil && row.Digest.HasAnchors {
			return *row.Digest, row.ID
		}
	}
	return session.Digest{}, ""
}

// addMessages gives each message once, though its sender and its receiver both record it.
func (c *itemCollector) addMessages(run *Run, section string, age int) {
	pipeline := text.Clip(string(run.Pipeline), fullQuote)
	for _, row := range slices.Backward(run.Rows) {
		if row.Digest == nil {
			continue
		}
		for _, message := range row.Digest.Messages {
			key := strings.Join([]string{pipeline, message.ID, message.From, message.Text}, quoteSlot)
			if c.seen[key] {
				continue
			}
			c.seen[key] = true
			i := briefItem{
				section: section, priority: normalPriority, age: age, sourceIDs: row.ID,
				format: fmt.Sprintf("From %s to %s: %s", quoteIfOdd(message.From), quoteIfOdd(message.To), quoteSlot),
				quotes: []string{cmp.Or(message.Text, message.Type)},
			}
			if c.isForReader(message.To) {
				i.section = "For " + quoteIfOdd(c.request.For)
				i.priority = readerPriority
			}
			c.add(i)
		}
	}
}

// isForReader takes a reviewer and a reviewer_code for each other, and a message to all for everyone's.
func (c *itemCollector) isForReader(to string) bool {
	to, reader := checkpoint.Keyword(to), c.request.For
	return reader != "" && (to == reader || strings.HasPrefix(reader, to+"_") || strings.HasPrefix(to, reader+"_") ||
		slices.Contains([]string{"all", "*", "broadcast"}, to))
}
