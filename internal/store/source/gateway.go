package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/remote"
)

// gatewayRequests is how many run at once. Each makes the gateway fetch, and more make it lose data.
const gatewayRequests = 4

// ErrTooManyRequests refuses a question that would keep the gateway busy for too long.
var ErrTooManyRequests = errors.New("the gateway serves one checkpoint per request")

// Gateway is a store behind egg's gateway.
//
// It asks for all summaries at once and leaves filtering to the queries: the gateway's
// own filters have quirks, and a request costs the same however little it returns.
type Gateway struct {
	Name   string
	Client *remote.Client
	// Reader stands for the token, since a limited one is shown only its own repositories.
	Reader string
	// Budget is how many single checkpoints may be asked for in all; 0 is any number.
	Budget int

	mutex sync.Mutex
	spent int
	index []byte
}

// Info implements Source.
func (g *Gateway) Info() Info {
	name := fmt.Sprintf("%s (branch %s, through the gateway)", g.Name, checkpoint.Branch)
	return Info{Store: name, Slow: true, Reader: g.Reader}
}

// Head downloads all summaries and returns their hash, since the gateway has no cheaper way to tell what changed.
func (g *Gateway) Head(ctx context.Context) (string, error) {
	index, err := g.Client.Index(ctx)
	if err != nil {
		return "", err
	}
	if marks := marksOf(index); marks.NoStore {
		return "", store.ErrNoStore
	} else if marks.Stale {
		return "", errors.New("it cannot reach the store, and has only its cache")
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.index = index
	return fmt.Sprintf("%x", sha256.Sum256(index)), nil
}

// marks are the flags that our own server adds to a list. They must not be lost on the way into the cache.
type marks struct {
	NoStore    bool `json:"no_store"`
	Stale      bool `json:"stale"`
	Incomplete bool `json:"incomplete"`
}

func marksOf(index []byte) (found marks) {
	// List reports a reply that cannot be read.
	_ = checkpoint.Decode(index, &found)
	return found
}

// List implements Source.
func (g *Gateway) List(context.Context, string) (*Listing, error) {
	g.mutex.Lock()
	data := g.index
	g.mutex.Unlock()
	index, err := checkpoint.ParseIndex(data)
	if err == nil && len(index.Summaries) == 0 && len(index.Rejected) > 0 {
		err = errors.New(index.Rejected[0].Reason)
	}
	if err != nil {
		return nil, fmt.Errorf("its list is unreadable: %w", err)
	}
	listing := &Listing{Head: fmt.Sprintf("%x", sha256.Sum256(data)), Rejected: index.Rejected}
	if marksOf(data).Incomplete {
		unread := checkpoint.Rejected{Name: "at least one", Reason: "the server could not read its summary"}
		listing.Rejected = append(listing.Rejected, unread)
	}
	// The gateway sends newest first, with ties in the order written. Only runs of ties must not be reversed.
	for end := len(index.Summaries); end > 0; {
		start := end - 1
		for start > 0 && index.Summaries[start-1].CreatedAt == index.Summaries[start].CreatedAt {
			start--
		}
		for _, summary := range index.Summaries[start:end] {
			version := sha256.Sum256(fmt.Appendf(nil, "%v", summary))
			listing.Entries = append(listing.Entries, Entry{summary, Ref{ID: summary.ID, Version: fmt.Sprintf("%x", version[:8])}})
		}
		end = start
	}
	return listing, nil
}

// Read implements Source.
func (g *Gateway) Read(ctx context.Context, refs []Ref, offline bool, receive func(Item) error) error {
	if !offline {
		if err := g.spend(len(refs)); err != nil {
			return err
		}
	}
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(gatewayRequests)
	var receiving sync.Mutex
	for _, ref := range refs {
		requests.Go(func() error {
			item := Item{Ref: ref, Err: store.ErrNotCached, Costly: true}
			if !offline {
				item.Data, item.Err = g.Client.Checkpoint(ctx, ref.ID)
				if item.Err != nil && !concernsOnlyTheCheckpoint(item.Err) {
					return item.Err
				}
			}
			receiving.Lock()
			defer receiving.Unlock()
			return receive(item)
		})
	}
	return requests.Wait()
}

func concernsOnlyTheCheckpoint(err error) bool {
	return errors.Is(err, remote.ErrNotFound) || errors.Is(err, remote.ErrUnreadable) || errors.Is(err, disk.ErrTooLarge)
}

// spend counts requests against the budget, or refuses them all if they would pass it.
func (g *Gateway) spend(requests int) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	// Our own server answers from its cache, so it needs no sparing.
	if protocol, _ := g.Client.Protocol(); protocol == 0 && g.Budget > 0 && g.spent+requests > g.Budget {
		return fault.WithNext(
			fmt.Errorf("%w, and this question needs %d (the limit is %d)", ErrTooManyRequests, g.spent+requests, g.Budget),
			"Use a narrower filter, such as --pipeline or --since, or raise EGG_CHECKPOINT_GATEWAY_LIMIT.")
	}
	g.spent += requests
	return nil
}
