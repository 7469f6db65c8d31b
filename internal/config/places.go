package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"

	"egg-checkpoint/internal/githost"
)

// PlaceKind is how a Place is reached.
type PlaceKind int

// The kinds of Place.
const (
	AtGateway PlaceKind = iota
	AtURL
	InRepository
	InFolder
	InDemo
	InDatabase
)

// Place is somewhere that the store may be.
type Place struct {
	Kind PlaceKind
	// Name is for people. Address is a URL, which may hold credentials, or an absolute path.
	Name, Address string
	// Checkout, if any, is the folder that git runs in, so that its git settings apply.
	Checkout string
	// CheckpointRepo and SourceRepo tell a gateway which store is meant.
	CheckpointRepo, SourceRepo string
	// IsOrigin marks the checkout's origin, which is only a guess: nobody has named it.
	IsOrigin bool
	// IsCaptured marks the store that `capture` makes when none is named.
	IsCaptured bool
	// Err is why it cannot even be tried.
	Err error
}

// Places lists where to look for the store, in order, and then the repository's private stores.
// There is at least one, unless there is an error.
func (l *Location) Places(s *Settings) ([]Place, error) {
	if s.Demo {
		return []Place{{Kind: InDemo, Name: "the demo store"}}, nil
	}
	places, err := l.sharedPlaces(s)
	if err != nil || !readsPrivateStores(s) {
		return places, err
	}
	for _, store := range l.private {
		if store.dir != places[0].Address && isBareRepository(store.dir) {
			places = append(places, Place{Kind: InRepository, Name: store.dir, Address: store.dir, IsCaptured: true})
		}
	}
	return places, nil
}

// sharedPlaces lists the ways to the store that is named, or else to origin's.
func (l *Location) sharedPlaces(s *Settings) (places []Place, err error) {
	if l.Err != nil {
		return nil, l.Err
	}
	if l.store != "" {
		named := PlaceNamed(l.store, l.Checkout.Dir)
		if named.Err != nil {
			return nil, named.Err
		}
		return []Place{named}, nil
	}
	if s.HasGateway() {
		places = append(places, gateway(s.GatewayURL, l.CheckpointRepo, l.SourceRepo, l.Checkout.Dir))
	}
	if l.Database.Address != "" {
		return append(places, l.Database), nil
	}
	return append(places, l.gitRemote()), nil
}

func gateway(url, checkpointRepo, sourceRepo, checkout string) Place {
	name := checkpointRepo
	if name == "" {
		name = strings.TrimSuffix("the store of "+cmp.Or(sourceRepo, checkout), " of ")
	}
	return Place{Kind: AtGateway, Name: name, Address: url, Checkout: checkout, CheckpointRepo: checkpointRepo, SourceRepo: sourceRepo}
}

func (l *Location) gitRemote() Place {
	place, origin := Place{Kind: AtURL, Checkout: l.Checkout.Dir}, l.Checkout.OriginURL
	switch {
	case l.CheckpointRepo != "":
		place.Name, place.Address = l.CheckpointRepo, githost.URL(l.CheckpointRepo)
	case origin == "":
		place.Err = l.CheckoutErr
	case strings.HasPrefix(origin, "-"):
		place.Err = fmt.Errorf("the origin of %s has a URL that starts with a dash", l.Checkout.Dir)
	default:
		place.Name, place.Address, place.IsOrigin = cmp.Or(l.SourceRepo, gitinfo.Redact(origin)), origin, true
	}
	return place
}

// PlaceNamed returns the Place for a value of --store: a git URL, a database's URL, a repository on this machine, or a folder of files.
func PlaceNamed(store, checkout string) Place {
	if IsDatabase(store) {
		return databasePlace(store)
	}
	if !IsPath(store) {
		return Place{Kind: AtURL, Name: gitinfo.Redact(store), Address: store, Checkout: checkout}
	}
	place := Place{Kind: InFolder, Name: store, Checkout: checkout}
	place.Address, place.Err = storeFolder(store)
	if place.Err == nil && isRepositoryStore(place.Address) {
		place.Kind = InRepository
	}
	return place
}

// IsPath reports whether a store's address is a path and not a URL.
// A folder that exists is a path, even if git would take its colon for the end of a host's name.
func IsPath(store string) bool {
	return exists(store) || gitinfo.IsLocalPath(store)
}

// LooksLikeRepo reports whether a path such as acme/checkpoints was more likely meant as a repository's name: not even its start exists.
func LooksLikeRepo(store string) bool {
	first, _, _ := strings.Cut(store, "/")
	_, err := githost.ParseName(store)
	return err == nil && gitinfo.IsLocalPath(store) && !exists(first) && !strings.HasSuffix(store, ".git")
}

func storeFolder(store string) (dir string, err error) {
	const next = "Give --store a folder with index.json, a git repository, a git URL or a postgres:// URL."
	info, err := os.Stat(store)
	switch {
	case LooksLikeRepo(store):
		return "", fault.WithNext(fmt.Errorf("the store %s does not exist", store), "For a repository, use --checkpoint-repo %s.", store)
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.WithNext(fmt.Errorf("the store %s does not exist", store), next)
	case err != nil:
		return "", fault.WithNext(fmt.Errorf("cannot open the store: %w", err), next)
	case !info.IsDir():
		return "", fault.WithNext(fmt.Errorf("the store %s is a file", store), next)
	}
	return filepath.Abs(store)
}

// isRepositoryStore reports whether dir is a repository, whose store is on a branch, and not a folder whose files are the store.
// A checkout of the store's own branch is both, and is read as the files that the user sees.
func isRepositoryStore(dir string) bool {
	hasIndex, hasFiles := StoreFilesIn(dir)
	return isBareRepository(dir) || gitinfo.HasGitEntry(dir) && (!hasIndex || !hasFiles)
}

// StoreFilesIn reports whether a folder has a store's index, and its folder of checkpoints.
func StoreFilesIn(dir string) (index, checkpoints bool) {
	return exists(dir, checkpoint.IndexPath), exists(dir, "checkpoints")
}

func isBareRepository(dir string) bool { return exists(dir, "HEAD") && exists(dir, "objects") }

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}
