package access

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/githost"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/files"
	"egg-checkpoint/internal/store/postgres"
)

// Copy copies the store at one address to another. Each is a folder, a repository, a git URL or a database's URL.
func (o *Opener) Copy(ctx context.Context, fromAddress, toAddress string) (*store.CopyReport, error) {
	if o.Settings.Demo || o.Settings.Offline {
		return nil, fault.Usagef("store copy reads a real store whole, so it does not go with --demo or --offline")
	}
	if config.LooksLikeRepo(toAddress) {
		return nil, fault.Usagef("%[1]s would be a new folder here: for the repository write %[2]s, and for a folder ./%[1]s",
			toAddress, githost.URL(toAddress))
	}
	checkout, inCheckout := config.CheckoutTop(o.Settings)
	if !inCheckout {
		checkout = ""
	}
	fromPlace := config.PlaceNamed(fromAddress, checkout)
	// The origin is read first, so that a mistake in it leaves no empty store behind.
	from, size, err := o.origin(ctx, fromPlace)
	if err != nil {
		return nil, err
	}
	if config.IsPath(toAddress) {
		err = o.create(ctx, toAddress)
		if err != nil {
			return nil, err
		}
	}
	toPlace := config.PlaceNamed(toAddress, checkout)
	if toPlace.Address == fromPlace.Address {
		return nil, fault.Usagef("FROM and TO are the same store")
	}
	if err := o.KeepOutOfCommits(ctx, toPlace); err != nil {
		return nil, err
	}
	to, err := o.Writable(ctx, toPlace)
	if err != nil {
		return nil, err
	}
	report, err := store.Copy(ctx, from, to, size, o.Progress)
	if database, isDatabase := to.(*postgres.Store); isDatabase && err == nil && report.Copied > 0 {
		err = database.Analyze(ctx)
	}
	return report, err
}

// origin opens the store to copy from, and counts its checkpoints.
func (o *Opener) origin(ctx context.Context, place config.Place) (from store.Store, size int, err error) {
	if place.Err != nil && place.Kind == config.InFolder {
		return nil, 0, fault.WithNext(place.Err, "Give a folder with index.json, a git repository, a git URL or a postgres:// URL.")
	}
	opened, err := o.Open(place)
	if err != nil {
		return nil, 0, err
	}
	from = opened.Store
	size, err = store.Size(ctx, from)
	switch {
	case err != nil:
		return nil, 0, fmt.Errorf("cannot read %s: %w", from.Name(), err)
	case size == 0:
		return nil, 0, fault.WithNext(fmt.Errorf("there are no checkpoints to copy in %s", from.Name()),
			"Check its address, and that FROM comes first.")
	}
	return from, size, nil
}

// create makes an empty store where nothing is yet: a bare repository if the path ends in .git, and else a folder of files.
func (o *Opener) create(ctx context.Context, path string) error {
	if entries, _ := os.ReadDir(path); len(entries) > 0 {
		return nil
	}
	path, err := filepath.Abs(path)
	switch {
	case err != nil:
		return err
	case strings.HasSuffix(path, ".git"):
		return files.Create(ctx, o.Git, path)
	}
	return os.MkdirAll(filepath.Join(path, "checkpoints"), disk.DirMode)
}
