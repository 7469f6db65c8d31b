package pull

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
)

// WorkOn returns the last pull request that the work on a branch was for, or nil, and the places in the history's Landings
// that this work arrived with. A branch of "" is any.
func (a *Attribution) WorkOn(branch string) (last *Request, landings []int) {
	var lastPiece *piece
	for _, pieces := range a.sessions {
		for _, p := range pieces {
			if branch != "" && p.Branch != branch {
				continue
			}
			landings = append(landings, p.landings...)
			if p.number() != 0 && (lastPiece == nil || cmp.Or(byTime(p, lastPiece), cmp.Compare(p.number(), last.Number)) > 0) {
				last, lastPiece = p.request, p
			}
		}
	}
	return last, landings
}

// MergeOf returns the place in Landings of the last merge since a time whose message names a branch, or -1.
func (h *History) MergeOf(branch string, since checkpoint.Time) int {
	for at, landing := range slices.Backward(h.Landings) {
		if landing.Branch == branch && branch != "" && landing.At >= since {
			return at
		}
	}
	return -1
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
