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
	History pull.History
}

func (b *defaultBranch) history(ctx context.Context) (*pull.History, error) {
	file := b.file("whole")
	kept, found := readKept[keptHistory](file)
	if found && kept.Tips.Branch == b.tips.Branch && slices.Equal(kept.Tips.SHAs, b.tips.SHAs) {
		return &kept.History, nil
	}
	history, err := pull.ReadHistory(ctx, b.checkout, b.tips, 0)
	// A shallow clone can be deepened without its tip moving.
	if err == nil && !history.Shallow {
		keep(file, &keptHistory{b.tips, *history})
	}
	return history, err
}

// keptRecent holds until one of git's files changes, which is told without starting git.
type keptRecent struct {
	GitFolder, Stamp string
	Since            checkpoint.Time
	Repos            []string
	History          pull.History
}

// recentHome has only the messages of the commits since a time. Where git does not tell those, it has no history.
func recentHome(ctx context.Context, env *Env, since checkpoint.Time) pull.Home {
	checkout, found := checkoutOf(env)
	if !found {
		return pull.Home{}
	}
	file := (&defaultBranch{checkout: checkout, folder: env.Machine.HistoryFolder()}).file("recent")
	kept, found := readKept[keptRecent](file)
	if found && kept.Since <= since && kept.Stamp == pull.StampOf(kept.GitFolder, kept.History.Branch) {
		return pull.Home{Repos: kept.Repos, History: &kept.History}
	}
	home := pull.Home{Repos: env.Machine.Repos(ctx)}
	gitFolder, err := pull.GitFolder(ctx, checkout)
	if err != nil {
		return home
	}
	// The stamp is taken first, so that a change meanwhile is noticed next time.
	stamp := pull.StampOf(gitFolder, kept.History.Branch)
	tips, err := pull.ReadTips(ctx, checkout)
	if err == nil {
		home.History, err = pull.ReadHistory(ctx, checkout, tips, since)
	}
	if err == nil {
		keep(file, &keptRecent{gitFolder, stamp, since, home.Repos, *home.History})
	} else if errors.Is(err, pull.ErrNoDefaultBranch) {
		keep(file, &keptRecent{GitFolder: gitFolder, Stamp: stamp, Repos: home.Repos})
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
