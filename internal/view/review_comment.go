package view

import (
	"fmt"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/review"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// commentMark is the first line of a comment, by which a job finds the one to update.
const commentMark = "<!-- egg-checkpoint review -->"

// These keep a comment under GitHub's limit of 65,536 characters.
const (
	commentFindings = 20
	commentCommits  = 50
	commentQuote    = 160
)

// ReviewComment is a review in Markdown, for readers who may be strangers. It has commands and results, and nothing
// that a person or an agent said: no request, title or name, and no warning's words, which may name a store.
func ReviewComment(answer *ask.Reviewed) []byte {
	var comment strings.Builder
	line := func(parts ...string) { comment.WriteString(strings.Join(parts, "") + "\n") }
	line(commentMark)
	line("### ", verdictWords[answer.Tests], "\n")
	if run := answer.Run; run != nil && run.Outcome == checkpoint.Passed {
		line("Last pass: ", hooksOf(run), inert(run.Command), commentCitation(run.Citation), "\n")
	}
	for i := range min(len(answer.Findings), commentFindings) {
		line(findingInComment(&answer.Findings[i]))
	}
	if more := len(answer.Findings) - commentFindings; more > 0 {
		line("- and ", text.Plural(more, "more finding"))
	}
	if len(answer.Findings) > 0 {
		line()
	}
	line(reviewTotals(answer, ""), ".")
	if answer.Incomplete() || answer.Has(ask.Approximate) {
		line("\nThis review may be incomplete. The warnings of `egg-checkpoint review` say why.")
	}
	if len(answer.Commits) == 0 {
		return []byte(comment.String())
	}
	line("\n<details><summary>Commits, as tested when they were made</summary>\n")
	for _, commit := range answer.Commits[:min(len(answer.Commits), commentCommits)] {
		line(strings.TrimSpace("- **" + string(commit.Tests) + "** " + inert(shortSHA(commit.SHA)+" "+string(commit.Subject))))
	}
	if more := len(answer.Commits) - commentCommits; more > 0 {
		line("- and ", text.Plural(more, "more commit"))
	}
	line("\n</details>")
	return []byte(comment.String())
}

func findingInComment(finding *review.Finding) string {
	lines := []string{"- **" + string(finding.Kind) + "** " + finding.Message + commentCitation(finding.Citation)}
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, "  - "+label+value)
		}
	}
	add("Commit: ", inert(shortSHA(checkpoint.Label(finding.CommitSHA))))
	add("File: ", inert(finding.Path))
	if finding.Kind != review.Stale {
		add("Command: ", inert(finding.Command))
	}
	add("Failed: ", someOf(finding.Tests, inert))
	if len(finding.Tests) == 0 && finding.Kind != review.TestDisabled {
		add("Error: ", inert(failure.Headline(finding.Excerpt)))
	}
	if len(finding.MetBefore) > 0 {
		add("", metBefore(finding)+".")
	}
	return strings.Join(lines, "\n")
}

func commentCitation(at review.Citation) string {
	if at.CheckpointID == "" {
		return ""
	}
	return " (" + inert(shortID(at.CheckpointID)+labelled(" #", at.Entry.String())) + ")"
}

var (
	// machinePath matches the folders of a path that starts at a root, a drive or a home, and of a URL.
	machinePath = text.LazyRegexp(`(^|[^\w./\\@*-]|\s-\w)(?:\.\.|~|[A-Za-z]:)?(?:[/\\]+[^\s/\\'"]+)+[/\\]`)
	// variable matches a setting of the environment with its value, which may be a password that no rule knew.
	variable = text.LazyRegexp(`\b([A-Z][A-Z0-9_]+=)(?:'[^']*'|"[^"]*"|\S+)`)
)

// inert returns stored text as a code span, in which it can mention nobody, link nowhere and load nothing.
// The text itself has no backtick and no tag, for readers that do not know spans.
func inert(stored string) string {
	stored = machinePath().ReplaceAllString(shareable(stored), "$1…/")
	stored = variable().ReplaceAllString(stored, "$1…")
	stored = strings.NewReplacer("`", "'", "<", "‹", ">", "›").Replace(output.Safe(stored))
	if stored = text.Clip(stored, commentQuote); stored == "" {
		return ""
	}
	return fmt.Sprintf("`%s`", stored)
}
