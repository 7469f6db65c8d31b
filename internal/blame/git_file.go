package blame

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
)

// File is a text file, with the commit that each line came from.
type File struct {
	// Name is its path from the top of the repository.
	Name  string
	Lines []Line
	// Untracked marks a file that git does not know. Shallow says that some lines are older than the clone's history.
	Untracked, Shallow bool
	// NoBlame is the error of a git that gives the file but will not blame it. No line then has a commit.
	NoBlame error
}

// File reads a file at a revision, or as it is on disk if revision is "".
func (c Checkout) File(ctx context.Context, name, revision string) (*File, error) {
	fromTop, err := c.nameFromTop(name)
	if err != nil {
		return nil, err
	}
	file := &File{Name: fromTop}
	if revision != "" {
		revision, err = c.resolveRevision(ctx, revision)
		if err != nil {
			return nil, err
		}
	}
	content, err := c.content(ctx, file.Name, revision)
	switch {
	case errors.Is(err, errTooLarge):
		return nil, fmt.Errorf("%.200s is too large to trace: %w", file.Name, err)
	case err != nil:
		return nil, err
	case strings.Contains(content[:min(len(content), 8000)], "\x00"):
		return nil, fmt.Errorf("%s is binary or UTF-16, so git sees no lines in it", file.Name)
	}
	args := slices.DeleteFunc([]string{"blame", "--porcelain", "-w", revision, "--", file.Name}, func(arg string) bool { return arg == "" })
	printed, err := c.run(ctx, args...)
	if gitinfo.Said(err, "could not open object name list", "invalid object name: ") {
		// People set blame.ignoreRevsFile for all their repositories, also for those that lack the file. No setting undoes it.
		printed, err = c.run(ctx, slices.Insert(args, 1, "--no-ignore-revs-file")...)
	}
	if _, refused := errors.AsType[*gitinfo.Error](err); refused {
		file.withoutHistory(content, err)
		if file.Untracked && revision != "" {
			return nil, fmt.Errorf("%.200s is not a file at %.12s", file.Name, revision)
		}
		return file, nil
	} else if err != nil {
		return nil, err
	}
	reachesRoot := file.readBlame(printed)
	file.Shallow = reachesRoot && c.IsShallow(ctx)
	return file, nil
}

func (c Checkout) resolveRevision(ctx context.Context, revision string) (string, error) {
	sha, err := c.resolve(ctx, revision)
	if err != nil {
		return "", fault.WithNext(fmt.Errorf("cannot find the revision %.80q: %w", revision, err), "Give one commit, branch or tag.")
	}
	return sha, nil
}

// Has reports whether there is a file of this name on disk.
func (c Checkout) Has(name string) bool {
	_, err := os.Lstat(c.absolute(name))
	return err == nil
}

func (c Checkout) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.Folder, name)
}

// nameFromTop follows links, so that it names the file that git tracks, and none outside the checkout.
func (c Checkout) nameFromTop(name string) (string, error) {
	top, err := filepath.EvalSymlinks(c.Top)
	if err != nil {
		return "", err
	}
	file, err := filepath.EvalSymlinks(c.absolute(name))
	if err != nil {
		// The file may exist only at some revision.
		top, file = c.Top, c.absolute(name)
	}
	fromTop, err := filepath.Rel(top, file)
	if err != nil || !filepath.IsLocal(fromTop) {
		return "", fault.WithNext(fmt.Errorf("%.200s is outside the checkout %s", name, c.Top), "Name its checkout with --repo-path.")
	}
	return filepath.ToSlash(fromTop), nil
}

func (c Checkout) content(ctx context.Context, name, sha string) (string, error) {
	if sha != "" {
		content, err := c.runBounded(ctx, "cat-file", "-p", sha+":"+name)
		if _, refused := errors.AsType[*gitinfo.Error](err); refused {
			return "", fault.WithNext(fmt.Errorf("there is no file %.200s at %.12s", name, sha), "Give the path that it had in that commit.")
		}
		return content, err
	}
	onDisk := filepath.Join(c.Top, name)
	info, err := os.Stat(onDisk)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("there is no file %.200s in %s", name, c.Top)
		return "", fault.WithNext(err, "Check the path. For a deleted file, give a revision that has it.")
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%.200s is not a file", name)
		return "", fault.WithNext(err, "Give one file. `egg-checkpoint list --file FOLDER` finds the sessions of a folder.")
	case info.Size() > largestText:
		return "", errTooLarge
	}
	content, err := os.ReadFile(onDisk)
	return string(content), err
}

func (f *File) withoutHistory(content string, refusal error) {
	f.Untracked = gitinfo.Said(refusal, "no such path", "no such ref: HEAD")
	if !f.Untracked {
		f.NoBlame = refusal
	}
	origin := &Origin{Names: []string{f.Name}}
	for line := range strings.Lines(content) {
		f.Lines = append(f.Lines, Line{strings.TrimRight(line, "\r\n"), origin})
	}
}

// readBlame reads the output of `git blame --porcelain`, and reports whether any line is from a commit without parents.
func (f *File) readBlame(printed string) (reachesRoot bool) {
	var current *Origin
	origins, names := map[string]*Origin{}, []string{f.Name}
	for line := range strings.Lines(printed) {
		line = strings.TrimRight(line, "\r\n")
		key, value, _ := strings.Cut(line, " ")
		switch {
		case current == nil:
			if origins[key] == nil {
				origins[key] = &Origin{SHA: key}
			}
			current = origins[key]
		case strings.HasPrefix(line, "\t"):
			f.Lines, current = append(f.Lines, Line{line[1:], current}), nil
		case key == "author-time":
			current.Authored = parseTime(value)
		case key == "committer-time":
			current.Committed = parseTime(value)
		case key == "summary":
			current.Subject = value
		case key == "filename":
			names = append(names, unquote(value))
		case key == "previous":
			_, name, _ := strings.Cut(value, " ")
			names = append(names, unquote(name))
		case key == "boundary":
			reachesRoot = true
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for sha, origin := range origins {
		origin.Names = names
		if strings.Trim(sha, "0") == "" {
			*origin = Origin{Names: origin.Names}
		}
	}
	return reachesRoot
}
