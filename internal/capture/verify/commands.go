package verify

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/review"
)

// A longer command is not named, since part of one is of no use. Past mostFolders, the folders are learned anew.
const longestCommand, mostFolders = 300, 500

// testCommands are the commands with which a session ran tests.
type testCommands struct {
	Last string `json:"last"`
	// ByFolder has the last command that tested an edit in each folder.
	ByFolder map[string]string `json:"by_folder"`
	// Edited are the folders with edits since the last run that passed.
	Edited []string `json:"edited"`
}

// learn takes a run to be for the folders that are Edited.
func (c *testCommands) learn(events []review.Event) {
	if c.ByFolder == nil || len(c.ByFolder) > mostFolders {
		c.ByFolder = map[string]string{}
	}
	for _, event := range events {
		switch folder := path.Dir(event.Path); {
		case event.Kind == review.Edited && event.FromTop && len(c.Edited) < mostFolders && !slices.Contains(c.Edited, folder):
			c.Edited = append(c.Edited, folder)
		case event.Kind == review.Tested && isWorthNaming(event.Run):
			c.Last = event.Run.Command
			for _, folder := range c.Edited {
				c.ByFolder[folder] = c.Last
			}
			if event.Run.Outcome == checkpoint.Passed {
				c.Edited = nil
			}
		}
	}
}

// isWorthNaming is false for tests that git's hooks ran, since nobody should commit or push only to test.
func isWorthNaming(run *failure.TestRun) bool {
	if run == nil || run.Outcome == checkpoint.Unclear || run.Command == "" || len(run.Command) > longestCommand {
		return false
	}
	isGit := func(step failure.Invocation) bool { return len(step.Words) > 0 && step.Words[0] == "git" }
	return !slices.ContainsFunc(run.Ran.Steps, isGit) && !strings.Contains(run.Command, "[REDACTED:")
}
