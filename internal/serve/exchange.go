package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/output"
	"egg-checkpoint/remote"
)

// exchange is one request and its reply.
type exchange struct {
	writer     http.ResponseWriter
	request    *http.Request
	parameters url.Values
	grant      *grant
	store      string
	room       *room
	status     int
}

// refusal is an error that knows its reply.
type refusal struct {
	error
	status int
	code   string
}

func refuse(status int, code, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status, code}
}

// refusalFor takes any failure that is not the client's for upstream's. None becomes an empty answer.
func refusalFor(err error) refusal {
	known, ok := errors.AsType[refusal](err)
	_, byHost := errors.AsType[*gitobjects.Refusal](err)
	switch {
	case ok:
		return known
	case byHost:
		// With this code a client sets the checkpoint aside, and does not hold later ones behind it.
		return refusal{err, http.StatusUnprocessableEntity, api.CodeInvalid}
	case fault.IsUsage(err):
		return refusal{err, http.StatusBadRequest, api.CodeInvalid}
	case errors.Is(err, ask.ErrAmbiguous):
		return refusal{err, http.StatusBadRequest, api.CodeAmbiguous}
	case errors.Is(err, ask.ErrNotFound):
		return refusal{err, http.StatusNotFound, api.CodeNotFound}
	case errors.Is(err, errTooSlow):
		return refusal{err, http.StatusServiceUnavailable, api.CodeUnavailable}
	}
	return refusal{err, http.StatusBadGateway, api.CodeUpstream}
}

func (x *exchange) send(status int, body *io.SectionReader) {
	x.status = status
	x.writer.Header().Set("Content-Type", "application/json")
	x.writer.Header().Set("Content-Length", strconv.FormatInt(body.Size(), 10))
	// A client that stops reading must not hold its place for ever.
	_ = http.NewResponseController(x.writer).SetWriteDeadline(time.Now().Add(transferTimeout))
	x.writer.WriteHeader(status)
	_, _ = io.Copy(x.writer, body)
}

// reply sends a small value.
func reply[T any](x *exchange, status int, value T) error {
	body, err := output.Marshal(value)
	if err == nil {
		x.send(status, io.NewSectionReader(bytes.NewReader(body), 0, int64(len(body))))
	}
	return err
}

// observed gives every reply the same headers, its errors the same shape, and a line in the log.
func (s *Server) observed(r route) http.HandlerFunc {
	return func(writer http.ResponseWriter, request *http.Request) {
		started, x := time.Now(), &exchange{writer: writer, request: request, status: http.StatusOK}
		writer.Header().Set(remote.ProtocolHeader, strconv.Itoa(api.Version))
		writer.Header().Set(remote.CapabilitiesHeader, api.Capabilities)
		writer.Header().Set("Cache-Control", "no-store")
		writer.Header().Set("X-Content-Type-Options", "nosniff")
		s.metrics.inFlight.Add(1)
		defer s.metrics.inFlight.Add(-1)
		// The log has the route but not the query, where a careless client might put a token.
		attributes := append(make([]slog.Attr, 0, 7), slog.String("route", r.pattern))
		if err := r.handle(s, x); err != nil {
			refused := refusalFor(err)
			_ = reply(x, refused.status, api.Envelope[struct{}]{Message: err.Error(), Code: refused.code, Next: fault.Next(err)})
			attributes = append(attributes, slog.String("code", refused.code))
			if refused.status >= http.StatusInternalServerError {
				attributes = append(attributes, slog.String("error", err.Error()))
			}
		}
		took := time.Since(started)
		s.metrics.served(r.pattern, x.status, took)
		if x.grant != nil {
			attributes = append(attributes, slog.Int("token_line", x.grant.line), slog.String("store", x.store))
		}
		s.config.Log.LogAttrs(request.Context(), slog.LevelInfo, "request",
			append(attributes, slog.Int("status", x.status), slog.Float64("ms", float64(took.Microseconds())/1000))...)
	}
}

var errTooSlow = errors.New("the answer took too long; what was read so far is kept, so ask again")

// storeHandler answers a request from the share of a store that its token has.
type storeHandler func(s *Server, ctx context.Context, x *exchange, store share) error

// withStore lets a request through to the store that it names, if its token allows and there is room.
func withStore(handle storeHandler) func(*Server, *exchange) error {
	return func(s *Server, x *exchange) error {
		err := s.authenticate(x)
		if err != nil {
			return err
		}
		x.parameters, err = url.ParseQuery(x.request.URL.RawQuery)
		if err != nil {
			return fault.Usagef("invalid query: %w", err)
		}
		target, err := api.ParseTarget(x.parameters)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeoutCause(x.request.Context(), requestTimeout, errTooSlow)
		defer cancel()
		found, scope, err := s.resolve(ctx, target, x.grant)
		if err != nil {
			return err
		}
		x.store = found.store
		opened, err := s.backendFor(found)
		if err != nil {
			return err
		}
		x.room = s.roomOf(found, scope)
		select {
		case x.room.requests <- struct{}{}:
			defer func() { <-x.room.requests }()
			return handle(s, ctx, x, share{opened, scope})
		default:
			x.writer.Header().Set("Retry-After", "1")
			return refuse(http.StatusTooManyRequests, api.CodeBusy, "too many requests for %s are in flight", found.store)
		}
	}
}

// authenticate sets the exchange's grant from its token.
func (s *Server) authenticate(x *exchange) error {
	grants, err := s.tokens.current()
	if err != nil {
		s.config.Log.Error("the token file is unusable", "error", err.Error())
		return refuse(http.StatusServiceUnavailable, api.CodeUnavailable, "the server's token file is unusable; its log says why")
	}
	x.grant = findGrant(grants, x.request)
	if x.grant == nil {
		x.writer.Header().Set("WWW-Authenticate", "Bearer")
		return refuse(http.StatusUnauthorized, api.CodeUnauthorized, "the token is missing or not known")
	}
	return nil
}

// room is what one scope may have in flight for a store. Each has its own, so that a busy tenant holds up no other.
type room struct {
	requests chan struct{}
	// deliveredBytes bounds the deliveries that are in memory, from their parsing until they are stored.
	deliveredBytes *semaphore.Weighted
}

func (s *Server) roomOf(d destination, scope store.Scope) *room {
	key := strings.ToLower(d.store) + " " + scope.Key()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.rooms[key] == nil {
		s.rooms[key] = &room{make(chan struct{}, s.config.MaxInFlight), semaphore.NewWeighted(api.MaxDelivery)}
	}
	return s.rooms[key]
}
