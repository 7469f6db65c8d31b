package access

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store/database"
	"egg-checkpoint/internal/store/githost"
	"egg-checkpoint/internal/store/locate"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/transfer"
)

// Copy copies the store at one address to another. Each is a folder, a repository, a git URL or a database's URL.
func (o *Opener) Copy(ctx context.Context, fromAddress, toAddress string) (*transfer.Report, error) {
	if o.Settings.Demo || o.Settings.Offline {
		return nil, fault.Usagef("store copy reads a real store whole, so it does not go with --demo or --offline")
	}
	if locate.LooksLikeRepo(toAddress) {
		return nil, fault.Usagef("%[1]s would be a new folder here: for the repository write %[2]s, and for a folder ./%[1]s",
			toAddress, githost.URL(toAddress))
	}
	checkout, inCheckout := locate.CheckoutTop(o.Settings)
	if !inCheckout {
		checkout = ""
	}
	fromPlace := locate.Named(fromAddress, checkout)
	// The origin is read first, so that a mistake in it leaves no empty store behind.
	from, err := o.origin(ctx, fromPlace)
	if err != nil {
		return nil, err
	}
	if locate.IsPath(toAddress) {
		err = o.create(ctx, toAddress)
		if err != nil {
			return nil, err
		}
	}
	toPlace := locate.Named(toAddress, checkout)
	if toPlace.Address == fromPlace.Address {
		return nil, fault.Usagef("FROM and TO are the same store")
	}
	if err := o.KeepOutOfCommits(ctx, toPlace); err != nil {
		return nil, err
	}
	to, err := o.target(ctx, toPlace)
	if err != nil {
		return nil, err
	}
	report, err := transfer.Copy(ctx, from, to, o.Progress)
	if store, isDatabase := to.(*database.Store); isDatabase && err == nil && report.Copied > 0 {
		err = store.Analyze(ctx)
	}
	return report, err
}

func (o *Opener) origin(ctx context.Context, place locate.Place) (from transfer.Origin, err error) {
	switch {
	case place.Err != nil && place.Kind == locate.InFolder:
		return nil, fault.WithNext(place.Err, "Give a folder with index.json, a git repository, a git URL or a postgres:// URL.")
	case place.Err != nil:
		return nil, place.Err
	case place.Kind == locate.InDatabase:
		from, err = o.database(place)
	default:
		files := &transfer.Files{}
		files.Source, _, err = o.sourceOf(place)
		from = files
	}
	if err != nil {
		return nil, err
	}
	size, err := from.Size(ctx)
	if errors.Is(err, source.ErrNoStore) || err == nil && size == 0 {
		return nil, fault.WithNext(fmt.Errorf("there are no checkpoints to copy in %s", from.Name()),
			"Check its address, and that FROM comes first.")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", from.Name(), err)
	}
	return from, nil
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
		return publish.Create(ctx, o.Git, path)
	}
	return os.MkdirAll(filepath.Join(path, "checkpoints"), disk.DirMode)
}

func (o *Opener) target(ctx context.Context, place locate.Place) (transfer.Target, error) {
	if place.Err != nil {
		return nil, place.Err
	}
	if place.Kind == locate.InDatabase {
		return o.database(place)
	}
	store, err := o.writableFiles(ctx, place)
	if err != nil {
		return nil, err
	}
	written := transfer.WrittenFiles{Store: store}
	written.Source, _, err = o.sourceOf(place)
	return written, err
}
