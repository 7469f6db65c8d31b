package reader

import (
	"context"
	"errors"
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
func (r *Reader) OpenStore(ctx context.Context, address, checkout string) (*publish.Store, error) {
	return r.openStore(ctx, gitinfo.Redact(address), &mirror.Remote{URL: address, Checkout: checkout})
}

func (r *Reader) openStore(ctx context.Context, name string, remote *mirror.Remote) (*publish.Store, error) {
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
	case isPath && (mirror.Local{Git: r.Git, Dir: remote.URL}).OnlyTracks(ctx):
		return nil, fault.WithNext(fmt.Errorf("%s has only a copy of its origin's store, which a branch of its own would hide", name), "Give --store the origin's URL.")
	case !isPath || locate.IsRepositoryStore(remote.URL):
		return publish.ToRemote(name, remote, work), nil
	}
	_, noIndex := os.Stat(filepath.Join(remote.URL, checkpoint.IndexPath))
	if _, noFiles := os.Stat(filepath.Join(remote.URL, "checkpoints")); noIndex != nil && noFiles != nil {
		return nil, fault.WithNext(fmt.Errorf("%s is neither a store nor a git repository", name), "Give --store one of those, or a path that does not exist yet.")
	}
	return publish.ToFolder(remote.URL), nil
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
		return check(r.OpenStore(ctx, r.settings.Store, r.surroundingCheckout()))
	}
	location := r.Location(ctx)
	if location.Err != nil {
		return nil, location.Err
	}
	var health *publish.Health
	name, url, isOrigin, err := location.GitRemote()
	if err == nil {
		health, err = check(r.openStore(ctx, name, &mirror.Remote{URL: url, Checkout: location.Checkout.Dir, IsOrigin: isOrigin}))
	}
	if r.settings.HasGateway() && (err == nil && health.NoStore || locate.HasNoRemote(err)) {
		return nil, fault.WithNext(errors.New("only the gateway knows the store, and fsck cannot work through it"), "Run it where git can read the store, with --checkpoint-repo or --store.")
	}
	if local, exists := location.LocalStore(r.settings.DataDir); exists && (err == nil && health.NoStore || locate.HasNoRemote(err)) {
		return check(r.OpenStore(ctx, local, ""))
	}
	return health, err
}
