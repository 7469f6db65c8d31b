package serve

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cost"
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
		{"POST " + remote.CostRoute, withStore(answering(ask.Cost))},
	}
	for _, q := range ask.All() {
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
	health := api.Health{Status: "healthy", Service: "gateway", Protocol: api.Version, Capabilities: strings.Fields(api.Capabilities)}
	return reply(x, http.StatusOK, health)
}

// answering returns the handler of a question's route. The answer is out of memory before a slow client starts to read it.
func answering(q ask.Question) storeHandler {
	return func(s *Server, ctx context.Context, x *exchange, store share) error {
		if id := x.request.PathValue("id"); id != "" {
			x.parameters.Set("id", id)
		}
		env := &ask.Env{Now: time.Now().UTC(), Prices: func() (*cost.Prices, error) { return s.config.Prices, nil }}
		request := q.NewRequest()
		err := env.Read(request, x.parameters)
		if cost, isCost := request.(*ask.CostRequest); isCost && err == nil && x.request.Method == http.MethodPost {
			err = readSpendBody(x, &cost.SpendLookup)
		}
		if err != nil {
			return err
		}
		body := &overflow{folder: s.config.CacheDir}
		defer body.Close()
		err = s.writeAnswer(ctx, q, env, request, store, body)
		if err == nil {
			x.send(http.StatusOK, body.section(0, body.size))
		}
		return err
	}
}

// maxSpendBody bounds what a client sends along with a question: checkpoints without their conversations, and spans.
const maxSpendBody = 8 << 20

func readSpendBody(x *exchange, into *ask.SpendLookup) error {
	body, err := disk.ReadAtMost(x.request.Body, maxSpendBody)
	if err == nil {
		err = into.DecodeBody(body)
	}
	if err != nil {
		return fault.WithNext(fault.Usagef("cannot count what waits in the spool, or the pull requests' work: %w", err),
			"Run `egg-checkpoint capture flush`, or use a filter.")
	}
	return nil
}

func (s *Server) writeAnswer(ctx context.Context, q ask.Question, env *ask.Env, request ask.Request, store share, body io.Writer) error {
	spilled := newSpill(s.config.CacheDir)
	defer spilled.Close()
	onDetails := holdAtMost(maxHeld)
	// A plain list only passes the details on. Any other question needs them at hand.
	if listing, isListing := request.(ask.Listing); isListing && listing.Listed() != nil {
		onDetails = spilled.spillRow
	}
	env.Store = func(ctx context.Context, lookup ask.Lookup) (ask.Answer, error) {
		if list, isList := lookup.(*ask.ListLookup); isList {
			list.OnDetails = onDetails
		}
		return ask.WithPulls(store.answer, env)(ctx, lookup)
	}
	answer, err := q.Ask(ctx, env, request)
	if err != nil {
		return err
	}
	if list, isList := answer.(*ask.CheckpointList); isList {
		return writeData(body, answer, spilled.listReply(list))
	}
	keys, err := output.Marshal(answer)
	if err != nil {
		return err
	}
	return writeData(body, answer, struct {
		api.Marks
		Keys jsontext.Value `json:",embed"`
	}{api.MarksOf(answer), keys})
}

func writeData[T any](to io.Writer, answer ask.Answer, data T) error {
	return output.MarshalTo(to, api.Envelope[T]{Success: true, Message: messageOf(answer.About()), Data: &data})
}

// messageOf repeats an answer's warnings, for clients that know only the envelope.
func messageOf(meta *ask.Meta) string {
	message := []string{"OK"}
	if meta.NoStore {
		message = append(message, "there is no store in "+meta.Store)
	}
	for _, warning := range meta.Warnings {
		message = append(message, warning.Message)
	}
	return strings.Join(message, "; ")
}
