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
	"time"

	"github.com/go-resty/resty/v2"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// request is one question to the gateway. With a body, it is a POST.
type request struct {
	path       string
	parameters url.Values
	body       []byte
	maxReply   int
	noRetry    bool
}

// send makes a request about the client's store. Resty repeats it while isTemporary says so.
func (c *Client) send(ctx context.Context, r request) (*reply, error) {
	call := c.http.R().SetContext(ctx).SetResponseBodyLimit(r.maxReply).SetQueryParamsFromValues(r.parameters)
	if r.path != HealthRoute {
		call.SetAuthToken(c.config.Token)
		maps.Copy(call.QueryParam, c.store)
	}
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
		call.SetBody(r.body).SetHeader("Content-Type", "application/json")
	}
	call.AddRetryCondition(func(response *resty.Response, err error) bool {
		again := !r.noRetry && call.Attempt <= retries && c.isTemporary(response, err)
		if again {
			// Only the last attempt's outcome is returned, but each one is traced.
			_, _ = c.finish(call, r, response, err)
		}
		return again
	})
	response, err := call.Execute(method, r.path)
	return c.finish(call, r, response, err)
}

// isTemporary reports whether another attempt may succeed: after a lost connection, an overloaded gateway or a failed fetch.
// A timeout does not count, because the user chose how long to wait.
func (c *Client) isTemporary(response *resty.Response, err error) bool {
	if err != nil {
		return !c.ranOutOfTime(response) && !errors.Is(err, resty.ErrResponseBodyTooLarge) && !errors.Is(err, errRedirect)
	}
	return response.StatusCode() == http.StatusTooManyRequests || response.StatusCode() >= 500
}

// ranOutOfTime reports whether a failed attempt used up Config.Timeout.
// It goes by the clock, because the transport's own shorter limits, as on dialling, give the same kind of error.
func (c *Client) ranOutOfTime(response *resty.Response) bool {
	return response != nil && response.Time() >= c.config.Timeout
}

// retryAfter returns the wait that a reply asks for. Given 0, resty picks the wait itself.
func retryAfter(_ *resty.Client, response *resty.Response) (time.Duration, error) {
	seconds, _ := strconv.ParseUint(response.Header().Get("Retry-After"), 10, 16)
	return time.Duration(seconds) * time.Second, nil
}

// finish turns one attempt into a reply or an error with a next step, and traces it.
func (c *Client) finish(call *resty.Request, r request, response *resty.Response, err error) (*reply, error) {
	var answer *reply
	switch ctx := call.Context(); {
	case err == nil:
		answer, err = c.unwrap(response)
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, resty.ErrResponseBodyTooLarge):
		err = fmt.Errorf("its reply is %w", disk.TooLarge(r.maxReply))
	case errors.Is(err, errRedirect):
		err = fault.WithNext(errRedirect, "Set GATEWAY_URL to the gateway's own address.")
	case c.ranOutOfTime(response):
		err = noAnswerWithin(c.config.Timeout)
	default:
		err = fault.WithNext(fmt.Errorf("no connection: %s", c.clean(rootCause(err).Error())),
			"Check GATEWAY_URL and NO_PROXY, and that the gateway is running.")
	}
	if c.config.Trace != nil {
		line := call.Method + " " + r.path + "?" + call.QueryParam.Encode()
		c.config.Trace(strings.TrimSuffix(line, "?"), time.Since(call.Time), err)
	}
	return answer, err
}

func noAnswerWithin(limit time.Duration) error {
	return fault.WithNext(fmt.Errorf("no answer within %s", limit), "Allow more time with --timeout.")
}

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
