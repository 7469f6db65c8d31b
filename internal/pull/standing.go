package pull

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/internal/blame"
)

// LastOn returns what the last work on a branch, or on any for "", was for: a pull request, or else work that was merged without one.
// It is nil if there is neither.
func (a *Attribution) LastOn(branch string) *Request {
	var pieces []*piece
	for _, own := range a.sessions {
		pieces = append(pieces, own...)
	}
	slices.SortFunc(pieces, byTime)
	var merged *Request
	for _, p := range slices.Backward(pieces) {
		switch {
		case p.request == nil || branch != "" && p.Branch != branch:
		case p.request.Number != 0:
			return p.request
		case p.request.Merged && merged == nil:
			merged = p.request
		}
	}
	return merged
}

// ReadLastCommits reads the newest commits of a branch, here or on origin. Unless it is the default one, they are only its own.
func ReadLastCommits(ctx context.Context, checkout blame.Checkout, tips Tips, branch string, most int) (commits []Commit, err error) {
	args := []string{"log", "-z", "--format=%H %at %ct %P%n%ce%n%s%n", "--no-merges", "--ignore-missing", "--max-count=" + strconv.Itoa(most)}
	args = append(args, "refs/heads/"+branch, "refs/remotes/origin/"+branch)
	if branch != tips.Branch {
		args = slices.Concat(args, []string{"--not"}, tips.SHAs)
	}
	printed, err := checkout.Git.Output(ctx, checkout.Call(append(args, "--")))
	for record := range strings.SplitSeq(string(printed), "\x00") {
		if c := parseLogged(record); c != nil {
			commits = append(commits, c.Commit)
		}
	}
	return commits, err
}
