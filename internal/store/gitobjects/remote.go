package gitobjects

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/gitinfo"
)

// Remote reads a repository elsewhere: through a private mirror, or, where git is
// a sandbox's wrapper that cannot make one, through the checkout.
type Remote struct {
	Git gitinfo.Git
	URL string
	// Checkout, if set, lends its git settings, such as credentials.
	Checkout string
	// IsOrigin says that URL is what git resolved the checkout's origin to.
	IsOrigin bool
	// PublicStore names the repository in which the user allows a store to be started though anyone can read it.
	PublicStore string
	// Credentials, if set, is asked for extra settings at each use of the network.
	Credentials func() ([]gitinfo.Setting, error)
	// Dir is the mirror's folder. SpareDir, if set, names one to use when that cannot be written.
	Dir      string
	SpareDir func() (string, error)

	mutex   sync.Mutex
	backend backend
	lending sync.Once
	lent    []gitinfo.Setting
}

type backend interface {
	Tree(ctx context.Context, tip string) (Tree, error)
	Read(ctx context.Context, request Request, receive func(Content) error) error
	Prune(ctx context.Context) error
}

// MirroredIn returns the same repository, read through a mirror in another folder.
func (r *Remote) MirroredIn(dir string) *Remote {
	return &Remote{
		Git: r.Git, URL: r.URL, Checkout: r.Checkout, IsOrigin: r.IsOrigin, PublicStore: r.PublicStore, Credentials: r.Credentials, Dir: dir,
	}
}

// address is the remote's name in the checkout. A sandbox's gateway knows origin only by that name.
func (r *Remote) address() string {
	if r.IsOrigin {
		return "origin"
	}
	return r.URL
}

func (r *Remote) credentials() ([]gitinfo.Setting, error) {
	if r.Credentials == nil {
		return nil, nil
	}
	return r.Credentials()
}

// Tree implements Objects.
func (r *Remote) Tree(ctx context.Context, tip string) (Tree, error) {
	return r.chooseBackend(ctx).Tree(ctx, tip)
}

// Read implements Objects.
func (r *Remote) Read(ctx context.Context, request Request, receive func(Content) error) error {
	return r.chooseBackend(ctx).Read(ctx, request, receive)
}

// Prune implements Objects.
func (r *Remote) Prune(ctx context.Context) error { return r.chooseBackend(ctx).Prune(ctx) }

// Restricted reports whether git is a sandbox's wrapper, which refuses `git config` where real git never does.
func Restricted(ctx context.Context, git gitinfo.Git, checkout string) bool {
	if checkout == "" {
		return false
	}
	_, err := git.Output(ctx, gitinfo.Call{Dir: checkout, Args: []string{"config", "--list", "--name-only"}})
	failure, refused := errors.AsType[*gitinfo.Error](err)
	return refused && failure.ExitCode == 1
}

func (r *Remote) chooseBackend(ctx context.Context) backend {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.backend != nil {
		return r.backend
	}
	// Only real git can have made a mirror, so where there is one, git need not be tested.
	if _, err := os.Stat(filepath.Join(r.Dir, "HEAD")); err != nil && Restricted(ctx, r.Git, r.Checkout) {
		r.backend = &sandbox{remote: r}
	} else {
		r.backend = &mirror{remote: r, dir: r.Dir}
	}
	return r.backend
}

// transport returns the settings with which git, run as inRepository says, reaches the remote under the name remoteName,
// just as the checkout would. None is written to disk, as any may hold a token.
func (r *Remote) transport(ctx context.Context, inRepository gitinfo.Call) ([]gitinfo.Setting, error) {
	url := r.URL
	if r.IsOrigin && gitinfo.IsLocalPath(url) && !filepath.IsAbs(url) && !strings.HasPrefix(url, "~") {
		url = filepath.Join(r.Checkout, url)
	}
	settings := []gitinfo.Setting{{Key: "remote." + remoteName + ".url", Value: url}}
	if gitinfo.IsLocalPath(url) {
		// For a repository on this machine, we start the server ourselves, so it can be made to filter.
		const uploadPack = "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"
		settings = append(settings, gitinfo.Setting{Key: "remote." + remoteName + ".uploadpack", Value: uploadPack})
	}
	if r.IsOrigin {
		// Git has applied insteadOf already. The longest match wins, so this stops a second rewrite.
		settings = append(settings, gitinfo.Setting{Key: "url." + url + ".insteadOf", Value: url})
	}
	if r.Checkout != "" {
		r.lending.Do(func() {
			inherited := r.settingsLike(ctx, inRepository, transportKeys)
			inCheckout := r.settingsLike(ctx, gitinfo.Call{Dir: r.Checkout}, transportKeys)
			r.lent = slices.DeleteFunc(inCheckout, func(setting gitinfo.Setting) bool { return slices.Contains(inherited, setting) })
		})
	}
	credentials, err := r.credentials()
	return slices.Concat(settings, r.lent, credentials), err
}

// remoteName is the remote that transport defines.
const remoteName = "egg-checkpoint-store"

const transportKeys = `^(http|credential|url|protocol|ssh)\.|^core\.(sshcommand|askpass|gitproxy)$`

// settingsLike returns the settings whose keys match a pattern, as git sees them where call runs.
func (r *Remote) settingsLike(ctx context.Context, call gitinfo.Call, keys string) []gitinfo.Setting {
	call.Args = []string{"config", "-z", "--get-regexp", keys}
	// Git exits with 1 when nothing matches.
	listing, _ := r.Git.Output(ctx, call)
	var settings []gitinfo.Setting
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		if key, value, hasValue := strings.Cut(entry, "\n"); hasValue {
			settings = append(settings, gitinfo.Setting{Key: key, Value: value})
		} else if key != "" {
			settings = append(settings, gitinfo.Setting{Key: key, Value: "true"})
		}
	}
	return settings
}
