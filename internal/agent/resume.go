package agent

import (
	"strings"
	"time"
	"unicode"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
)

// Resumption says how a program goes on with the session of a transcript.
type Resumption struct {
	// Command is all of the shell command before the session's id.
	Command, Session string
	// Folder is where the session began, which is where its program looks for it. It is "" if any folder of the checkout will do.
	Folder string
}

// Resumption reads the session's id and folder from the start of its file.
func (f *Finder) Resumption(command, path string) Resumption {
	head, _ := f.Layout.Head(path, PeekAt(path))
	return Resumption{Command: command, Session: head.ID, Folder: head.Folder}
}

// ResumeCommand returns the shell command that goes on with a session from the folder here.
// It is "" unless the session's program has a transcript of it that was active since a time, in a worktree of the checkout at top.
func (all List) ResumeCommand(program, session, top, here string, since time.Time) string {
	format, err := all.Named(program)
	if err != nil || strings.HasPrefix(session, "-") {
		return ""
	}
	for _, worktree := range Worktrees(top) {
		transcripts, _ := format.OfCheckout(worktree, since)
		for _, transcript := range transcripts {
			if r := format.Resume(transcript.Path); r.Session == session {
				return r.commandFrom(here, worktree)
			}
		}
	}
	return ""
}

// commandFrom gives no command that would be more than one plain line.
func (r Resumption) commandFrom(here, worktree string) string {
	command, folder := r.Command+checkpoint.ShellWord(r.Session), r.Folder
	if !disk.Within(folder, worktree) {
		folder = worktree
	}
	if folder != here {
		command = "cd " + checkpoint.ShellWord(folder) + " && " + command
	}
	if strings.ContainsFunc(command, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return ""
	}
	return command
}
