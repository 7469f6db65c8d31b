package ask

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/text"
)

// defaultBranch reads the default branch of the asker's checkout, and keeps what it read in the cache.
type defaultBranch struct {
	checkout blame.Checkout
	folder   string
	tips     pull.Tips
}

var errNoCheckout = errors.New("there is no checkout here")

func openDefaultBranch(ctx context.Context, env *Env) (*defaultBranch, error) {
	checkout, found := checkoutOf(env)
	if !found {
		return nil, errNoCheckout
	}
	tips, err := pull.ReadTips(ctx, checkout)
	return &defaultBranch{checkout, env.Machine.HistoryFolder(), tips}, err
}

// keptHistory holds until the default branch moves.
type keptHistory struct {
	Tips    pull.Tips
	Since   checkpoint.Time
	History pull.History
}

// history has at least the commits since a time. A list needs only recent ones, which are kept apart so that they are quick to read.
func (b *defaultBranch) history(ctx context.Context, since checkpoint.Time) (*pull.History, error) {
	file := b.file("whole")
	if since > 0 {
		file = b.file("recent")
	}
	kept, found := readKept[keptHistory](file)
	if found && kept.Since <= since && kept.Tips.Branch == b.tips.Branch && slices.Equal(kept.Tips.SHAs, b.tips.SHAs) {
		return &kept.History, nil
	}
	history, err := pull.ReadHistory(ctx, b.checkout, b.tips, since)
	// A shallow clone can be deepened without its tip moving.
	if err == nil && !history.Shallow {
		keep(file, &keptHistory{b.tips, since, *history})
	}
	return history, err
}

// keptTips holds until one of git's files changes, which is told without starting git.
type keptTips struct {
	GitFolder, Stamp string
	Tips             pull.Tips
	Repos            []string
}

// recentHome has only the messages of the commits since a time. Where git does not tell those, it has no history.
func recentHome(ctx context.Context, env *Env, since checkpoint.Time) pull.Home {
	checkout, found := checkoutOf(env)
	if !found {
		return pull.Home{}
	}
	branch := &defaultBranch{checkout: checkout, folder: env.Machine.HistoryFolder()}
	kept, found := readKept[keptTips](branch.file("tips"))
	if !found || kept.Stamp != pull.StampOf(kept.GitFolder, kept.Tips.Branch) {
		gitFolder, err := pull.GitFolder(ctx, checkout)
		// The stamp is taken first, so that a change meanwhile is noticed next time.
		kept = keptTips{GitFolder: gitFolder, Stamp: pull.StampOf(gitFolder, kept.Tips.Branch), Repos: env.Machine.Repos(ctx)}
		if err == nil {
			kept.Tips, err = pull.ReadTips(ctx, checkout)
		}
		if err == nil || errors.Is(err, pull.ErrNoDefaultBranch) {
			keep(branch.file("tips"), &kept)
		}
	}
	home := pull.Home{Repos: kept.Repos}
	if branch.tips = kept.Tips; len(kept.Tips.SHAs) > 0 {
		home.History, _ = branch.history(ctx, max(since, 1))
	}
	return home
}

// mostDiffs bounds the commits whose lines are read.
const mostDiffs = 20_000

// diffs returns those that may have the lines of some trails, and reads only the ones that are new.
// With an error, it returns those that it has.
func (b *defaultBranch) diffs(ctx context.Context, history *pull.History, trails []pull.Trail) (diffs []pull.Diff, err error) {
	shas := history.ToDiff(trails)
	if len(shas) > mostDiffs {
		shas, err = shas[len(shas)-mostDiffs:], fmt.Errorf("only the newest %s commits are read", text.Count(mostDiffs))
	}
	if len(shas) == 0 {
		return nil, nil
	}
	file := b.file(fmt.Sprint("diffs, shallow: ", history.Shallow))
	kept, _ := readKept[[]pull.Diff](file)
	isLacking := make(map[string]bool, len(shas))
	for _, sha := range shas {
		isLacking[sha] = true
	}
	for _, diff := range kept {
		if isLacking[diff.SHA] {
			diffs, isLacking[diff.SHA] = append(diffs, diff), false
		}
	}
	if len(diffs) == len(shas) {
		return diffs, err
	}
	read, readErr := pull.ReadDiffs(ctx, b.checkout, slices.DeleteFunc(slices.Clone(shas), func(sha string) bool { return !isLacking[sha] }))
	if readErr != nil {
		return diffs, readErr
	}
	kept = append(kept, read...)
	keep(file, new(kept[max(len(kept)-2*mostDiffs, 0):]))
	return append(diffs, read...), err
}

func (b *defaultBranch) file(kind string) string {
	if b.folder == "" {
		return ""
	}
	return filepath.Join(b.folder, disk.NameFor(index.Version, kind, b.checkout.Top))
}

const checksumBytes = 8

// keep writes a value after its checksum. If it cannot, the value is read from git again next time.
func keep[T any](file string, value *T) {
	if file == "" {
		return
	}
	data := index.Encode(make([]byte, checksumBytes), value)
	binary.LittleEndian.PutUint64(data, xxhash.Sum64(data[checksumBytes:]))
	_ = disk.Replace(file, data)
}

// readKept takes a damaged file for none.
func readKept[T any](file string) (value T, found bool) {
	data, _ := os.ReadFile(file)
	if len(data) < checksumBytes || binary.LittleEndian.Uint64(data) != xxhash.Sum64(data[checksumBytes:]) {
		return value, false
	}
	var decoded T
	if index.Decode(data[checksumBytes:], &decoded) != nil {
		return value, false
	}
	return decoded, true
}
