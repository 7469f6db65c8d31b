package httpserver

import (
	"context"
	"io"
	"net/http"
	"net/url"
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
	health := api.Health{Status: "healthy", Service: "gateway", Protocol: api.Version, Capabilities: api.Capabilities()}
	return reply(x, http.StatusOK, health)
}

// answering returns the handler of a question's route. The answer is out of memory before a slow client starts to read it.
func answering(q question.Question) storeHandler {
	return func(s *Server, ctx context.Context, x *exchange, store share) error {
		if id := x.request.PathValue("id"); id != "" {
			x.parameters.Set("id", id)
		}
		body := &overflow{folder: s.config.CacheDir}
		defer body.Close()
		err := s.answer(ctx, q, x.parameters, store, body)
		if err == nil {
			x.send(http.StatusOK, body.section(0, body.size))
		}
		return err
	}
}

func (s *Server) answer(ctx context.Context, q question.Question, parameters url.Values, store share, body io.Writer) error {
	details := newShelf(s.config.CacheDir)
	defer details.Close()
	onDetails := holdAtMost(maxHeld)
	// These two only pass the details on. Any other question needs them at hand.
	if name := q.Describe().Name; name == question.List.Name || name == question.Context.Name {
		onDetails = details.take
	}
	env := &question.Env{
		Store: inspected{store.Answerer, onDetails}, Now: time.Now().UTC(),
		Prices: func() (*price.Table, error) { return s.config.Prices, nil },
	}
	request := q.NewRequest()
	err := env.Read(request, parameters)
	if err != nil {
		return err
	}
	answer, err := q.Ask(ctx, env, request)
	if err != nil {
		return err
	}
	if list, isList := answer.(*query.List); isList {
		return details.writeList(body, list)
	}
	whole, err := envelopeOf(answer)
	if err == nil {
		_, err = body.Write(whole)
	}
	return err
}

func envelopeOf(answer query.Answer) ([]byte, error) {
	data, err := api.Marked(answer)
	if err != nil {
		return nil, err
	}
	return output.Marshal(api.Envelope[api.Data]{Success: true, Message: messageOf(answer.About()), Data: &data})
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
