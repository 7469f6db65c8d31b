package config

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/githost"
)

// privateStore is a store that `capture` makes on this machine when none is named.
type privateStore struct {
	dir   string
	owner owner
	tie   tie
}

// tie is why a private store belongs to a checkout. Captures go to the store with the strongest.
type tie int

const (
	noTie tie = iota
	byCheckoutAlone
	byOrigin
	byCheckoutBeforeOrigin
	byCheckoutAndOrigin
)

// findPrivateStores sets l.private. It runs no git unless this machine has private stores.
func (l *Location) findPrivateStores(ctx context.Context, git gitinfo.Git, dataDir string) {
	l.private = nil
	if !hasLocalStores(dataDir) {
		return
	}
	stores := l.ownerlessStores(ctx, git, dataDir)
	// The owners are read before the id, which is written first. So a capture that runs meanwhile hides no store.
	owned := l.ownedStores(dataDir)
	ids := l.checkoutIDs(ctx, git)
	for _, store := range owned {
		store.tie = l.tieTo(ctx, git, store, ids, dataDir)
		if store.tie != noTie {
			stores = append(stores, store)
		}
	}
	slices.SortStableFunc(stores, func(a, b privateStore) int { return int(b.tie - a.tie) })
	l.private = stores
}

// tieTo goes by the checkout's id and by origin. Where origin's name has changed, the commits tell a rename from another repository.
func (l *Location) tieTo(ctx context.Context, git gitinfo.Git, store privateStore, ids []string, dataDir string) tie {
	origins, now := store.owner.Origins, l.originName()
	hasID := slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(store.owner.Checkouts, id) })
	hasName := slices.ContainsFunc(origins, now.is)
	hasLatestName := hasName && now.is(origins[len(origins)-1])
	switch {
	case hasID && hasName:
		return byCheckoutAndOrigin
	case hasID && len(origins) == 0:
		return byCheckoutBeforeOrigin
	case hasLatestName, hasName && l.continues(ctx, git, store.owner):
		return byOrigin
	case hasID && l.continues(ctx, git, store.owner):
		return byCheckoutAlone
	}
	// A checkout with no origin loses its id if it is restored from a clone, but it has its place and its commits.
	mayBeRestored := len(origins) == 0 && len(store.owner.Roots) > 0 && now.Path == "" && store.dir == l.folderStore(dataDir)
	if mayBeRestored && l.continues(ctx, git, store.owner) {
		return byCheckoutAlone
	}
	return noTie
}

// ownerlessStores returns the stores that only their path ties to this checkout:
// those of earlier releases, and that of a folder which was no checkout.
func (l *Location) ownerlessStores(ctx context.Context, git gitinfo.Git, dataDir string) (stores []privateStore) {
	isOwnerless := func(dir string) bool { return isBareRepository(dir) && !hasOwner(dir) }
	if dir := l.folderStore(dataDir); isOwnerless(dir) && !l.wasClonedAfter(ctx, git, dir) {
		stores = append(stores, privateStore{dir: dir, tie: byCheckoutBeforeOrigin})
	}
	if dir := l.originStore(dataDir); dir != "" && isOwnerless(dir) {
		stores = append(stores, privateStore{dir: dir, tie: byOrigin})
	}
	if dir := l.plainStore(dataDir); dir != "" && isOwnerless(dir) {
		if host, mixesHosts := earlierHost(dir); host.Is(l.Origin.Host) {
			stores = append(stores, privateStore{dir: dir, owner: owner{MixesHosts: mixesHosts}, tie: byOrigin})
		}
	}
	return stores
}

// wasClonedAfter reports whether the checkout came from a host after a store's last write, which was then another's at this path.
func (l *Location) wasClonedAfter(ctx context.Context, git gitinfo.Git, store string) bool {
	branch, err := os.Stat(filepath.Join(store, "refs", "heads", checkpoint.Branch))
	if err != nil || l.Origin.Path == "" {
		return false
	}
	log := l.askGit(ctx, git, "reflog", "show", "--date=unix", "--format=%gd %gs", "HEAD", "--")
	oldest := log[strings.LastIndexByte(log, '\n')+1:]
	var cloned int64
	_, err = fmt.Sscanf(oldest, "HEAD@{%d} clone:", &cloned)
	return err == nil && cloned >= branch.ModTime().Unix()
}

