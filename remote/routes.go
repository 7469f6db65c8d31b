package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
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

// ErrNotOurServer is the outcome of asking egg's gateway what only `egg-checkpoint serve` understands.
var ErrNotOurServer = errors.New("it is egg's gateway, not `egg-checkpoint serve`")

// Probe asks the health route once, briefly, so that Protocol can tell.
func (c *Client) Probe(ctx context.Context) {
	// Only the reply's header matters, and the real request will meet any failure again.
	_, _ = c.once(ctx, request{path: HealthRoute, maxReply: 1 << 20}, min(c.config.Timeout, 5*time.Second))
}

// Protocol is the ProtocolHeader of the last reply: 0 for egg's gateway.
func (c *Client) Protocol() (protocol int, heard bool) {
	server := c.server.Load()
	if server == nil {
		return 0, false
	}
	return server.protocol, true
}

// Capabilities returns the words of the CapabilitiesHeader in the reply that Protocol describes.
// It returns nil if that reply had none, or if nothing has been heard yet.
func (c *Client) Capabilities() []string {
	server := c.server.Load()
	if server == nil {
		return nil
	}
	return slices.Clone(server.capabilities)
}

// Ask returns the data of a route of `egg-checkpoint serve`. It refuses the reply of
// egg's gateway, which ignores the parameters that it does not know.
func (c *Client) Ask(ctx context.Context, route string, parameters url.Values) ([]byte, error) {
	return c.ofOurServer(c.send(ctx, request{path: route, parameters: parameters, maxReply: checkpoint.MaxIndexSize}))
}

func (c *Client) ofOurServer(answer *reply, err error) ([]byte, error) {
	if protocol, heard := c.Protocol(); heard && protocol == 0 {
		return nil, ErrNotOurServer
	}
	if err != nil {
		return nil, err
	}
	return answer.Data, nil
}

// Deliver posts checkpoints to `egg-checkpoint serve`, and returns the reply's data. Repeating it is harmless.
func (c *Client) Deliver(ctx context.Context, body []byte) ([]byte, error) {
	// A transcript is private, so it is not sent to a gateway that could only refuse it.
	if _, heard := c.Protocol(); !heard {
		c.Probe(ctx)
	}
	if protocol, heard := c.Protocol(); heard && protocol == 0 {
		return nil, ErrNotOurServer
	}
	return c.ofOurServer(c.send(ctx, request{path: ListRoute, body: body, maxReply: 1 << 20}))
}
