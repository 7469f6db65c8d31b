package pull

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/blame"
)

// Tips are where the default branch is: on the remotes, and then in the checkout, which may be ahead or behind.
type Tips struct {
	Branch string
	SHAs   []string
}

// ErrNoDefaultBranch is the error of ReadTips where nothing tells which branch is the default one.
var ErrNoDefaultBranch = errors.New("the checkout has no default branch (`git remote set-head origin BRANCH` names it)")

const origin = "refs/remotes/origin/"

// places are where a default branch may be, from the repository that a fork was made of to the checkout.
var places = []string{"refs/remotes/upstream/", origin, "refs/heads/"}

func refsOf(names []string) []string {
	refs := []string{origin + "HEAD"}
	for _, name := range names {
		for _, place := range places {
			refs = append(refs, place+name)
		}
	}
	return refs
}

// ReadTips takes the branch that origin's HEAD names, or else the first with a usual name.
func ReadTips(ctx context.Context, checkout blame.Checkout) (Tips, error) {
	tips, names := Tips{}, trunkNames
	for {
		args := append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)"}, refsOf(names)...)
		printed, err := checkout.Git.Output(ctx, checkout.Call(args))
		if err != nil {
			return tips, err
		}
		shas, named := map[string]string{}, ""
		for line := range strings.Lines(string(printed)) {
			if fields := strings.Fields(line); len(fields) > 2 && fields[0] == origin+"HEAD" {
				named = strings.TrimPrefix(fields[2], origin)
			} else if len(fields) > 1 {
				shas[fields[0]] = fields[1]
			}
		}
		if named != "" && !slices.Contains(names, named) {
			names = []string{named}
			continue
		}
		for _, tips.Branch = range append([]string{named}, names...) {
			for _, place := range places {
				if sha := shas[place+tips.Branch]; sha != "" && !slices.Contains(tips.SHAs, sha) {
					tips.SHAs = append(tips.SHAs, sha)
				}
			}
			if len(tips.SHAs) > 0 {
				return tips, nil
			}
		}
		return Tips{}, ErrNoDefaultBranch
	}
}

// GitFolder returns the folder that has the refs of a checkout, and of its other worktrees.
func GitFolder(ctx context.Context, checkout blame.Checkout) (string, error) {
	return checkout.Git.Line(ctx, checkout.Call([]string{"rev-parse", "--path-format=absolute", "--git-common-dir"}))
}

// StampOf changes whenever the tips of a default branch may have, or the remotes. Git writes a new file for each such change.
func StampOf(gitFolder, branch string) string {
	names := trunkNames
	if !isTrunk(branch) {
		names = []string{branch}
	}
	var stamp strings.Builder
	for _, name := range append(refsOf(names), "packed-refs", "reftable/tables.list", "config", "shallow") {
		if info, err := os.Stat(filepath.Join(gitFolder, name)); err == nil {
			fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

// MostCommits is the most that are read of a default branch, from the newest.
const MostCommits = 50_000

// ReadHistory reads the messages of the commits since a time, or of all for 0.
func ReadHistory(ctx context.Context, checkout blame.Checkout, tips Tips, since checkpoint.Time) (*History, error) {
	args := []string{"log", "-z", "--format=%H %at %ct %P%n%ce%n%s%n%b", "--max-count=" + strconv.Itoa(MostCommits)}
	if since > 0 {
		args = append(args, "--since="+since.In(time.UTC).Format(time.RFC3339))
	}
	printed, err := checkout.Git.Output(ctx, checkout.Call(slices.Concat(args, tips.SHAs, []string{"--"})))
	if err != nil {
		return nil, err
	}
	log, hasRoot := map[string]*logged{}, false
	for record := range strings.SplitSeq(string(printed), "\x00") {
		if c := parseLogged(record); c != nil {
			log[c.SHA], hasRoot = c, hasRoot || len(c.parents) == 0
		}
	}
	history := &History{Branch: tips.Branch, Cut: len(log) == MostCommits, Shallow: hasRoot && checkout.IsShallow(ctx)}
	for _, tip := range tips.SHAs {
		history.add(log, tip, -1)
	}
	return history, nil
}

func parseLogged(record string) *logged {
	lines := strings.SplitN(record, "\n", 4)
	fields := strings.Fields(lines[0])
	if len(lines) < 4 || len(fields) < 3 {
		return nil
	}
	timeOf := func(seconds string) checkpoint.Time {
		unix, _ := strconv.ParseInt(seconds, 10, 40)
		return checkpoint.Time(unix * 1e6)
	}
	commit := Commit{SHA: fields[0], Subject: strings.TrimSpace(lines[2]), Authored: timeOf(fields[1]), Committed: timeOf(fields[2])}
	return &logged{Commit: commit, parents: fields[3:], body: lines[3], byHost: strings.HasPrefix(lines[1], "noreply@")}
}

// Diff has the lines that a commit added and removed, in four bytes each.
type Diff struct {
	SHA   string
	Lines []byte
}

// mostLines is the most that are kept of one commit. Only generated and imported files come to more.
const mostLines = 50_000

func (d *Diff) add(text string, file Line, isRemoved bool) {
	line, tells := lineOf(blame.HashOf(text), file)
	if isRemoved {
		line = line.removed()
	}
	if tells && len(d.Lines) < 4*mostLines {
		d.Lines = binary.LittleEndian.AppendUint32(d.Lines, uint32(line))
	}
}

// ReadDiffs reads some commits. A partial clone that lacks their files fails, and downloads nothing.
func ReadDiffs(ctx context.Context, checkout blame.Checkout, shas []string) (diffs []Diff, err error) {
	call := checkout.Call([]string{
		"log", "--no-walk=unsorted", "--stdin", "--patch", "--unified=0", "--no-renames", "--no-ext-diff", "--no-textconv",
		"--format=commit %H",
	})
	call.Stdin, call.Bulk = strings.NewReader(strings.Join(shas, "\n")+"\n"), true
	call.Env = append(call.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	// A shallow clone's oldest commit would seem to add every file.
	call.Config = append(slices.Clone(call.Config), gitinfo.Setting{Key: "log.showRoot", Value: strconv.FormatBool(!checkout.IsShallow(ctx))})
	err = checkout.Git.Stream(ctx, call, func(output io.Reader) (err error) {
		diffs, err = parseDiffs(bufio.NewReaderSize(output, 64<<10))
		return err
	})
	return diffs, err
}

func parseDiffs(from *bufio.Reader) (diffs []Diff, err error) {
	var file Line
	inHunk := false
	for {
		line, isCut, err := from.ReadLine()
		// The rest of a line that is longer than the buffer is passed over, and so is its start.
		for isCut && err == nil {
			line = nil
			_, isCut, err = from.ReadLine()
		}
		if errors.Is(err, io.EOF) {
			return diffs, nil
		} else if err != nil {
			return nil, err
		}
		switch sha, isCommit := bytes.CutPrefix(line, []byte("commit ")); {
		case isCommit:
			diffs, inHunk = append(diffs, Diff{SHA: string(sha)}), false
		case len(line) == 0 || len(diffs) == 0:
		case line[0] == 'd' || line[0] == '@':
			inHunk = line[0] == '@'
		case line[0] != '+' && line[0] != '-':
		case inHunk:
			diffs[len(diffs)-1].add(string(line[1:]), file, line[0] == '-')
		default:
			if names := blame.NamesIn(string(line)); len(names) > 0 {
				file = fileOf(names[0])
			}
		}
	}
}
