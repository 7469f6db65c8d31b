// Package remote is the client of a gateway: egg's own, or `egg-checkpoint serve`.
package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-resty/resty/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

const (
	// defaultTimeout allows for the git fetch that egg's gateway runs for each request.
	defaultTimeout = 150 * time.Second
	attempts       = 3
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = 5 * time.Second
)

// Config says where the gateway is and which store to ask it about.
type Config struct {
	URL, Token string
	// CheckpointRepo names the store. Without it, the gateway works it out from RepoPath and SourceRepo.
	CheckpointRepo, SourceRepo, RepoPath string
	// Timeout is for each request; 0 is the default.
	Timeout   time.Duration
	UserAgent string
	// Trace hears of each finished request, without credentials.
	Trace func(request string, took time.Duration, err error)
}

// Client asks one gateway about one store. It is safe for concurrent use.
type Client struct {
	config Config
	http   *resty.Client
	store  url.Values
	// server is what the latest reply said about its sender, or nil before the first one.
	server atomic.Pointer[serverInfo]
}

// New checks the configuration. It sends nothing.
func New(config Config) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(config.URL, "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fault.WithNext(errors.New("its address is not an http or https URL"), "Set GATEWAY_URL to one like http://egg-gateway:9848.")
	}
	if strings.ContainsFunc(config.Token, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, fault.WithNext(errors.New("its token holds a control character"), "Check EGG_SESSION_TOKEN.")
	}
	if config.Timeout == 0 {
		config.Timeout = defaultTimeout
	}
	client := resty.New().SetBaseURL(base.String()).SetLogger(silent{}).SetRedirectPolicy(resty.RedirectPolicyFunc(sameOrigin)).
		SetHeader("Accept", "application/json").SetHeader("User-Agent", config.UserAgent)
	return &Client{config: config, http: client, store: storeParameters(config)}, nil
}

func storeParameters(config Config) url.Values {
	store := url.Values{}
	if config.CheckpointRepo != "" {
		store.Set("checkpoint_repo", config.CheckpointRepo)
	} else if config.SourceRepo != "" {
		store.Set("source_repo", config.SourceRepo)
	}
	if checkpoint.InSandboxRoot(config.RepoPath) {
		store.Set("repo_path", config.RepoPath)
	}
	return store
}

var errRedirect = errors.New("it redirects to another server, which must not get the token")

func sameOrigin(next *http.Request, earlier []*http.Request) error {
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return errRedirect
	}
	if len(earlier) > 5 {
		return errors.New("it redirects in a loop")
	}
	return nil
}

// silent keeps resty's log, which may hold the token, off stderr.
type silent struct{}

func (silent) Errorf(string, ...any) {}
func (silent) Warnf(string, ...any)  {}
func (silent) Debugf(string, ...any) {}

// request is one question to the gateway. With a body, it is a POST.
type request struct {
	path       string
	parameters url.Values
	body       []byte
	maxReply   int
}

// send retries what may pass: a lost connection, an overloaded gateway, a failed fetch.
// A timeout is not retried, since the time allowed is the user's word.
func (c *Client) send(ctx context.Context, r request) (*reply, error) {
	r.parameters = maps.Clone(r.parameters)
	if r.parameters == nil {
		r.parameters = url.Values{}
	}
	maps.Copy(r.parameters, c.store)
	for attempt := range attempts - 1 {
		answer, err := c.once(ctx, r, c.config.Timeout)
		if !worthRetrying(err) {
			return answer, err
		}
		wait := firstBackoff << (2 * attempt)
		if refusal, ok := errors.AsType[*Error](err); ok {
			wait = min(max(wait, refusal.retryAfter), longestBackoff)
		}
		if err := pause(ctx, wait); err != nil {
			return nil, err
		}
	}
	return c.once(ctx, r, c.config.Timeout)
}

func worthRetrying(err error) bool {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status == http.StatusTooManyRequests || refusal.Status >= 500
	}
	return errors.Is(err, errConnection)
}

func pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *Client) once(parent context.Context, r request, timeout time.Duration) (*reply, error) {
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	started := time.Now()
	call := c.http.R().SetContext(ctx).SetQueryParamsFromValues(r.parameters).SetResponseBodyLimit(r.maxReply)
	if r.path != HealthRoute {
		call.SetAuthToken(c.config.Token)
	}
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
		call.SetBody(r.body).SetHeader("Content-Type", "application/json")
	}
	var answer *reply
	response, err := call.Execute(method, r.path)
	switch {
	case err == nil:
		answer, err = c.unwrap(response)
	case parent.Err() != nil:
		err = context.Cause(parent)
	case ctx.Err() != nil:
		err = fault.WithNext(fmt.Errorf("no answer within %s", timeout), "Allow more time with --timeout.")
	case errors.Is(err, resty.ErrResponseBodyTooLarge):
		err = fmt.Errorf("its reply is %w", disk.TooLarge(r.maxReply))
	case errors.Is(err, errRedirect):
		err = fault.WithNext(errRedirect, "Set GATEWAY_URL to the gateway's own address.")
	default:
		err = fault.WithNext(fmt.Errorf("%w: %s", errConnection, c.clean(rootCause(err).Error())), "Check GATEWAY_URL and NO_PROXY, and that the gateway is running.")
	}
	if c.config.Trace != nil {
		c.config.Trace(strings.TrimSuffix(method+" "+r.path+"?"+r.parameters.Encode(), "?"), time.Since(started), err)
	}
	return answer, err
}

var errConnection = errors.New("no connection")

// rootCause drops the URL and the addresses that Go wraps around a network error.
func rootCause(err error) error {
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op != "proxyconnect" {
		return operation.Err
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// clean makes the gateway's words fit to repeat: one short line, without the token that it might echo.
func (c *Client) clean(text string) string {
	return fmt.Sprintf("%.2000s", strings.Join(strings.Fields(c.withoutToken(text)), " "))
}

func (c *Client) withoutToken(text string) string {
	// Replacing a token of a letter or two would only garble the message.
	if token := c.config.Token; len(token) >= 4 {
		text = strings.ReplaceAll(text, token, "[token]")
	}
	return gitinfo.Redact(text)
}

func retryAfter(header http.Header) time.Duration {
	seconds, _ := strconv.ParseUint(header.Get("Retry-After"), 10, 16)
	return time.Duration(seconds) * time.Second
}
