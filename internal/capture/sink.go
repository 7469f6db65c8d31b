package capture

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/remote"
)

// sink takes checkpoints: a store, or the server in front of one.
type sink struct {
	add    func(ctx context.Context, additions []store.Addition) (added []string, err error)
	answer ask.Answerer
}

func sinkOf(s store.Store) sink {
	add := func(ctx context.Context, additions []store.Addition) ([]string, error) {
		return store.Add(ctx, s, additions)
	}
	return sink{add, ask.FromStore(s)}
}

// send tries the gateway first, and git after it only where the user named the repository too.
func (r *Recorder) send(ctx context.Context, d config.Destination, use func(sink) error) error {
	var gatewayErr error
	if d.UsesGateway() {
		if gatewayErr = r.sendToGateway(d, use); gatewayErr == nil || d.CheckpointRepo == "" || gitobjects.Restricted(ctx, r.Git, d.Checkout) {
			return gatewayErr
		}
	}
	opened, err := r.Writable(ctx, d.GitPlace(r.Settings))
	if err == nil {
		err = use(sinkOf(opened))
	}
	if err != nil && gatewayErr != nil {
		return fmt.Errorf("%w; and git failed too: %w", gatewayErr, err)
	}
	return err
}

func (r *Recorder) sendToGateway(d config.Destination, use func(sink) error) error {
	if !r.Settings.HasGateway() || config.WithoutSecrets(r.Settings.GatewayURL) != d.Gateway {
		return fault.WithNext(errors.New("there is no token for that gateway here"),
			"Run `egg-checkpoint capture flush` with GATEWAY_URL=%s and EGG_SESSION_TOKEN set.", d.Gateway)
	}
	client, err := r.Connect(d.GatewayPlace(r.Settings.GatewayURL))
	if err == nil {
		server := serverSink{api.Client{Gateway: client}}
		err = use(sink{server.add, server.client.Answer})
	}
	if errors.Is(err, remote.ErrNotOurServer) {
		return fault.WithNext(fmt.Errorf("the gateway takes no checkpoints: %w", err),
			"Run `egg-checkpoint serve` at that address, or capture again with --store.")
	}
	return err
}

type serverSink struct{ client api.Client }

// batchBytes is large enough that most deliveries are one commit.
const batchBytes = api.MaxDelivery / 4

func (g serverSink) add(ctx context.Context, additions []store.Addition) (added []string, err error) {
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
