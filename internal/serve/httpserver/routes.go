package httpserver

import (
	"context"
	"net/http"
	"strings"
	"time"

	"egg-checkpoint/internal/analysis/price"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/question"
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

func allRoutes() []route {
	routes := []route{
		{"GET " + remote.HealthRoute, (*Server).health},
		{"GET " + MetricsRoute, (*Server).writeMetrics},
		{"POST " + remote.ListRoute, withStore((*Server).receive)},
	}
	for _, q := range question.All() {
		routes = append(routes, route{"GET " + q.Describe().Route, withStore(answering(q))})
	}
	return routes
}

// Routes lists each route's method and path.
func Routes() (patterns []string) {
	for _, r := range allRoutes() {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}

func (*Server) health(x *exchange) error {
	body, err := output.Marshal(api.Health{Status: "healthy", Service: "gateway", Protocol: api.Version, Capabilities: api.Capabilities()})
	if err == nil {
		x.send(http.StatusOK, body)
	}
	return err
}

// answering returns the handler of a question's route.
func answering(q question.Question) storeHandler {
	return func(s *Server, ctx context.Context, x *exchange, store share) error {
		if id := x.request.PathValue("id"); id != "" {
			x.parameters.Set("id", id)
		}
		env := &question.Env{
			Store: store.Answerer, Now: time.Now().UTC(),
			Prices: func() (*price.Table, error) { return s.config.Prices, nil },
		}
		request := q.NewRequest()
		err := env.Read(request, x.parameters)
		if err != nil {
			return err
		}
		answer, err := q.Ask(ctx, env, request)
		if err != nil {
			return err
		}
		data, err := api.Marked(answer)
		if err != nil {
			return err
		}
		return reply(x, http.StatusOK, api.Envelope[api.Data]{Success: true, Message: messageOf(answer.About()), Data: &data})
	}
}

// messageOf repeats an answer's warnings, for clients that know only the envelope.
func messageOf(meta *query.Meta) string {
	message := []string{"OK"}
	if meta.NoStore {
		message = append(message, "there is no store in "+meta.Store)
	}
	for _, warning := range meta.Warnings {
		message = append(message, warning.Message)
	}
	return strings.Join(message, "; ")
}
