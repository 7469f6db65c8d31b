package blame

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/internal/base/fault"
)

// Range is the commits that a name stands for, newest first and without merges.
type Range struct {
	Commits []*Commit
	// Files has all that each commit changes, by its SHA. Its Changes lack binary files and plain renames.
	Files map[string][]string
	// Branch is set if the name is that of a branch, or ends in one. Default is then the branch that it was set against, if any.
	Branch, Default string
	// MergedAt is set if the name is that of a merge.
	MergedAt time.Time
}

// DefaultBranch returns the name of the default branch, and its tips here and on the remotes.
type DefaultBranch func() (name string, tips []string, err error)

// mostInRange bounds the commits of a Range.
const mostInRange = 1000

// Range reads A..B, a commit, what a merge brought in, or a branch from where it left the default one. "" is what is checked out.
// It needs only `git show` and `git rev-parse`, which a sandbox allows.
func (c Checkout) Range(ctx context.Context, name string, findDefault DefaultBranch) (*Range, error) {
	if strings.HasPrefix(name, "-") {
		return nil, ErrNoCommit
	}
	if from, to, isRange := strings.Cut(name, ".."); isRange {
		to = strings.TrimPrefix(to, ".")
		ref, _ := c.fullName(ctx, to)
		return c.readRange(ctx, &Range{Branch: branchOf(ref)}, from+".."+to)
	}
	if name == "" {
		ref, _ := c.fullName(ctx, "HEAD")
		return c.branchRange(ctx, "HEAD", branchOf(ref), findDefault)
	}
	ref, err := c.fullName(ctx, name)
	if err != nil {
		ref, _ = c.fullName(ctx, "origin/"+name)
	}
	switch branch := branchOf(ref); {
	case branch != "" && name != "HEAD" && name != "@":
		return c.branchRange(ctx, ref, branch, findDefault)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoCommit, err)
	}
	return c.commitRange(ctx, name)
}

// fullName returns the ref that a name stands for, or "" if it is a SHA.
func (c Checkout) fullName(ctx context.Context, name string) (string, error) {
	if strings.HasPrefix(name, "-") {
		return "", ErrNoCommit
	}
	printed, err := c.run(ctx, "rev-parse", "--verify", "--symbolic-full-name", name)
	return strings.TrimSpace(printed), err
}

// branchOf returns the name of a local or a remote branch, and "" for any other ref.
func branchOf(ref string) string {
	if remote, isRemote := strings.CutPrefix(ref, "refs/remotes/"); isRemote {
		_, branch, _ := strings.Cut(remote, "/")
		return branch
	}
	if branch, isLocal := strings.CutPrefix(ref, "refs/heads/"); isLocal {
		return branch
	}
	return ""
}

// branchRange leaves out what the default branch has. Of the default branch itself, it gives what is not pushed.
func (c Checkout) branchRange(ctx context.Context, tip, branch string, findDefault DefaultBranch) (*Range, error) {
	name, tips, err := findDefault()
	if err != nil {
		name, tips = c.guessDefault(ctx)
	}
	if name == "" {
		return nil, fault.WithNext(errors.New("git does not tell which branch is the default one"),
			"Name the commits as BASE..BRANCH, or run `git remote set-head origin --auto`.")
	}
	r, revisions := &Range{Branch: branch, Default: name}, []string{tip}
	if branch == name {
		pushed, _ := c.fullName(ctx, "origin/"+name)
		tips = []string{cmp.Or(pushed, tip)}
	}
	for _, base := range tips {
		revisions = append(revisions, "^"+base)
	}
	return c.readRange(ctx, r, revisions...)
}

// guessDefault is for a sandbox, whose git lists no refs.
func (c Checkout) guessDefault(ctx context.Context) (name string, tips []string) {
	for _, candidate := range []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"} {
		if ref, _ := c.fullName(ctx, candidate); branchOf(ref) != "" {
			return branchOf(ref), []string{ref}
		}
	}
	return "", nil
}

func (c Checkout) commitRange(ctx context.Context, name string) (*Range, error) {
	commit, err := c.Commit(ctx, name)
	if err != nil {
		return nil, err
	}
	if commit.Merge {
		return c.readRange(ctx, &Range{MergedAt: commit.Committed}, commit.SHA+"^1.."+commit.SHA)
	}
	r := &Range{}
	_, err = c.listRange(ctx, r, commit.SHA)
	r.Commits = []*Commit{commit}
	return r, err
}

// readRange lists the commits before it reads their diffs, so that a huge one hides none of the others.
func (c Checkout) readRange(ctx context.Context, r *Range, revisions ...string) (*Range, error) {
	shas, err := c.listRange(ctx, r, revisions...)
	// This many fit on a command line, on Windows too.
	const atOnce = 250
	for err == nil && len(r.Commits) < len(shas) {
		var some []*Commit
		rest := shas[len(r.Commits):]
		some, err = c.commits(ctx, rest[:min(len(rest), atOnce)]...)
		if err == nil && len(some) == 0 {
			err = fmt.Errorf("git show printed no commit for %s", rest[0])
		}
		r.Commits = append(r.Commits, some...)
	}
	return r, err
}

// listRange fills in the range's Files, and returns its SHAs.
func (c Checkout) listRange(ctx context.Context, r *Range, revisions ...string) (shas []string, err error) {
	printed, err := c.runBounded(ctx, slices.Concat([]string{"show", "--name-only", "--format=/%H %P"}, revisions)...)
	if err != nil && !errors.Is(err, errTooLarge) {
		return nil, fmt.Errorf("%w: %w", ErrNoCommit, err)
	}
	r.Files = map[string][]string{}
	// No file's name starts with a slash.
	for _, text := range strings.Split("\n"+printed, "\n/")[1:] {
		header, names, _ := strings.Cut(text, "\n")
		sha, parents, _ := strings.Cut(strings.TrimSpace(header), " ")
		if strings.Contains(parents, " ") {
			continue
		}
		shas = append(shas, sha)
		for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == '\n' }) {
			r.Files[sha] = append(r.Files[sha], unquote(name))
		}
	}
	if err != nil || len(shas) > mostInRange {
		return nil, fault.Usagef("that is more than %d commits, or %d MB of files' names: name fewer", mostInRange, largestText>>20)
	}
	return shas, nil
}
