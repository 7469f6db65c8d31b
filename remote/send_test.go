package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-resty/resty/v2"

	"egg-checkpoint/internal/base/fault"
)

const emptyAnswer = `{"success":true,"data":{}}`

// quick shortens the waits between attempts.
func quick(client *Client) *Client {
	client.http.SetRetryWaitTime(time.Millisecond)
	return client
}

func TestAttemptsAreBoundedAndEachIsTraced(t *testing.T) {
	for status, want := range map[int]int{400: 1, 401: 1, 403: 1, 429: 3, 500: 3, 503: 3} {
		var requests atomic.Int32
		var traced []string
		trace := func(request string, _ time.Duration, err error) {
			traced = append(traced, fmt.Sprint(request, " ", err))
		}
		client := quick(clientOf(t, Config{CheckpointRepo: "acme/store", Trace: trace}, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set(ProtocolHeader, "1")
			http.Error(w, `{"message":"no,\n secret-token"}`, status)
		}))
		_, err := client.Ask(t.Context(), CostRoute, url.Values{"by": {"day"}}, nil)
		line := fmt.Sprintf("GET %s?by=day&checkpoint_repo=acme%%2Fstore HTTP %d: no, [token]", CostRoute, status)
		if !hasStatus(err, status) || int(requests.Load()) != want || !slices.Equal(traced, slices.Repeat([]string{line}, want)) {
			t.Errorf("%d gives %v after %d requests, traced as %q", status, err, requests.Load(), traced)
		}
	}
}

func TestADeliveryIsRepeatedWholeAfterALostConnection(t *testing.T) {
	received := make(chan string, 10)
	client := quick(clientOf(t, Config{SourceRepo: "acme/shop"}, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- fmt.Sprintf("%s %s [%s] %s", r.Method, r.URL, r.Header.Get("Authorization"), body)
		if len(received) == 2 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set(ProtocolHeader, "1")
		_, _ = io.WriteString(w, emptyAnswer)
	}))
	_, err := client.Deliver(t.Context(), []byte("[1]"))
	if err != nil || len(received) != 3 {
		t.Fatalf("got %v after %d requests", err, len(received))
	}
	post := "POST " + ListRoute + "?source_repo=acme%2Fshop [Bearer secret-token] [1]"
	for _, want := range []string{"GET " + HealthRoute + " [] ", post, post} {
		if got := <-received; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEggsGatewayGetsNoTranscriptAndAnswersNoNewQuestion(t *testing.T) {
	client := clientOf(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			t.Error("the transcript was sent")
		}
		_, _ = io.WriteString(w, emptyAnswer)
	})
	_, deliverErr := client.Deliver(t.Context(), []byte("[]"))
	_, askErr := client.Ask(t.Context(), CostRoute, nil, nil)
	if !errors.Is(deliverErr, ErrNotOurServer) || !errors.Is(askErr, ErrNotOurServer) {
		t.Errorf("got %v and %v", deliverErr, askErr)
	}
}

func TestRetryAfterSetsTheWait(t *testing.T) {
	client := clientOf(t, Config{}, func(http.ResponseWriter, *http.Request) {})
	for header, want := range map[string]time.Duration{"2": 2 * time.Second, "": 0, "-1": 0, "soon": 0} {
		response := &resty.Response{RawResponse: &http.Response{Header: http.Header{"Retry-After": {header}}}}
		if got, err := client.http.RetryAfter(client.http, response); got != want || err != nil {
			t.Errorf("%q gives %v, %v", header, got, err)
		}
	}
}

func TestAnInterruptionEndsTheRetries(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := errors.New("interrupted")
	var requests atomic.Int32
	trace := func(string, time.Duration, error) { cancel(interrupted) }
	client := clientOf(t, Config{Trace: trace}, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	_, err := client.Index(ctx)
	if !errors.Is(err, interrupted) || requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func TestWhatIsNoIndexIsAnErrorWithANextStep(t *testing.T) {
	for body, want := range map[string]string{
		"<html>Sign in</html>": "not the gateway's JSON",
		`{"success":true,"message":"No checkpoints found","data":{}}`: "could not find or reach the store",
		`{"success":false,"message":"no","next":"Ask again."}`:        "HTTP 200: no",
	} {
		client := clientOf(t, Config{}, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
		_, err := client.Index(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || fault.Next(err) == "" {
			t.Errorf("%s gives %v", body, err)
		}
	}
}
