package config

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"

	"egg-checkpoint/internal/githost"
)

// Choice records how the user had named the store when a checkpoint was spooled. It holds no token.
// It is kept because the process that delivers the checkpoint later may have other settings.
type Choice struct {
	Folder           string `json:"folder"`
	Store            string `json:"store"`
	CheckpointRepo   string `json:"checkpoint_repo"`
	Gateway          string `json:"gateway"`
	RepositoriesFile string `json:"repositories_file"`
	PipelineRepo     string `json:"pipeline_repo"`
	// IsDefault says that Store or CheckpointRepo gives way to the repository's own entry in RepositoriesFile.
	IsDefault bool `json:"is_default,omitzero"`
}

// WithoutSecrets removes the credentials from an http or https URL, or the password from a database's, so that it can be kept on disk.
// It leaves an ssh address alone, whose user is needed and is no secret.
func WithoutSecrets(url string) string {
	if IsDatabase(url) {
		return withoutPassword(url)
	}
	if strings.HasPrefix(strings.ToLower(url), "http") {
		return gitinfo.Redact(url)
	}
	return url
}

// ChooseStore records the current settings as a Choice for a folder. It runs no git, so that a hook can call it.
func ChooseStore(s *Settings, folder string) (Choice, error) {
	c := Choice{Folder: folder, Store: WithoutSecrets(s.Store), CheckpointRepo: s.CheckpointRepo, PipelineRepo: sandboxRepo()}
	c.IsDefault = s.StoreIsDefault
	if s.StoreIsFlag && LooksLikeRepo(s.Store) {
		return c, fault.Usagef("--store %[1]s would make a folder here: for the repository use --checkpoint-repo %[1]s, "+
			"and for a folder write ./%[1]s", s.Store)
	}
	if IsDatabase(s.Store) && databasePlace(s.Store).Err != nil {
		return c, errDatabaseURL
	}
	if s.HasGateway() {
		c.Gateway = WithoutSecrets(s.GatewayURL)
	}
	var err error
	if file := RepositoriesFile(); file != "" {
		c.RepositoriesFile, err = filepath.Abs(file)
	}
	if c.Store != "" && IsPath(c.Store) && err == nil {
		c.Store, err = filepath.Abs(c.Store)
	}
	return c, err
}

// Destination is where checkpoints go: to Store, else through Gateway, else to CheckpointRepo.
type Destination struct {
	Store          string `json:"store"`
	Gateway        string `json:"gateway"`
	CheckpointRepo string `json:"checkpoint_repo"`
	SourceRepo     string `json:"source_repo"`
	// Checkout is the folder that git runs in, for its settings, as long as it exists.
	Checkout string `json:"checkout"`

	// claim is nil unless the checkout has a private store, or is to get one.
	claim *claim
}

// claim is what it takes to record a checkout as the owner of its private stores.
type claim struct {
	location        *Location
	git             gitinfo.Git
	dataDir, target string
}

// Claim ties the checkout to its private stores, so that it finds them after a move or a rename. Call it before each capture.
func (d Destination) Claim() error {
	if d.claim == nil {
		return nil
	}
	return d.claim.location.recordOwner(context.Background(), d.claim.git, d.claim.dataDir, d.claim.target)
}

// Identity returns a key that is the same for destinations that mean one store.
func (d Destination) Identity() string {
	switch {
	case d.Store != "":
		return d.Store
	case d.Gateway != "":
		return strings.Join([]string{d.Gateway, d.CheckpointRepo, cmp.Or(d.SourceRepo, d.Checkout)}, "\x00")
	}
	return githost.URL(d.CheckpointRepo)
}

func (d Destination) String() string {
	if d.UsesGateway() {
		return d.GatewayPlace(d.Gateway).Name + ", through " + d.Gateway
	}
	return cmp.Or(gitinfo.Redact(d.Store), d.CheckpointRepo, "an unknown store")
}

// UsesGateway reports whether the gateway is tried first.
func (d Destination) UsesGateway() bool { return d.Store == "" && d.Gateway != "" }

// IsLocal reports whether the store is on this machine.
func (d Destination) IsLocal() bool { return d.Store != "" && IsPath(d.Store) }

// GatewayPlace returns the Place of the gateway at url. Callers take url from the settings, since d.Gateway has no credentials.
func (d Destination) GatewayPlace(url string) Place {
	return gateway(url, d.CheckpointRepo, d.SourceRepo, d.Checkout)
}

// GitPlace returns the Place of the store itself, without a gateway.
// If the settings name the same URL, theirs is used, because it still has its credentials.
func (d Destination) GitPlace(s *Settings) Place {
	address := cmp.Or(d.Store, githost.URL(d.CheckpointRepo))
	if WithoutSecrets(s.Store) == address {
		address = s.Store
	} else if IsDatabase(address) {
		address = withListedPassword(address)
	}
	if !exists(d.Checkout) {
		return PlaceNamed(address, "")
	}
	return PlaceNamed(address, d.Checkout)
}

// Destination works out where checkpoints go: the store that a flag or a variable names, the one in repositories.yaml,
// the one in the settings file, the gateway's, or a private one.
// It never picks origin: a transcript is private, and nobody has named origin as its place.
func (c Choice) Destination(ctx context.Context, git gitinfo.Git, dataDir string) (Destination, error) {
	l := forWriting(ctx, git, c.Folder, c.PipelineRepo)
	l.store, l.CheckpointRepo = c.Store, c.CheckpointRepo
	d := Destination{Gateway: c.Gateway, SourceRepo: l.SourceRepo, Checkout: l.Checkout.Dir}
	if c.Store == "" && c.CheckpointRepo == "" || c.IsDefault && c.RepositoriesFile != "" {
		if !exists(c.Folder) && d.SourceRepo == "" {
			return d, fmt.Errorf("the checkout %s is gone, and only it can tell which store was meant", c.Folder)
		}
		if l.Err == nil {
			l.readRepositories(c.RepositoriesFile)
		}
		if l.Err != nil {
			return d, l.Err
		}
	}
	d.Store, d.CheckpointRepo = l.store, l.CheckpointRepo
	if d.Gateway == "" && l.Database.Address != "" {
		d.Store = WithoutSecrets(l.Database.Address)
	}
	l.findPrivateStores(ctx, git, dataDir)
	if d.Store == "" && d.Gateway == "" && d.CheckpointRepo == "" {
		d.Store = l.storeToCaptureTo(dataDir).dir
		d.claim = &claim{l, git, dataDir, d.Store}
	} else if len(l.private) > 0 {
		d.claim = &claim{l, git, dataDir, ""}
	}
	return d, nil
}

// forWriting finds the checkout and the source repository of a folder.
// It sets Err if git could not read the checkout, because a guess might pick the wrong store.
func forWriting(ctx context.Context, git gitinfo.Git, folder, pipelineRepo string) *Location {
	l := &Location{Folder: folder}
	l.Checkout, l.CheckoutErr = git.Open(ctx, folder)
	l.nameSource(ctx, git, pipelineRepo, true)
	if l.SourceRepo == "" && !HasNoRemote(l.CheckoutErr) {
		l.Err = l.CheckoutErr
	}
	return l
}

// RepoOf is the owner/name of the checkout at a folder, or "".
func RepoOf(ctx context.Context, git gitinfo.Git, folder string) string {
	return forWriting(ctx, git, folder, "").SourceRepo
}
