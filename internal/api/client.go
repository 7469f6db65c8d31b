package api

import (
	"context"
	"errors"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/output"
	"egg-checkpoint/remote"
)

// Client speaks to `egg-checkpoint serve`.
type Client struct{ Gateway *remote.Client }

// ErrOldServer is the outcome of a lookup that the server is too old for.
var ErrOldServer = ask.ErrOldServer

// Answer is an ask.Answerer. An older server derives less from each checkpoint, even where it knows all of the request.
func (c Client) Answer(ctx context.Context, lookup ask.Lookup) (ask.Answer, error) {
	answer, err := lookup.Fetch(ctx, c.request)
	if protocol, heard := c.Gateway.Protocol(); err == nil && heard && protocol < Version {
		answer.About().Warn(ask.Note, "an older egg-checkpoint answered, so titles, pull requests and errors may be missing or differ: "+
			"upgrade the server")
	}
	return answer, err
}

// request is an ask.Server. It judges the server by the reply, since another may have taken its place since the last.
func (c Client) request(ctx context.Context, route string, params []param.Param, body []byte) ([]byte, error) {
	data, err := c.Gateway.Ask(ctx, route, param.Encode(params), body)
	protocol, _ := c.Gateway.Protocol()
	refusal, isRefused := errors.AsType[*remote.Error](err)
	switch {
	case err != nil && !isRefused:
		return nil, err
	case err == nil && protocol < protocolFor(params):
		return nil, ErrOldServer
	case err == nil:
		return data, nil
	}
	switch refusal.Code {
	case CodeNoRoute:
		return nil, ErrOldServer
	case CodeInvalid, CodeNotFound, CodeAmbiguous:
		if protocol < protocolFor(params) {
			return nil, ErrOldServer
		}
		return nil, fault.WithNext(outcomeOf(refusal), "%s", fault.Next(err))
	}
	return nil, err
}

// protocolFor returns the first version that knows all of a request.
func protocolFor(params []param.Param) int {
	version := oldestAnswering
	for _, p := range params {
		if p.Get() != "" {
			version = max(version, p.Protocol)
		}
	}
	return version
}

// outcomeOf returns the error that the lookup would have had on this machine, in the server's words.
func outcomeOf(refusal *remote.Error) error {
	switch refusal.Code {
	case CodeNotFound:
		return reworded{refusal.Message, ask.ErrNotFound}
	case CodeAmbiguous:
		return reworded{refusal.Message, ask.ErrAmbiguous}
	}
	return fault.Usagef("%s", refusal.Message)
}

type reworded struct {
	message string
	outcome error
}

func (r reworded) Error() string { return r.message }
func (r reworded) Unwrap() error { return r.outcome }

// Deliver hands checkpoints to the server, which commits them.
func (c Client) Deliver(ctx context.Context, delivery Delivery) (receipt Receipt, err error) {
	body, err := output.Marshal(delivery)
	if err != nil {
		return receipt, err
	}
	data, err := c.Gateway.Deliver(ctx, body)
	if err == nil {
		err = checkpoint.Decode(data, &receipt)
	}
	return receipt, err
}
