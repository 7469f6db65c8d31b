// Package reader finds the store and gets a question answered: by the first way that works,
// else from the cache. Whatever failed on the way is part of the answer.
package reader

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/disk"
	"egg-checkpoint/internal/fault"
	"egg-checkpoint/internal/locate"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/settings"
	"egg-checkpoint/internal/source"
	"egg-checkpoint/remote"
)

// Reader is a query.Answerer for one command. Close it afterwards.
type Reader struct {
	Git       gitinfo.Git
	UserAgent string
	// Progress, if set, hears how many of the checkpoints that a question lacks have been read.
	Progress func(done, total int)

	settings *settings.Settings
	location *locate.Location

	mutex        sync.Mutex
	temporaryDir string
}

// New returns a reader that has opened nothing yet.
func New(s *settings.Settings, git gitinfo.Git) *Reader { return &Reader{settings: s, Git: git} }

// Close removes the temporary folder, if one was needed.
func (r *Reader) Close() {
	if r.temporaryDir != "" {
		_ = os.RemoveAll(r.temporaryDir)
	}
}

// Location tells all about the checkout and its store. Call it before any question, so that git is asked once.
func (r *Reader) Location(ctx context.Context) *locate.Location { return r.locate(ctx, true) }

func (r *Reader) locate(ctx context.Context, thorough bool) *locate.Location {
	if r.location == nil {
		r.location = locate.Find(ctx, r.Git, r.settings, thorough)
	}
	return r.location
}

func (r *Reader) temporary() (dir string, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.temporaryDir == "" {
		r.temporaryDir, err = os.MkdirTemp("", "egg-checkpoint-")
	}
	return r.temporaryDir, err
}

// cacheRoot falls back on a temporary folder, and then on "", which keeps the cache in memory.
func (r *Reader) cacheRoot() (root string, lasts bool) {
	if root = r.settings.CacheDir; root != "" && os.MkdirAll(root, disk.DirMode) == nil {
		return root, true
	}
	root, _ = r.temporary()
	return root, false
}

func (r *Reader) cacheFolder(identity ...string) string {
	if root, _ := r.cacheRoot(); root != "" {
		return cache.Folder(root, identity...)
	}
	return ""
}

// List implements query.Answerer.
func (r *Reader) List(ctx context.Context, request query.ListRequest) (*query.List, error) {
	return ask(ctx, r, func(a query.Answerer) (*query.List, error) { return a.List(ctx, request) })
}

// Show implements query.Answerer.
func (r *Reader) Show(ctx context.Context, reference checkpoint.Reference) (*query.Shown, error) {
	return ask(ctx, r, func(a query.Answerer) (*query.Shown, error) { return a.Show(ctx, reference) })
}

// Spend implements query.Answerer.
func (r *Reader) Spend(ctx context.Context, request query.SpendRequest) (*query.Spending, error) {
	return ask(ctx, r, func(a query.Answerer) (*query.Spending, error) { return a.Spend(ctx, request) })
}

// failure is a route that gave no answer.
type failure struct {
	route route
	err   error
	// unreachable says that even the store's state is unknown, so the cache is the best there is.
	unreachable bool
}

func (f failure) String() string {
	switch {
	case f.route.kind == viaGateway && errors.Is(f.err, source.ErrTooManyRequests):
		return f.err.Error()
	case f.route.kind == viaGateway:
		return fmt.Sprintf("%s failed: %v", f.route.label, f.err)
	case f.route.broken != nil || errors.Is(f.err, errNoBranch):
		return f.err.Error()
	}
	return fmt.Sprintf("cannot read %s: %v", f.route.label, f.err)
}

var (
	errOffline  = errors.New("--offline is set")
	errNoBranch = errors.New("has no branch")
)

func ask[T query.Answer](ctx context.Context, r *Reader, question func(query.Answerer) (T, error)) (answer T, err error) {
	routes, err := r.routes(ctx)
	if err != nil {
		return answer, err
	}
	return askAlong(ctx, r, routes, question)
}

func askAlong[T query.Answer](ctx context.Context, r *Reader, routes []route, question func(query.Answerer) (T, error)) (answer T, err error) {
	var failures []failure
	for _, via := range routes {
		var unreachable bool
		answer, unreachable, err = askFresh(ctx, r, via, question)
		if errors.Is(err, source.ErrNoStore) {
			if via.isGuess && len(failures) > 0 {
				failures = append(failures, failure{route: via, err: via.lacksBranch()})
				continue
			}
			answer, err = question(query.NoStore{Name: via.store.Info().Store})
		}
		if err == nil {
			noteFailures(answer.About(), failures)
			return answer, nil
		}
		if isFinal(ctx, err) {
			return answer, withFailures(err, failures)
		}
		failures = append(failures, failure{via, err, unreachable})
	}
	return askCache(ctx, r, failures, question)
}

// isFinal reports whether another route would only say the same.
func isFinal(ctx context.Context, err error) bool {
	return ctx.Err() != nil || fault.IsUsage(err) || errors.Is(err, query.ErrNotFound) || errors.Is(err, query.ErrAmbiguous)
}

