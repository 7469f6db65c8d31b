package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/fault"
)

// The routes of a gateway. A single checkpoint is under ListRoute.
const (
	HealthRoute = "/api/v1/health"
	ListRoute   = "/api/v1/checkpoints"
	CostRoute   = ListRoute + "/cost"
)

const (
	// everything is a limit that no store reaches. To egg's gateway, 0 means nothing.
	everything = "1000000000"
	// storeNotFound is what egg's gateway says, with success, when it could not read the store.
	storeNotFound = "No checkpoints found"
	secondLook    = 250 * time.Millisecond
)

// Index returns every summary, newest first, as JSON that checkpoint.ParseIndex reads.
func (c *Client) Index(ctx context.Context) ([]byte, error) {
	list := request{path: ListRoute, parameters: url.Values{"limit": {everything}}, maxReply: checkpoint.MaxIndexSize}
	answer, err := c.send(ctx, list)
	if err == nil && answer.Message == storeNotFound {
		if err = pause(ctx, secondLook); err == nil {
			answer, err = c.send(ctx, list)
		}
	}
	switch {
	case hasStatus(err, http.StatusNotFound):
		return nil, fault.WithNext(fmt.Errorf("it has no checkpoint routes (%w)", err), "Run `egg-checkpoint serve` beside it, and point GATEWAY_URL there.")
	case err != nil:
		return nil, err
	case answer.Message == storeNotFound:
		return nil, fault.WithNext(errors.New("it could not find or reach the store"), "Name the store with --checkpoint-repo, or check the gateway's repositories.yaml.")
	}
	return answer.Data, nil
}

// Checkpoint returns the JSON of a checkpoint that the gateway has listed.
func (c *Client) Checkpoint(ctx context.Context, id string) ([]byte, error) {
	single := request{path: ListRoute + "/" + url.PathEscape(id), maxReply: checkpoint.MaxCheckpointSize}
	answer, err := c.send(ctx, single)
	if hasStatus(err, http.StatusNotFound) {
		// Under concurrent requests, egg's gateway misses data that exists.
		if err = pause(ctx, secondLook); err == nil {
			answer, err = c.send(ctx, single)
		}
	}
	if hasStatus(err, http.StatusNotFound) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	var data struct {
		Checkpoint json.RawMessage `json:"checkpoint"`
	}
	if err := checkpoint.Decode(answer.Data, &data); err != nil || len(data.Checkpoint) == 0 {
		return nil, fmt.Errorf("%w (it holds no checkpoint)", ErrUnreadable)
	}
	return data.Checkpoint, nil
}
