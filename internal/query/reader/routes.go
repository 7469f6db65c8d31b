package reader

import (
	"context"
	"fmt"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/access"
	"egg-checkpoint/internal/store/locate"
)

// route is one way to the store: a place, opened.
type route struct {
	locate.Place
	access.Readable
	// fillsCache asks even our own server for single checkpoints, rather than for the answer.
	fillsCache bool
}

// routes lists the ways to the store, in the order to try them.
func (r *Reader) routes(ctx context.Context) ([]route, error) {
	places, err := r.locate(ctx, false).Places(r.Settings)
	routes := make([]route, len(places))
	for i, place := range places {
		routes[i].Place = place
		routes[i].Readable, routes[i].Err = r.Readable(place)
	}
	return routes, err
}

// What doctor calls the kinds of route.
const (
	viaGateway  = "gateway"
	viaGit      = "git"
	viaLocal    = "local_store"
	viaFolder   = "folder"
	viaDemo     = "demo"
	viaDatabase = "database"
)

func (t route) way() string {
	switch {
	case t.IsCaptured:
		return viaLocal
	case t.Kind == locate.AtGateway:
		return viaGateway
	case t.Kind == locate.InFolder:
		return viaFolder
	case t.Kind == locate.InDemo:
		return viaDemo
	case t.Kind == locate.InDatabase:
		return viaDatabase
	}
	return viaGit
}

func (t route) lacksBranch() error {
	return fmt.Errorf("%s %w %s, so only the gateway could tell where the store is", t.Name, errNoBranch, checkpoint.Branch)
}
