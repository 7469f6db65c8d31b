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
	probeTimeout  = 5 * time.Second
)

// Index returns every summary, newest first, as JSON that checkpoint.ParseIndex reads.
func (c *Client) Index(ctx context.Context) ([]byte, error) {
	list := request{path: ListRoute, parameters: url.Values{"limit": {everything}}, maxReply: checkpoint.MaxIndexSize}
	answer, err := c.send(ctx, list)
	if err == nil && answer.Message == storeNotFound {
		answer, err = c.sendAfterPause(ctx, list)
	}
	switch {
	case hasStatus(err, http.StatusNotFound):
		return nil, fault.WithNext(fmt.Errorf("it has no checkpoint routes (%w)", err),
			"Run `egg-checkpoint serve` beside it, and point GATEWAY_URL there.")
	case err != nil:
		return nil, err
	case answer.Message == storeNotFound:
		return nil, fault.WithNext(errors.New("it could not find or reach the store"),
			"Name the store with --checkpoint-repo, or check the gateway's repositories.yaml.")
	}
	return answer.Data, nil
}

// Checkpoint returns the JSON of a checkpoint that the gateway has listed.
func (c *Client) Checkpoint(ctx context.Context, id string) ([]byte, error) {
	single := request{path: ListRoute + "/" + url.PathEscape(id), maxReply: checkpoint.MaxCheckpointSize}
	answer, err := c.send(ctx, single)
	if hasStatus(err, http.StatusNotFound) {
		answer, err = c.sendAfterPause(ctx, single)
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

// sendAfterPause repeats a request whose answer was "not found", which egg's gateway also says when it is merely busy.
func (c *Client) sendAfterPause(ctx context.Context, r request) (*reply, error) {
	select {
	case <-time.After(secondLook):
		return c.send(ctx, r)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// ErrNotOurServer is returned when egg's gateway is asked something that only `egg-checkpoint serve` understands.
var ErrNotOurServer = errors.New("it is egg's gateway, not `egg-checkpoint serve`")

// Probe asks the health route once, with a short timeout, so that Protocol has a reply to describe.
func (c *Client) Probe(ctx context.Context) {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, noAnswerWithin(probeTimeout))
	defer cancel()
	// Only the reply's headers matter, and the real request will meet any failure again.
	_, _ = c.send(ctx, request{path: HealthRoute, maxReply: 1 << 20, noRetry: true})
}

// Protocol returns the ProtocolHeader of the latest reply, which is 0 for egg's gateway. Before any reply, heard is false.
func (c *Client) Protocol() (protocol int, heard bool) {
	if last := c.protocol.Load(); last != nil {
		return *last, true
	}
	return 0, false
}

// Ask returns the data of a route of `egg-checkpoint serve`. It refuses the reply of
// egg's gateway, which ignores the parameters that it does not know. With a body, the request is a POST.
func (c *Client) Ask(ctx context.Context, route string, parameters url.Values, body []byte) ([]byte, error) {
	return c.ofOurServer(c.send(ctx, request{path: route, parameters: parameters, body: body, maxReply: checkpoint.MaxIndexSize}))
}

// ofOurServer returns a reply's data, or ErrNotOurServer if it came from egg's gateway.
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
