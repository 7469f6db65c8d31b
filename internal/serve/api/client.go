package api

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/param"
	"egg-checkpoint/internal/query/question"
	"egg-checkpoint/internal/settings"
	"egg-checkpoint/output"
	"egg-checkpoint/remote"
)

// Client is a query.Answerer that has our server answer each lookup in one request.
type Client struct {
	Gateway *remote.Client
	// Capabilities are those that the server was last known to have.
	Capabilities []string
}

// relayed is the server's own wording of an outcome that we know.
type relayed struct {
	message string
	outcome error
}

func (r relayed) Error() string { return r.message }
func (r relayed) Unwrap() error { return r.outcome }

// get asks a route, if the server has the capabilities that are needed.
// They are checked again in the reply, since another server may have taken the place of the one that we knew.
func get[T any](ctx context.Context, c Client, route string, values url.Values, needed []string) (*T, error) {
	if len(beyond(c.Capabilities, needed)) > 0 {
		return nil, ErrUnsupported
	}
	data, err := c.Gateway.Ask(ctx, route, values)
	if _, heard := c.Gateway.Protocol(); heard && len(beyond(c.Gateway.Capabilities(), needed)) > 0 {
		return nil, ErrUnsupported
	}
	if refusal, ok := errors.AsType[*remote.Error](err); ok {
		switch refusal.Code {
		case CodeInvalid:
			return nil, fault.Usagef("%s", refusal.Message)
		case CodeNotFound:
			return nil, fault.WithNext(relayed{refusal.Message, query.ErrNotFound}, "%s", fault.Next(err))
		case CodeAmbiguous:
			return nil, fault.WithNext(relayed{refusal.Message, query.ErrAmbiguous}, "%s", fault.Next(err))
		}
	}
	if err != nil {
		return nil, err
	}
	var answer T
	if err := checkpoint.Decode(data, &answer); err != nil {
		return nil, fmt.Errorf("%w (%w)", remote.ErrUnreadable, err)
	}
	return &answer, nil
}

var errNoAnswer = fmt.Errorf("%w (it holds no answer)", remote.ErrUnreadable)

// List implements query.Answerer.
func (c Client) List(ctx context.Context, request query.ListRequest) (*query.List, error) {
	// The first server has no overview, but its runs give the costs.
	if at := slices.Index(request.Include, query.WithOverview); at >= 0 && !slices.Contains(c.Capabilities, "list.include=overview") {
		request.Include = slices.Delete(slices.Clone(request.Include), at, at+1)
		if request.Limit > 0 {
			request.Include = append(request.Include, query.WithRun)
		}
	}
	params := request.Params()
	list, err := get[query.List](ctx, c, remote.ListRoute, param.Encode(params), needs(question.List.Name, params))
	switch {
	case err != nil:
		return nil, err
	case list.Rows == nil:
		return nil, errNoAnswer
	case len(list.Rows) == 0 && c.missesPrefix(&request.Filter):
		return nil, ErrUnsupported
	}
	return list, nil
}

// missesPrefix reports whether an empty answer may only mean that the server takes no start of a session's id.
func (c Client) missesPrefix(filter *checkpoint.Filter) bool {
	return filter.Session != "" && !slices.Contains(c.Gateway.Capabilities(), sessionPrefix)
}

// Show implements query.Answerer.
func (c Client) Show(ctx context.Context, reference checkpoint.Reference) (*query.Shown, error) {
	shown, err := get[query.Shown](ctx, c, remote.ListRoute+"/"+reference.String(), nil, nil)
	if err == nil {
		shown.Checkpoint, err = checkpoint.Parse(shown.JSON)
	}
	return shown, err
}

// Spend implements query.Answerer.
func (c Client) Spend(ctx context.Context, request query.SpendRequest) (*query.Spending, error) {
	values, zone, exact := param.Encode(request.Params()), "", true
	if request.ByCalendar() && request.Zone != nil {
		zone, exact = settings.ZoneName(request.Zone)
		values.Set("tz", zone)
	}
	data, err := get[question.Spent](ctx, c, remote.CostRoute, values, needs(question.Cost.Name, request.Params()))
	if err != nil {
		return nil, err
	}
	spending := &data.Spending
	misshapen := func(groups []cost.Group, keys int) bool {
		return slices.ContainsFunc(groups, func(group cost.Group) bool { return len(group.Keys) != keys })
	}
	if len(spending.By) == 0 || misshapen(spending.Groups, len(spending.By)) || misshapen(spending.ByStatus, 1) {
		return nil, errNoAnswer
	}
	if spending.Matched == 0 && c.missesPrefix(&request.Filter) {
		return nil, ErrUnsupported
	}
	if !slices.Contains(c.Gateway.Capabilities(), countsResponses) {
		fillInForFirstServer(spending, &request)
	}
	if !exact {
		spending.Warn(query.Note, "this machine's time zone has no name to tell the server, so days begin at %s all year; name it with --tz",
			zone)
	}
	return spending, nil
}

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
