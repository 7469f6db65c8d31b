package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-resty/resty/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
)

// ProtocolHeader is on every reply of `egg-checkpoint serve`, and on none of egg's gateway.
const ProtocolHeader = "Egg-Checkpoint-Protocol"

// Error is a reply that refuses a request.
type Error struct {
	Status  int
	Message string
	// Code is set by `egg-checkpoint serve`, to tell refusals with one status apart.
	Code string

	retryAfter time.Duration
}

func (e *Error) Error() string {
	if e.Message == "" {
		return fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status))
	}
	return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message)
}

// Outcomes that concern one checkpoint rather than the gateway.
var (
	ErrNotFound   = errors.New("the gateway lists it, but cannot find it")
	ErrUnreadable = errors.New("the reply is not the gateway's JSON")
)

type reply struct {
	Success bool            `json:"success"`
	Message string          `json:"message"`
	Code    string          `json:"code"`
	Next    string          `json:"next"`
	Data    json.RawMessage `json:"data"`
}

func (c *Client) unwrap(response *resty.Response) (*reply, error) {
	var answer reply
	err := checkpoint.Decode(response.Body(), &answer)
	// A proxy's own error says nothing about the gateway behind it.
	if protocol, _ := strconv.ParseUint(response.Header().Get(ProtocolHeader), 10, 16); protocol > 0 || response.StatusCode() < 500 {
		c.protocol.Store(int64(protocol) + 1)
	}
	switch {
	case response.IsSuccess() && err != nil:
		return nil, fault.WithNext(fmt.Errorf("%w (%w)", ErrUnreadable, err), "Check GATEWAY_URL, and that NO_PROXY names the gateway.")
	case response.IsSuccess() && answer.Success:
		return &answer, nil
	}
	refusal := &Error{response.StatusCode(), c.clean(answer.Message), answer.Code, retryAfter(response.Header())}
	if refusal.Status == http.StatusUnauthorized {
		return nil, fault.WithNext(refusal, "Check EGG_SESSION_TOKEN: the session may have expired.")
	}
	if answer.Next != "" {
		return nil, fault.WithNext(refusal, "%.4000s", c.withoutToken(answer.Next))
	}
	return nil, refusal
}

func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status == status
}
