package reader

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/fault"
	"egg-checkpoint/internal/locate"
	"egg-checkpoint/internal/mirror"
	"egg-checkpoint/internal/publish"
)

// OpenStore opens a folder, a repository or a git URL for changing. The checkout, if any, lends its git settings.
func (r *Reader) OpenStore(address, checkout string) (*publish.Store, error) {
	return r.openStore(gitinfo.Redact(address), &mirror.Remote{URL: address, Checkout: checkout})
}

func (r *Reader) openStore(name string, remote *mirror.Remote) (*publish.Store, error) {
	remote.Git = r.Git
	isPath := gitinfo.IsLocalPath(remote.URL) && !remote.IsOrigin
	if isPath {
		var err error
		if remote.URL, err = storeFolder(remote.URL); err != nil {
			return nil, err
		}
	}
	work := r.cacheFolder("write", gitinfo.Redact(remote.URL))
	switch {
	case work == "":
		return nil, errNoWritableFolder
	case !isPath || locate.IsRepositoryStore(remote.URL):
		return publish.ToRemote(name, remote, work), nil
	}
	_, noIndex := os.Stat(filepath.Join(remote.URL, checkpoint.IndexPath))
	if _, noFiles := os.Stat(filepath.Join(remote.URL, "checkpoints")); noIndex != nil && noFiles != nil {
		return nil, fault.WithNext(fmt.Errorf("%s is neither a store nor a git repository", name), "Give --store one of those, or a path that does not exist yet.")
	}
	return publish.ToFolder(remote.URL, work), nil
}

// Check runs fsck on the store that the other commands read, though never through a gateway, which hides its files.
func (r *Reader) Check(ctx context.Context, repair bool) (*publish.Health, error) {
	if r.settings.Demo || r.settings.Offline {
		return nil, fault.Usagef("fsck reads a real store whole, so it does not go with --demo or --offline")
	}
	check := func(store *publish.Store, err error) (*publish.Health, error) {
		if err != nil {
			return nil, err
		}
		health, err := store.Check(ctx, repair, r.Progress)
		if err != nil {
			return nil, fmt.Errorf("cannot check %s: %w", store.Name(), err)
		}
		return health, nil
	}
	if r.settings.Store != "" {
		return check(r.OpenStore(r.settings.Store, r.surroundingCheckout()))
	}
	location := r.Location(ctx)
	if location.Err != nil {
		return nil, location.Err
	}
	var health *publish.Health
	name, url, isOrigin, err := location.GitRemote()
	if err == nil {
		health, err = check(r.openStore(name, &mirror.Remote{URL: url, Checkout: location.Checkout.Dir, IsOrigin: isOrigin}))
	}
	if local, exists := location.LocalStore(r.settings.DataDir); exists && (err == nil && health.NoStore || locate.HasNoRemote(err)) {
		return check(r.OpenStore(local, ""))
	}
	return health, err
}