func askFresh[T query.Answer](ctx context.Context, r *Reader, via route, question func(query.Answerer) (T, error)) (answer T, unreachable bool, err error) {
	if via.broken != nil {
		return answer, false, via.broken
	}
	if via.gateway != nil {
		defer r.rememberProtocol(via.gateway)
		if _, recent := r.recentView(via); !recent && !via.fillsCache && !r.settings.Offline && r.isOurServer(ctx, via.gateway) {
			if answer, err = question(api.Client{Gateway: via.gateway}); !errors.Is(err, remote.ErrNotOurServer) {
				return answer, err != nil, err
			}
		}
	}
	err = via.store.Mend(func() error {
		early := answerEarly(r, via, question)
		view, err := r.view(ctx, via)
		var stands bool
		answer, stands = early(view)
		if unreachable = err != nil; !unreachable && !stands {
			answer, err = question(query.Engine{View: view})
		}
		return err
	})
	if writeErr := via.store.WriteError(); err == nil && writeErr != nil {
		answer.About().Warn(query.Note, "the cache cannot be written, so this work will be repeated: %v", writeErr)
	}
	return answer, unreachable, err
}

// answerEarly works from the cache while the remote is being asked, since its tip has seldom moved.
// The function that it returns gives the answer if that stands for the view that was then confirmed.
func answerEarly[T query.Answer](r *Reader, via route, question func(query.Answerer) (T, error)) func(*cache.View) (T, bool) {
	var answer T
	var last *cache.View
	var found bool
	var err error
	var working sync.WaitGroup
	if via.kind == viaGit && !r.settings.Offline && r.settings.MaxAge == 0 {
		working.Go(func() {
			if last, found = via.store.Last(); found {
				answer, err = question(query.Engine{View: last.CachedOnly()})
			}
		})
	}
	return func(confirmed *cache.View) (T, bool) {
		working.Wait()
		return answer, found && err == nil && confirmed != nil && last.SameState(confirmed)
	}
}

func (r *Reader) isOffline(via route) bool { return r.settings.Offline && !via.store.Info().Local }

// view returns a state of the store that is as fresh as the user asked for.
func (r *Reader) view(ctx context.Context, via route) (*cache.View, error) {
	if view, recent := r.recentView(via); recent {
		return view, nil
	}
	if r.isOffline(via) {
		return nil, errOffline
	}
	return via.store.Refresh(ctx)
}

func (r *Reader) recentView(via route) (*cache.View, bool) {
	if r.settings.MaxAge == 0 {
		return nil, false
	}
	view, found := via.store.Last()
	if !found {
		return nil, false
	}
	if age := time.Since(view.CheckedAt); age < 0 || age > r.settings.MaxAge {
		return nil, false
	}
	if r.isOffline(via) {
		view = view.Offline()
	}
	return view, true
}

// askCache answers from the most recently seen of the stores that could not be reached.
func askCache[T query.Answer](ctx context.Context, r *Reader, failures []failure, question func(query.Answerer) (T, error)) (answer T, err error) {
	var newest *cache.Store
	var checkedAt time.Time
	for _, f := range failures {
		if !f.unreachable || f.route.store.Info().Local || errors.Is(f.err, checkpoint.ErrNewerFormat) {
			continue
		}
		if view, found := f.route.store.Last(); found && view.CheckedAt.After(checkedAt) {
			newest, checkedAt = f.route.store, view.CheckedAt
		}
	}
	if newest == nil {
		return answer, allFailed(failures)
	}
	err = newest.Mend(func() error {
		view, found := newest.Last()
		if !found {
			return allFailed(failures)
		}
		answer, err = question(query.Engine{View: view.Offline()})
		return err
	})
	cause := describe(failures)
	if r.settings.Offline {
		cause = errOffline.Error()
	}
	stale := query.StaleWarning(checkedAt, time.Now(), cause)
	switch {
	case err == nil:
		answer.About().Warnings = append(answer.About().Warnings, stale)
	case ctx.Err() == nil && !fault.IsUsage(err):
		err = fmt.Errorf("%w; %s", err, stale.Message)
	}
	return answer, err
}

func describe(failures []failure) string {
	causes := make([]string, len(failures))
	for i, f := range failures {
		causes[i] = f.String()
	}
	return strings.Join(causes, "; and ")
}

func allFailed(failures []failure) error {
	if errors.Is(failures[0].err, errOffline) {
		return fault.WithNext(fmt.Errorf("%w, and nothing is cached of %s", errOffline, failures[0].route.store.Info().Store),
			"Run `egg-checkpoint sync` while online, or leave --offline out.")
	}
	err := errors.New(describe(failures))
	for _, f := range failures {
		if next := fault.Next(f.err); next != "" {
			return fault.WithNext(err, "%s", next)
		}
	}
	return fault.WithNext(err, "Run `egg-checkpoint doctor` to see each step.")
}

func noteFailures(meta *query.Meta, failures []failure) {
	for _, f := range failures {
		if !errors.Is(f.err, errOffline) {
			meta.Warn(query.Note, "%s; answered from %s instead", f, meta.Store)
		}
	}
}

func withFailures(err error, failures []failure) error {
	if len(failures) == 0 || fault.IsUsage(err) {
		return err
	}
	return fmt.Errorf("%w (before that, %s)", err, describe(failures))
}
