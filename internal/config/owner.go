package config

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"

	"egg-checkpoint/internal/githost"
)

// owner is the repository that a private store belongs to. It is kept in a file beside the store.
type owner struct {
	Version int `json:"version"`
	// Checkouts are the ids of its clones. An id is in the clone's git settings, so it moves with the clone and its worktrees share it.
	Checkouts []string `json:"checkouts"`
	// Origins are the names that it has had, oldest first.
	Origins []originName `json:"origins"`
	// Roots are its commits without a parent, as far as they had been seen at the commit Head.
	Roots []string `json:"roots"`
	Head  string   `json:"head"`
	// MixesHosts marks a store from a release that kept the repositories of one name together, whatever their host.
	MixesHosts bool `json:"mixes_hosts,omitzero"`
}

// originName is a repository on a host, or a folder on this machine.
type originName struct {
	Host githost.Host `json:"host"`
	Path string       `json:"path"`
}

func (n originName) is(other originName) bool {
	return n.Path != "" && strings.EqualFold(n.Path, other.Path) && n.Host.Is(other.Host)
}

const (
	ownerVersion = 1
	ownerSuffix  = ".json"
	idSetting    = "egg-checkpoint.checkout"
)

func hasOwner(store string) bool { return exists(store + ownerSuffix) }

func readOwner(store string) (o owner, err error) {
	err = disk.ReadVersioned(store+ownerSuffix, &o, ownerVersion)
	return o, err
}

// ownedStores includes the stores that are yet to be made, since their checkpoints may wait in the spool.
func (l *Location) ownedStores(dataDir string) (stores []privateStore) {
	for _, file := range inLocalStores(dataDir, "*.git"+ownerSuffix) {
		dir := strings.TrimSuffix(file, ownerSuffix)
		o, err := readOwner(dir)
		if err != nil {
			l.Notes = append(l.Notes, fmt.Sprintf("%v; so %s was not searched: remove that file, or read it with --store", err, dir))
			continue
		}
		stores = append(stores, privateStore{dir: dir, owner: o})
	}
	return stores
}

// originFolder returns origin's folder if it is on this machine, or else "".
func (l *Location) originFolder() string {
	address := strings.TrimPrefix(l.Checkout.OriginURL, "file://")
	switch {
	case address == "" || l.Origin.Path != "" || !gitinfo.IsLocalPath(address):
		return ""
	case filepath.IsAbs(address):
		return filepath.Clean(address)
	}
	return filepath.Join(l.Checkout.Dir, address)
}

// originName has no Path if there is no origin, or if it is another checkout, which has an id.
func (l *Location) originName() originName {
	if folder := l.originFolder(); folder != "" && !gitinfo.HasGitEntry(folder) {
		return originName{Path: folder}
	}
	return originName{l.Origin.Host, l.Origin.Path}
}

// checkoutIDs returns the checkout's id, and that of the checkout which it was cloned from. Either may be "".
func (l *Location) checkoutIDs(ctx context.Context, git gitinfo.Git) []string {
	ids := []string{checkoutID(ctx, git, l.Checkout.Dir)}
	if folder := l.originFolder(); folder != "" && gitinfo.HasGitEntry(folder) {
		ids = append(ids, checkoutID(ctx, git, folder))
	}
	return ids
}

func checkoutID(ctx context.Context, git gitinfo.Git, checkout string) string {
	if checkout == "" {
		return ""
	}
	id, _ := git.Line(ctx, gitinfo.Call{Dir: checkout, Args: []string{"config", "--local", "--get", idSetting}})
	return id
}

// giveID returns the checkout's id, which it makes if there is none. It returns "" where git cannot keep one, as in a sandbox.
func giveID(ctx context.Context, git gitinfo.Git, checkout string) string {
	id := checkoutID(ctx, git, checkout)
	if id != "" || checkout == "" {
		return id
	}
	id = rand.Text()
	_, err := git.Output(ctx, gitinfo.Call{Dir: checkout, Args: []string{"config", "--local", idSetting, id}})
	if err != nil {
		return ""
	}
	return id
}

// continues reports whether the checkout's history goes back to the owner's, or the owner had none.
func (l *Location) continues(ctx context.Context, git gitinfo.Git, o owner) bool {
	if len(o.Roots) == 0 {
		return true
	}
	// All commits are listed, since what a shallow clone took for a root is none once it is deepened.
	commits := l.askGit(ctx, git, "rev-list", "HEAD", "--")
	return slices.ContainsFunc(o.Roots, func(root string) bool { return strings.Contains(commits, root) })
}

// askGit returns "" where git has no answer, as before the first commit.
func (l *Location) askGit(ctx context.Context, git gitinfo.Git, args ...string) string {
	if l.Checkout.Dir == "" {
		return ""
	}
	answer, err := git.Line(ctx, gitinfo.Call{Dir: l.Checkout.Dir, Args: args})
	if err != nil {
		return ""
	}
	return answer
}

// withRoots adds the roots of the commits that are new since the last capture, so a long history is walked only once.
func (l *Location) withRoots(ctx context.Context, git gitinfo.Git, o owner) owner {
	head := l.askGit(ctx, git, "rev-parse", "--verify", "HEAD")
	if head == "" || head == o.Head {
		return o
	}
	args := []string{"rev-list", "--max-parents=0", "--ignore-missing", head}
	if o.Head != "" {
		args = append(args, "^"+o.Head)
	}
	for root := range strings.FieldsSeq(l.askGit(ctx, git, args...)) {
		o.Roots = withItem(o.Roots, root)
	}
	o.Head = head
	return o
}

func withItem(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// recordOwner notes the checkout, as it is now, beside each of its private stores. target is the one that a capture goes to, or "".
func (l *Location) recordOwner(ctx context.Context, git gitinfo.Git, dataDir, target string) error {
	folder, err := (&Settings{DataDir: dataDir}).DataFolder(localStoresFolder)
	if err != nil {
		return err
	}
	unlock, err := disk.Lock(ctx, folder)
	if err != nil {
		return err
	}
	defer unlock()
	l.findPrivateStores(ctx, git, dataDir)
	stores := l.private
	if target != "" && len(stores) == 0 {
		stores = append(stores, l.storeToCaptureTo(dataDir))
	}
	if target != "" && !slices.ContainsFunc(stores, func(store privateStore) bool { return store.dir == target }) {
		return fmt.Errorf("%s has just become the store of another repository", target)
	}
	id, now := giveID(ctx, git, l.Checkout.Dir), l.originName()
	if id == "" && now.Path == "" {
		// Only its path can lead such a folder back to its store, and that counts only for a store without an owner.
		return nil
	}
	for i, store := range stores {
		o := l.withRoots(ctx, git, store.owner)
		o.Version, o.Checkouts = ownerVersion, withItem(o.Checkouts, id)
		// The name leads other clones to a store, so one that is only read does not gain it.
		if now.Path != "" && (i == 0 || store.tie == byOrigin) && !slices.ContainsFunc(o.Origins, now.is) {
			o.Origins = append(o.Origins, now)
		}
		if reflect.DeepEqual(o, store.owner) {
			continue
		}
		if err := disk.KeepVersioned(store.dir+ownerSuffix, o); err != nil {
			return err
		}
	}
	return nil
}
