package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-resty/resty/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
)

// ProtocolHeader gives the protocol's version. `egg-checkpoint serve` sends it with every reply, and egg's gateway never does.
const ProtocolHeader = "Egg-Checkpoint-Protocol"

// CapabilitiesHeader lists the questions of the protocol's second version. Its servers call themselves 1, and send this too.
const CapabilitiesHeader = "Egg-Checkpoint-Capabilities"

// recordProtocol ignores a 5xx without a protocol, which may be a proxy's and so says nothing about the gateway.
func (c *Client) recordProtocol(response *resty.Response) {
	protocol, _ := strconv.ParseUint(response.Header().Get(ProtocolHeader), 10, 16)
	if protocol == 0 && response.StatusCode() >= 500 {
		return
	}
	if protocol == 1 && response.Header().Get(CapabilitiesHeader) != "" {
		protocol = 2
	}
	c.protocol.Store(new(int(protocol)))
}

// Error is a reply that refuses a request.
type Error struct {
	Status  int
	Message string
	// Code is set by `egg-checkpoint serve`, to tell refusals with one status apart.
	Code string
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

// unwrap reads the envelope of a response, and turns a refusal into an *Error.
func (c *Client) unwrap(response *resty.Response) (*reply, error) {
	var answer reply
	err := checkpoint.Decode(response.Body(), &answer)
	c.recordProtocol(response)
	switch {
	case response.IsSuccess() && err != nil:
		return nil, fault.WithNext(fmt.Errorf("%w (%w)", ErrUnreadable, err), "Check GATEWAY_URL, and that NO_PROXY names the gateway.")
	case response.IsSuccess() && answer.Success:
		return &answer, nil
	}
	refusal := &Error{Status: response.StatusCode(), Message: c.clean(answer.Message), Code: answer.Code}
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