// earlierHost reads the file in which an earlier release noted the host of a store with a plain name.
// A store that is older than such a file may hold the sessions of several hosts.
func earlierHost(dir string) (host githost.Host, mixesHosts bool) {
	content, _ := disk.ReadText(dir + ".host")
	name, rest, _ := strings.Cut(strings.TrimSpace(string(content)), " ")
	return githost.Host(name), name == "" || rest == "inherited"
}

// storeToCaptureTo returns the checkout's best private store, or else a path that is nobody's.
func (l *Location) storeToCaptureTo(dataDir string) privateStore {
	if len(l.private) > 0 {
		return l.private[0]
	}
	isFree := func(dir string) bool {
		host, _ := earlierHost(dir)
		return dir != "" && !isBareRepository(dir) && !hasOwner(dir) && host.Is(l.Origin.Host)
	}
	if dir := l.plainStore(dataDir); isFree(dir) {
		return privateStore{dir: dir}
	}
	first := l.originStore(dataDir)
	if first == "" {
		first = l.folderStore(dataDir)
	}
	dir := first
	for number := 2; !isFree(dir); number++ {
		dir = strings.TrimSuffix(first, ".git") + "-" + strconv.Itoa(number) + ".git"
	}
	return privateStore{dir: dir}
}

// noteMixedStore points to a store that went to another host's repository of this name, and may hold this one's sessions too.
func (l *Location) noteMixedStore(dataDir string) {
	dir := l.plainStore(dataDir)
	if dir == "" || !isBareRepository(dir) || slices.ContainsFunc(l.private, func(own privateStore) bool { return own.dir == dir }) {
		return
	}
	_, mixesHosts := earlierHost(dir)
	if theirs, err := readOwner(dir); err == nil {
		mixesHosts = theirs.MixesHosts
	} else if len(l.private) == 0 {
		// This checkout may have moved to its host before stores had owners.
		mixesHosts = true
	}
	if mixesHosts {
		l.Notes = append(l.Notes, fmt.Sprintf("what an earlier release captured for another %s was not searched; read it with --store %s",
			l.SourceRepo, checkpoint.ShellWord(dir)))
	}
}

// Repos returns the checkout's owner/name, and then the earlier ones that its private stores know. Find must have been thorough.
func (l *Location) Repos() (repos []string) {
	add := func(repo string) {
		isKnown := slices.ContainsFunc(repos, func(known string) bool { return strings.EqualFold(known, repo) })
		if !isKnown && checkpoint.ValidateRepo(repo) == nil {
			repos = append(repos, repo)
		}
	}
	add(l.SourceRepo)
	for _, store := range l.private {
		origins := store.owner.Origins
		// A later name may be that of a project which was started from this one.
		if now := slices.IndexFunc(origins, l.originName().is); now >= 0 {
			origins = origins[:now]
		}
		for _, origin := range slices.Backward(origins) {
			add(origin.Path)
		}
	}
	return repos
}

// plainStore returns the path that goes by owner/name alone, or "" if there is no such name.
func (l *Location) plainStore(dataDir string) string {
	if l.SourceRepo == "" {
		return ""
	}
	return filepath.Join(dataDir, localStoresFolder, strings.ToLower(l.SourceRepo)+".git")
}

// originStore returns the path that goes by origin's host and path, or "" if it has none.
func (l *Location) originStore(dataDir string) string {
	if l.Origin.Path == "" {
		return ""
	}
	return hashedStore(dataDir, strings.ToLower(string(l.Origin.Host)+"/"+l.Origin.Path))
}

func (l *Location) folderStore(dataDir string) string {
	return hashedStore(dataDir, MainCheckout(l.Folder))
}

func hashedStore(dataDir, name string) string {
	hash := sha256.Sum256([]byte(name))
	return filepath.Join(dataDir, localStoresFolder, fmt.Sprintf("_%s-%x.git", filepath.Base(name), hash[:6]))
}
