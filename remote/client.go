// Package remote is the client of a gateway: egg's own, or `egg-checkpoint serve`.
package remote

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-resty/resty/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
)

const (
	// defaultTimeout allows for the git fetch that egg's gateway runs for each request.
	defaultTimeout = 150 * time.Second
	retries        = 2
	shortestWait   = 200 * time.Millisecond
	longestWait    = 5 * time.Second
)

// Config says where the gateway is and which store to ask it about.
type Config struct {
	URL, Token string
	// CheckpointRepo names the store. Without it, the gateway works it out from RepoPath and SourceRepo.
	CheckpointRepo, SourceRepo, RepoPath string
	// Timeout is the time allowed to each attempt at a request. 0 means the default.
	Timeout   time.Duration
	UserAgent string
	// Trace, if set, is called after each attempt at a request. It is given no credentials.
	Trace func(request string, took time.Duration, err error)
}

// Client asks one gateway about one store. It is safe for concurrent use.
type Client struct {
	config Config
	http   *resty.Client
	store  url.Values
	// server is what the latest reply said about its sender, or nil before the first one.
	protocol atomic.Pointer[int]
}

// New checks the configuration and returns a client for it. It sends nothing.
func New(config Config) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(config.URL, "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fault.WithNext(errors.New("its address is not an http or https URL"),
			"Set GATEWAY_URL to one like http://egg-gateway:9848.")
	}
	if strings.ContainsFunc(config.Token, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, fault.WithNext(errors.New("its token holds a control character"), "Check EGG_SESSION_TOKEN.")
	}
	if config.Timeout == 0 {
		config.Timeout = defaultTimeout
	}
	client := resty.New().
		SetBaseURL(base.String()).
		SetHeader("Accept", "application/json").
		SetHeader("User-Agent", config.UserAgent).
		SetLogger(silent{}).
		SetRedirectPolicy(resty.RedirectPolicyFunc(sameOrigin)).
		SetTimeout(config.Timeout).
		SetRetryCount(retries).
		SetRetryWaitTime(shortestWait).
		SetRetryMaxWaitTime(longestWait).
		SetRetryAfter(retryAfter)
	return &Client{config: config, http: client, store: storeParameters(config)}, nil
}

// storeParameters returns the query parameters that tell the gateway which store is meant.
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

// sameOrigin allows a few redirects, and only to the first request's scheme, host and port.
func sameOrigin(next *http.Request, earlier []*http.Request) error {
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return errRedirect
	}
	if len(earlier) > 5 {
		return errors.New("it redirects in a loop")
	}
	return nil
}

// silent is a logger that drops everything, because resty's log may hold the token.
type silent struct{}

func (silent) Errorf(string, ...any) {}
func (silent) Warnf(string, ...any)  {}
func (silent) Debugf(string, ...any) {}

// clean turns a message from the gateway into one short line, and removes the token in case it was echoed.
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
