package api

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/remote"
)

// answererOf talks to a server of some version that always gives one reply.
func answererOf(t *testing.T, version, status int, body string) ask.Answerer {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set(remote.ProtocolHeader, strconv.Itoa(version))
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(server.Close)
	return Client{Gateway: testkit.Must(remote.New(remote.Config{URL: server.URL}))}.Answer
}

func TestAnAnswerIsTakenOnlyFromAServerThatKnowsAllOfTheRequest(t *testing.T) {
	const empty, noRoute = `{"success":true,"data":{"checkpoints":[]}}`, `{"success":false,"message":"no","code":"no_route"}`
	for name, c := range map[string]struct {
		version, status int
		body, home      string
		want            error
	}{
		"the first server":      {1, http.StatusOK, empty, "", ErrOldServer},
		"what the second knows": {2, http.StatusOK, empty, "", nil},
		"what it would ignore":  {2, http.StatusOK, empty, "acme/shop", ErrOldServer},
		"a route that it lacks": {2, http.StatusNotFound, noRoute, "", ErrOldServer},
		"this server":           {Version, http.StatusOK, empty, "acme/shop", nil},
	} {
		lookup := ask.ListLookup{Selection: ask.Selection{Filter: checkpoint.Filter{Home: c.home}}}
		if _, err := answererOf(t, c.version, c.status, c.body).List(t.Context(), lookup); !errors.Is(err, c.want) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestAnOlderServersAnswerSaysToUpgradeIt(t *testing.T) {
	for version, warnings := range map[int]int{oldestAnswering: 1, Version - 1: 1, Version: 0, Version + 1: 0} {
		client := answererOf(t, version, http.StatusOK, `{"success":true,"data":{"checkpoints":[]}}`)
		list := testkit.Must(client.List(t.Context(), ask.ListLookup{}))
		if len(list.Warnings) != warnings || list.Incomplete() {
			t.Errorf("version %d gives the warnings %v", version, list.Warnings)
		}
	}
}

func TestRefusalsKeepTheirMeaning(t *testing.T) {
	for code, is := range map[string]func(error) bool{
		CodeInvalid:   fault.IsUsage,
		CodeNotFound:  func(err error) bool { return errors.Is(err, ask.ErrNotFound) },
		CodeAmbiguous: func(err error) bool { return errors.Is(err, ask.ErrAmbiguous) },
	} {
		client := answererOf(t, Version, http.StatusBadRequest, `{"success":false,"message":"no","code":"`+code+`"}`)
		if _, err := client.Show(t.Context(), testkit.Must(checkpoint.ParseReference("abcd"))); !is(err) {
			t.Errorf("%s became %v", code, err)
		}
	}
}

func TestAReplyWithoutAnAnswerIsNotAnEmptyOne(t *testing.T) {
	client := answererOf(t, Version, http.StatusOK, `{"success":true,"data":{}}`)
	_, listErr := client.List(t.Context(), ask.ListLookup{})
	_, spendErr := client.Spend(t.Context(), ask.SpendLookup{})
	if !errors.Is(listErr, remote.ErrUnreadable) || !errors.Is(spendErr, remote.ErrUnreadable) {
		t.Errorf("got %v and %v", listErr, spendErr)
	}
}
