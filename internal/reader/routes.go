package reader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/demo"
	"egg-checkpoint/internal/fault"
	"egg-checkpoint/internal/locate"
	"egg-checkpoint/internal/mirror"
	"egg-checkpoint/internal/source"
	"egg-checkpoint/remote"
)

// Kinds of route, as doctor names them.
const (
	viaGateway = "gateway"
	viaGit     = "git"
	viaLocal   = "local_store"
	viaFolder  = "folder"
	viaDemo    = "demo"
)

// route is one way to the store.
type route struct {
	kind string
	// label is the subject of a sentence about its failure.
	label string
	store *cache.Store
	// broken is why it cannot even be tried.
	broken error
	// isGuess marks origin's own branch: its absence says nothing about a store that a gateway might know.
	isGuess bool
	gateway *remote.Client
	// fillsCache asks even our own server for single checkpoints, rather than for the answer.
	fillsCache bool
}

// routes lists the ways to the store, in the order to try them.
func (r *Reader) routes(ctx context.Context) ([]route, error) {
	if r.settings.Demo {
		files, err := demo.Files()
		return []route{{kind: viaDemo, label: "the demo store", store: cache.New(source.Folder{Name: "the demo store", Files: files}, "")}}, err
	}
	if r.settings.Store != "" {
		named, err := r.namedRoute(r.settings.Store)
		return []route{named}, err
	}
	location := r.locate(ctx, false)
	if location.Err != nil {
		return nil, location.Err
	}
	var routes []route
	if r.settings.HasGateway() {
		routes = append(routes, r.gatewayRoute(location))
	}
	routes = append(routes, r.gitRoute(location))
	if dir, exists := location.LocalStore(r.settings.DataDir); exists {
		captured := r.localRoute(dir, dir)
		captured.kind = viaLocal
		routes = append(routes, captured)
	}
	return routes, nil
}

func (r *Reader) cached(from source.Source, folder string) *cache.Store {
	store := cache.New(from, folder)
	store.Progress = r.Progress
	return store
}

// Connect returns a client of the gateway in the settings, about one store.
func (r *Reader) Connect(checkpointRepo, sourceRepo, checkout string) (*remote.Client, error) {
	return remote.New(remote.Config{
		URL: r.settings.GatewayURL, Token: r.settings.GatewayToken, Timeout: r.settings.Timeout, UserAgent: r.UserAgent, Trace: r.Git.Trace,
		CheckpointRepo: checkpointRepo, SourceRepo: sourceRepo, RepoPath: checkout,
	})
}

func (r *Reader) gatewayRoute(location *locate.Location) route {
	address := strings.TrimRight(gitinfo.Redact(r.settings.GatewayURL), "/")
	result := route{kind: viaGateway, label: "the gateway at " + address}
	if result.gateway, result.broken = r.Connect(location.CheckpointRepo, location.SourceRepo, location.Checkout.Dir); result.broken != nil {
		result.label = "the gateway"
		return result
	}
	name := location.CheckpointRepo
	switch {
	case name != "":
	case location.SourceRepo != "":
		name = "the store of " + location.SourceRepo
	default:
		name = strings.TrimSuffix("the store of "+location.Checkout.Dir, " of ")
	}
	from := &source.Gateway{Name: name, Client: result.gateway, Budget: r.settings.GatewayLimit}
	result.store = r.cached(from, r.cacheFolder(viaGateway, address, strings.ToLower(name)))
	return result
}

func (r *Reader) gitRoute(location *locate.Location) route {
	name, url, isOrigin, err := location.GitRemote()
	if err != nil {
		return route{kind: viaGit, label: "git", broken: err}
	}
	result := r.remoteRoute(name, &mirror.Remote{URL: url, Checkout: location.Checkout.Dir, IsOrigin: isOrigin})
	result.isGuess = isOrigin
	return result
}

func (r *Reader) remoteRoute(name string, objects *mirror.Remote) route {
	identity := gitinfo.Redact(objects.URL)
	if gitinfo.IsLocalPath(identity) && !filepath.IsAbs(identity) {
		identity = filepath.Join(objects.Checkout, identity)
	}
	folder := r.cacheFolder(viaGit, identity)
	objects.Git, objects.Dir = r.Git, cache.MirrorFolder(folder)
	objects.SpareDir = func() (string, error) {
		spare, err := r.temporary()
		return cache.MirrorFolder(spare), err
	}
	result := route{kind: viaGit, label: name, store: r.cached(source.Git{Name: name, Objects: objects}, folder)}
	if folder == "" {
		result.broken = errNoWritableFolder
	}
	return result
}

var errNoWritableFolder = fault.WithNext(errors.New("there is no folder that can be written, not even a temporary one"), "Set EGG_CHECKPOINT_CACHE_DIR.")

// surroundingCheckout is where git runs even for a named URL, since a sandbox's git works nowhere else.
func (r *Reader) surroundingCheckout() string {
	dir, _ := locate.CheckoutFolder(r.settings)
	if top, found := gitinfo.TopFolder(dir); found {
		return top
	}
	return ""
}

func storeFolder(store string) (dir string, err error) {
	const next = "Give --store a folder with index.json, a git repository or a git URL."
	switch info, err := os.Stat(store); {
	case errors.Is(err, fs.ErrNotExist):
		return "", fault.WithNext(fmt.Errorf("the store %s does not exist", store), next)
	case err != nil:
		return "", fault.WithNext(fmt.Errorf("cannot open the store: %w", err), next)
	case !info.IsDir():
		return "", fault.WithNext(fmt.Errorf("the store %s is a file", store), next)
	}
	return filepath.Abs(store)
}

// namedRoute opens what --store names: a git URL, a folder of files, or a repository on this machine.
func (r *Reader) namedRoute(store string) (route, error) {
	if _, err := os.Stat(store); err != nil && !gitinfo.IsLocalPath(store) {
		return r.remoteRoute(gitinfo.Redact(store), &mirror.Remote{URL: store, Checkout: r.surroundingCheckout()}), nil
	}
	dir, err := storeFolder(store)
	if err != nil {
		return route{}, err
	}
	if locate.IsRepositoryStore(dir) {
		return r.localRoute(store, dir), nil
	}
	return route{kind: viaFolder, label: store, store: r.cached(source.Folder{Name: store, Files: os.DirFS(dir)}, r.cacheFolder(viaFolder, dir))}, nil
}

func (r *Reader) localRoute(name, dir string) route {
	from := source.Git{Name: name, Local: true, Objects: mirror.Local{Git: r.Git, Dir: dir}}
	return route{kind: viaGit, label: name, store: r.cached(from, r.cacheFolder("repository", dir))}
}

func (t route) lacksBranch() error {
	return fmt.Errorf("%s %w %s, so only the gateway could tell where the store is", t.label, errNoBranch, checkpoint.Branch)
}
