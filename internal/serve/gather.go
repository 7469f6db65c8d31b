package serve

import (
	"context"
	"slices"
	"sync"

	"egg-checkpoint/internal/store"
)

// gatherer writes the deliveries that arrive during one push together in the next. A lone delivery waits for nothing.
type gatherer struct {
	// write stores all of the additions or none. Given none, it only reads the store.
	write func(additions []store.Addition) (added []string, err error)
	// background runs the writing, which belongs to no request: a client that hangs up must not fail the others.
	background *sync.WaitGroup

	mutex   sync.Mutex
	waiting []*parcel
	writing bool
}

// parcel is one delivery on its way to the store.
type parcel struct {
	additions []store.Addition
	// done is closed once added and err are set.
	done  chan struct{}
	added []string
	err   error
}

// add returns when the additions are stored or have failed. If ctx ends first, they may still be stored.
func (g *gatherer) add(ctx context.Context, additions []store.Addition) (added []string, err error) {
	p := &parcel{additions: additions, done: make(chan struct{})}
	g.mutex.Lock()
	g.waiting = append(g.waiting, p)
	if !g.writing {
		g.writing = true
		g.background.Go(g.drain)
	}
	g.mutex.Unlock()
	select {
	case <-p.done:
		return p.added, p.err
	case <-ctx.Done():
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.waiting = slices.DeleteFunc(g.waiting, func(other *parcel) bool { return other == p })
		return nil, context.Cause(ctx)
	}
}

func (g *gatherer) drain() {
	for batch := g.nextBatch(); len(batch) > 0; batch = g.nextBatch() {
		g.store(batch)
	}
}

// nextBatch takes what waits. Of two parcels with an id in common it leaves the later, so that each id in a result is one sender's.
func (g *gatherer) nextBatch() (batch []*parcel) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var later []*parcel
	taken := map[string]bool{}
	for _, p := range g.waiting {
		if slices.ContainsFunc(p.additions, func(a store.Addition) bool { return taken[a.Summary.ID] }) {
			later = append(later, p)
			continue
		}
		for _, addition := range p.additions {
			taken[addition.Summary.ID] = true
		}
		batch = append(batch, p)
	}
	g.waiting, g.writing = later, len(batch) > 0
	return batch
}

// store writes a batch, and tells each sender its own outcome. A batch that fails is tried in halves, so that a checkpoint
// which the host refuses fails only its own delivery, and the host's words about it reach nobody else.
func (g *gatherer) store(batch []*parcel) {
	var additions []store.Addition
	for _, p := range batch {
		additions = append(additions, p.additions...)
	}
	added, err := g.write(additions)
	if err != nil && len(batch) > 1 {
		// If the store cannot even be read, no part of the batch would do better.
		_, err = g.write(nil)
		if err == nil {
			g.store(batch[:len(batch)/2])
			g.store(batch[len(batch)/2:])
			return
		}
	}
	isNew := make(map[string]bool, len(added))
	for _, id := range added {
		isNew[id] = err == nil
	}
	for _, p := range batch {
		p.finish(isNew, err)
	}
}

func (p *parcel) finish(isNew map[string]bool, err error) {
	for _, addition := range p.additions {
		if id := addition.Summary.ID; isNew[id] && !slices.Contains(p.added, id) {
			p.added = append(p.added, id)
		}
	}
	p.err = err
	close(p.done)
}
