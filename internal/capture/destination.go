package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/fault"
	"egg-checkpoint/internal/locate"
	"egg-checkpoint/internal/mirror"
	"egg-checkpoint/internal/publish"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/settings"
	"egg-checkpoint/remote"
)

// Choice is what the user had named when a checkpoint was noted. Whoever flushes it later
// may have other settings, which must not send it somewhere else. It holds no token.
type Choice struct {
	Folder           string `json:"folder"`
	Store            string `json:"store"`
	CheckpointRepo   string `json:"checkpoint_repo"`
	Gateway          string `json:"gateway"`
	RepositoriesFile string `json:"repositories_file"`
	PipelineRepo     string `json:"pipeline_repo"`
}

// WithoutSecrets makes a URL fit to keep on disk. It leaves ssh addresses alone, whose user is needed and is no secret.
func WithoutSecrets(url string) string {
	if strings.HasPrefix(strings.ToLower(url), "http") {
		return gitinfo.Redact(url)
	}
	return url
}

// choose runs no git, so that a hook can call it.
func choose(s *settings.Settings, folder string) (Choice, error) {
	c := Choice{Folder: folder, Store: WithoutSecrets(s.Store), CheckpointRepo: s.CheckpointRepo, PipelineRepo: locate.PipelineRepo()}
	if s.HasGateway() {
		c.Gateway = WithoutSecrets(s.GatewayURL)
	}
	var err error
	if file := locate.RepositoriesFile(); file != "" {
		c.RepositoriesFile, err = filepath.Abs(file)
	}
	if c.Store != "" && gitinfo.IsLocalPath(c.Store) && err == nil {
		c.Store, err = filepath.Abs(c.Store)
	}
	return c, err
}

// Destination is where checkpoints go: to Store, else through Gateway, else to CheckpointRepo.
type Destination struct {
	Version        int    `json:"version"`
	Store          string `json:"store"`
	Gateway        string `json:"gateway"`
	CheckpointRepo string `json:"checkpoint_repo"`
	SourceRepo     string `json:"source_repo"`
	// Checkout lends its git settings while it exists.
	Checkout string `json:"checkout"`
}

func (d Destination) identity() string {
	switch {
	case d.Store != "":
		return d.Store
	case d.Gateway != "":
		return strings.Join([]string{d.Gateway, d.CheckpointRepo, cmp.Or(d.SourceRepo, d.Checkout)}, "\x00")
	}
	return locate.GitHubURL(d.CheckpointRepo)
}

func (d Destination) String() string {
	if d.Store == "" && d.Gateway != "" {
		return cmp.Or(d.CheckpointRepo, "the store of "+cmp.Or(d.SourceRepo, d.Checkout)) + ", through " + d.Gateway
	}
	return cmp.Or(gitinfo.Redact(d.Store), d.CheckpointRepo, "an unknown store")
}

// resolve never picks origin: a transcript is private, and nobody has named origin as its place.
func (r *Recorder) resolve(ctx context.Context, c Choice) (Destination, error) {
	location := locate.ForWriting(ctx, r.Git, c.Folder, c.PipelineRepo)
	d := Destination{Store: c.Store, Gateway: c.Gateway, CheckpointRepo: c.CheckpointRepo, SourceRepo: location.SourceRepo, Checkout: location.Checkout.Dir}
	if d.Store != "" {
		return d, nil
	}
	if _, err := os.Stat(c.Folder); err != nil && d.SourceRepo == "" && d.CheckpointRepo == "" {
		return d, fmt.Errorf("the checkout %s is gone, and only it can tell which store was meant", c.Folder)
	}
	if location.Err == nil && d.CheckpointRepo == "" {
		location.ReadRepositories(c.RepositoriesFile)
		d.CheckpointRepo = location.CheckpointRepo
	}
	if d.Gateway == "" && d.CheckpointRepo == "" {
		d.Store, _ = location.LocalStore(r.Settings.DataDir)
	} else if c.CheckpointRepo != "" {
		return d, nil
	}
	return d, location.Err
}

// sink takes checkpoints: a store, or the server in front of one.
type sink interface {
	Append(ctx context.Context, additions []publish.Addition) (added []string, err error)
	Listed(ctx context.Context) (map[string]bool, error)
}

// send tries the gateway first, and git after it only where the user named the repository too.
func (r *Recorder) send(ctx context.Context, d Destination, use func(sink) error) error {
	var gatewayErr error
	if d.Store == "" && d.Gateway != "" {
		if gatewayErr = r.sendToGateway(d, use); gatewayErr == nil || d.CheckpointRepo == "" || mirror.Restricted(ctx, r.Git, d.Checkout) {
			return gatewayErr
		}
	}
	address := cmp.Or(d.Store, locate.GitHubURL(d.CheckpointRepo))
	if WithoutSecrets(r.Settings.Store) == address {
		address = r.Settings.Store
	}
	if _, err := os.Stat(d.Checkout); err != nil {
		d.Checkout = ""
	}
	store, err := r.OpenStore(ctx, address, d.Checkout)
	if err == nil {
		err = use(store)
	}
	if err != nil && gatewayErr != nil {
		return fmt.Errorf("%w; and git failed too: %w", gatewayErr, err)
	}
	return err
}

func (r *Recorder) sendToGateway(d Destination, use func(sink) error) error {
	if !r.Settings.HasGateway() || WithoutSecrets(r.Settings.GatewayURL) != d.Gateway {
		return fault.WithNext(errors.New("there is no token for that gateway here"), "Run `egg-checkpoint capture flush` with GATEWAY_URL=%s and EGG_SESSION_TOKEN set.", d.Gateway)
	}
	client, err := r.Connect(d.CheckpointRepo, d.SourceRepo, d.Checkout)
	if err == nil {
		err = use(gatewaySink{api.Client{Gateway: client}})
	}
	if errors.Is(err, remote.ErrNotOurServer) {
		return fault.WithNext(fmt.Errorf("the gateway takes no checkpoints: %w", err), "Run `egg-checkpoint serve` at that address, or capture again with --store.")
	}
	return err
}

type gatewaySink struct{ client api.Client }

func (g gatewaySink) Listed(ctx context.Context) (map[string]bool, error) {
	list, err := g.client.List(ctx, query.ListRequest{})
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, row := range list.Rows {
		listed[row.ID] = true
	}
	return listed, nil
}

// batchBytes is large enough that most deliveries are one commit.
const batchBytes = api.MaxDelivery / 4

func (g gatewaySink) Append(ctx context.Context, additions []publish.Addition) (added []string, err error) {
	var batch api.Delivery
	var ids []string
	size := 0
	for i, addition := range additions {
		content, err := addition.Content()
		if err != nil {
			return added, err
		}
		batch.Checkpoints, ids, size = append(batch.Checkpoints, content), append(ids, addition.Summary.ID), size+len(content)
		if i < len(additions)-1 && size < batchBytes && len(ids) < api.MaxDeliveryCount {
			continue
		}
		receipt, err := g.client.Deliver(ctx, batch)
		if err != nil {
			return added, err
		}
		// Our copy goes after this, so a vague yes is not enough.
		if slices.ContainsFunc(ids, func(id string) bool {
			return !slices.Contains(receipt.Added, id) && !slices.Contains(receipt.AlreadyStored, id)
		}) {
			return added, errors.New("the server did not confirm every checkpoint")
		}
		added, batch, ids, size = append(added, receipt.Added...), api.Delivery{}, nil, 0
	}
	return added, nil
}
