package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// linkWords say how a link is known.
var linkWords = map[string]string{
	blame.ByContent: "matched by content",
	blame.ByHook:    "recorded by a hook",
	blame.ByCommand: "committed by the session",
}

// WithLinks adds to a shown checkpoint the commit that led to it, or its session's commits. In JSON they are added keys.
func WithLinks(shown output.Document[json.RawMessage], links ask.Links, zone *time.Location) (output.Document[json.RawMessage], error) {
	if links.Trace == nil && links.Commits == nil {
		return shown, nil
	}
	added, err := output.Marshal(links)
	if err != nil {
		return shown, err
	}
	// Both are objects with keys, so the stored one stays as it is up to its last brace.
	stored := bytes.TrimSpace(shown.Value)
	shown.Value = slices.Concat(stored[:len(stored)-1], []byte(","), added[1:])
	checkpointText := shown.Text
	shown.Text = func(page *output.Page) {
		if links.Trace != nil {
			showTrace(page, links.Trace)
		}
		checkpointText(page)
		showCommits(page, links.Commits, zone)
	}
	return shown, nil
}

func showTrace(page *output.Page, trace *ask.Trace) {
	page.Line(output.In(output.Bold, "Commit "+trace.SHA[:min(len(trace.SHA), 7)]+"  "), output.S(trace.Subject))
	for _, session := range trace.Sessions {
		how := linkWords[session.Link]
		if session.Lines > 0 {
			how = join(how, text.Plural(session.Lines, "line"))
		}
		page.Line(output.S("  "), id(page, session.CheckpointID), dim("  "+how+"  "), output.S(string(session.Title)))
	}
	page.Gap()
}

func showCommits(page *output.Page, commits []blame.LinkedCommit, zone *time.Location) {
	if len(commits) > 0 {
		page.Heading(text.Plural(len(commits), "commit"))
	}
	for _, commit := range commits {
		page.Line(output.In(output.Yellow, fmt.Sprintf("  %-7s  ", shortSHA(commit.SHA))), dim(when(page, commit.At, zone)+"  "),
			output.S(string(commit.Subject)), dim("  "+linkWords[commit.Link]))
	}
}
