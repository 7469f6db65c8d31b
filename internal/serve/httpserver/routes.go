package httpserver

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/serve/api"
	"egg-checkpoint/output"
	"egg-checkpoint/remote"
)

// MetricsRoute is where Prometheus reads. Like the health route, it needs no token and names no repository.
const MetricsRoute = "/metrics"

type route struct {
	pattern string
	handle  func(*Server, *exchange) error
}

var routes = []route{
	{"GET " + remote.HealthRoute, (*Server).health},
	{"GET " + MetricsRoute, (*Server).writeMetrics},
	{"GET " + remote.ListRoute, withStore((*Server).list)},
	{"GET " + remote.CostRoute, withStore((*Server).cost)},
	{"GET " + remote.ListRoute + "/{id}", withStore((*Server).show)},
	{"POST " + remote.ListRoute, withStore((*Server).receive)},
}

// Routes lists each route's method and path.
func Routes() (patterns []string) {
	for _, r := range routes {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}

func (*Server) health(x *exchange) error {
	body, err := output.Marshal(struct {
		Status   string `json:"status"`
		Service  string `json:"service"`
		Protocol int    `json:"protocol"`
	}{"healthy", "gateway", api.Version})
	if err == nil {
		x.send(http.StatusOK, body)
	}
	return err
}

// largeList is where a list starts to cost real memory.
const largeList = 1000

func enter(ctx context.Context, room chan struct{}) (leave func(), err error) {
	select {
	case room <- struct{}{}:
		return func() { <-room }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (*Server) list(ctx context.Context, x *exchange, u *upstream) error {
	request, err := api.ParseList(x.parameters, time.Now())
	if err != nil {
		return err
	}
	large := request.Limit == 0 || request.Limit > largeList || request.Text != "" || request.Include.Transcript
	list, err := ask(ctx, x, u, large, func(a query.Answerer) (*query.List, error) { return a.List(ctx, request) })
	if err != nil {
		return err
	}
	return answer(x, &list.Meta, api.List{List: *list, Marks: api.MarksOf(&list.Meta)})
}

func (s *Server) cost(ctx context.Context, x *exchange, u *upstream) error {
	request, err := api.ParseSpend(x.parameters, time.Now())
	if err != nil {
		return err
	}
	spending, err := ask(ctx, x, u, true, func(a query.Answerer) (*query.Spending, error) { return a.Spend(ctx, request) })
	if err != nil {
		return err
	}
	// A model that has no price here may have one at the client, so its copy gets no such warning.
	data := api.Cost{Spending: *spending, Stale: spending.Has(query.Stale)}
	spending.Warnings = slices.Clone(spending.Warnings)
	data.Report = *spending.Price(&request.Filter, s.config.Prices)
	data.Meta = spending.Meta
	return answer(x, &data.Meta, data)
}

func (*Server) show(ctx context.Context, x *exchange, u *upstream) error {
	reference, err := checkpoint.ParseReference(x.request.PathValue("id"))
	if err != nil {
		return api.Invalid("id", x.request.PathValue("id"), err)
	}
	shown, err := ask(ctx, x, u, true, func(a query.Answerer) (*query.Shown, error) { return a.Show(ctx, reference) })
	if err != nil {
		return err
	}
	return answer(x, &shown.Meta, api.Shown{Shown: *shown, Marks: api.MarksOf(&shown.Meta)})
}

// answer puts any warning in the message too, for clients that know only the envelope.
func answer[T any](x *exchange, meta *query.Meta, data T) error {
	message := []string{"OK"}
	if meta.NoStore {
		message = append(message, "there is no store in "+meta.Store)
	}
	for _, warning := range meta.Warnings {
		message = append(message, warning.Message)
	}
	return reply(x, http.StatusOK, api.Envelope[T]{Success: true, Message: strings.Join(message, "; "), Data: &data})
}
