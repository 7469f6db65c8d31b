package gitobjects

import (
	"errors"
	"strings"
	"unicode"

	"egg-checkpoint/gitinfo"
)

// Refusal is a push that the host took in and declined, as by a rule or a hook. Sending it again will not help.
type Refusal struct {
	// Reason is all that the host said, with its lines.
	Reason string
}

func (r *Refusal) Error() string {
	return "the host refused the push: " + strings.Join(strings.Fields(r.Reason), " ")
}

// asRefusal returns a *Refusal for a push that the host declined, and any other error as it is.
func asRefusal(err error) error {
	lostRace := gitinfo.Said(err, "cannot lock ref", "failed to update ref", "failed to lock", "incorrect old value",
		"reference already exists")
	failure, byGit := errors.AsType[*gitinfo.Error](err)
	if !byGit || lostRace || !gitinfo.Said(err, "[remote rejected]", "HTTP 413", "pack exceeds maximum allowed size") {
		return err
	}
	var lines []string
	for line := range strings.Lines(failure.Stderr) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "remote:"))
		if _, verdict, isStatus := strings.Cut(line, "-> "+strings.TrimPrefix(BranchRef, "refs/heads/")+" "); isStatus {
			line = verdict
		}
		isGitsOwn := strings.HasPrefix(line, "To ") && !strings.Contains(line[len("To "):], " ") ||
			strings.HasPrefix(line, "error: failed to push")
		// Hosts start each line of a reason so, even an empty one.
		line = strings.TrimSpace(strings.TrimPrefix(line, "error:"))
		if !isGitsOwn && strings.ContainsFunc(line, unicode.IsLetter) {
			lines = append(lines, line)
		}
	}
	return &Refusal{strings.Join(lines, "\n")}
}
