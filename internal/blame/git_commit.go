package blame

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/gitinfo"
)

// Commit is a commit with its diff. A merge has no Changes.
type Commit struct {
	SHA, Subject        string
	Authored, Committed time.Time
	// Empty marks a commit that changes no file, not even a binary one.
	Merge, Empty bool
	// Shallow marks the oldest commit of a shallow clone. It has no Changes, since git cannot tell them from what was there before.
	Shallow bool
	// Cut marks a commit whose diff is too large, so that Changes has only its start.
	Cut     bool
	Changes []Change
}

// Change is what a commit did to one text file.
type Change struct {
	Origin *Origin
	// Lines are the added lines with their context.
	Lines   []Line
	Removed []string
}

// headerStart begins each commit in git's output. No line of a diff starts with it.
const headerStart = "commit:"

const headerFormat = "--format=" + headerStart + "%H %at %ct %P:%s"

// ErrNoCommit is the error for a name that git does not know as a commit.
var ErrNoCommit = errors.New("this checkout has no such commit")

// Commit reads one commit. It needs only `git show`, which a sandbox allows.
func (c Checkout) Commit(ctx context.Context, name string) (*Commit, error) {
	sha, err := c.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	commits, err := c.commits(ctx, sha)
	if err != nil {
		return nil, err
	} else if len(commits) != 1 {
		return nil, fmt.Errorf("git show printed no commit for %.80q", name)
	}
	return commits[0], nil
}

func (c Checkout) resolve(ctx context.Context, name string) (sha string, err error) {
	if strings.HasPrefix(name, "-") {
		return "", ErrNoCommit
	}
	printed, err := c.run(ctx, "rev-parse", "--verify", name+"^{commit}")
	if _, refused := errors.AsType[*gitinfo.Error](err); refused {
		return "", fmt.Errorf("%w: %w", ErrNoCommit, err)
	}
	return strings.TrimSpace(printed), err
}

// CommitsTo reads the first commits of a period, on any branch, that change any of these files. They come oldest first.
func (c Checkout) CommitsTo(ctx context.Context, names []string, since, until time.Time, most int) ([]*Commit, error) {
	args := []string{"log", "--branches", "--remotes", "--ignore-missing", "HEAD", "--no-merges", "--full-history", "--reverse"}
	args = append(args, "--format=%H %at", "--since="+since.UTC().Format(time.RFC3339), "--")
	printed, err := c.run(ctx, append(args, names...)...)
	var shas []string
	for line := range strings.Lines(printed) {
		sha, authored, _ := strings.Cut(strings.TrimSpace(line), " ")
		if len(shas) < most && !parseTime(authored).After(until) {
			shas = append(shas, sha)
		}
	}
	if err != nil || len(shas) == 0 {
		return nil, err
	}
	return c.commits(ctx, shas...)
}

func (c Checkout) commits(ctx context.Context, shas ...string) (commits []*Commit, err error) {
	printed, err := c.runBounded(ctx, slices.Concat([]string{"show", headerFormat}, shas)...)
	cut := errors.Is(err, errTooLarge)
	if cut {
		printed = printed[:strings.LastIndexByte(printed, '\n')+1]
	} else if err != nil {
		return nil, err
	}
	for _, text := range strings.Split("\n"+printed, "\n"+headerStart)[1:] {
		header, diff, _ := strings.Cut(text, "\n")
		facts, subject, _ := strings.Cut(header, ":")
		fields := strings.Fields(facts)
		if len(fields) < 3 {
			return nil, errors.New("git show printed something that is not a commit: " + strconv.Quote(facts))
		}
		commit := &Commit{SHA: fields[0], Subject: strings.TrimSpace(subject), Authored: parseTime(fields[1]), Committed: parseTime(fields[2])}
		parents := len(fields) - 3
		commit.Merge, commit.Shallow = parents > 1, parents == 0 && c.IsShallow(ctx)
		if !commit.Merge && !commit.Shallow {
			commit.Empty = strings.TrimSpace(diff) == ""
			commit.readDiff(diff)
		}
		commits = append(commits, commit)
	}
	if cut && len(commits) > 0 {
		commits[len(commits)-1].Cut = true
	}
	return commits, nil
}

func (c *Commit) readDiff(diff string) {
	for _, text := range strings.Split("\n"+diff, "\ndiff --git ")[1:] {
		header, hunks, hasHunks := strings.Cut(text, "\n@@")
		if !hasHunks {
			continue
		}
		change := Change{Origin: &Origin{SHA: c.SHA, Authored: c.Authored, Committed: c.Committed, Names: NamesIn(header)}}
		for _, line := range strings.Split(hunks, "\n")[1:] {
			switch line[:min(len(line), 1)] {
			case "+":
				change.Lines = append(change.Lines, Line{line[1:], change.Origin})
			case " ":
				change.Lines = append(change.Lines, Line{line[1:], nil})
			case "-":
				change.Removed = append(change.Removed, line[1:])
			}
		}
		c.Changes = append(c.Changes, change)
	}
}

// NamesIn returns the paths in the header of one file's diff.
func NamesIn(header string) (names []string) {
	for line := range strings.SplitSeq(header, "\n") {
		if strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ") {
			// Git puts a tab after a name with a space, and a/ or b/ before any but /dev/null.
			prefix, name, _ := strings.Cut(unquote(strings.TrimRight(line[4:], "\t\r")), "/")
			if prefix != "" {
				names = append(names, name)
			}
		}
	}
	return slices.Compact(names)
}
