package api

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/param"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/remote"
)

// clientOf talks to a server that gives one reply, and counts its requests.
func clientOf(t *testing.T, capabilities string, status int, body string) (Client, *int) {
	requests := new(0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		*requests++
		w.Header().Set(remote.ProtocolHeader, "1")
		w.Header().Set(remote.CapabilitiesHeader, capabilities)
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(server.Close)
	return Client{Gateway: testkit.Must(remote.New(remote.Config{URL: server.URL}))}, requests
}

func TestARequestNeedsOnlyWhatItUses(t *testing.T) {
	by, unused := []string{"day", "moon"}, ""
	params := []param.Param{param.AnyOf(&by, "by", "", []string{"day", "moon", "star"}), param.Text(&unused, "novel", "", "")}
	if got := needs("cost", params); !slices.Equal(got, []string{"cost.by=moon"}) {
		t.Errorf("got %v", got)
	}
	if got := needs("novel", nil); !slices.Equal(got, []string{"novel"}) {
		t.Errorf("got %v", got)
	}
	if all := Capabilities(); !slices.Contains(all, "brief.for") || slices.Contains(all, "list") {
		t.Errorf("the server announces %v", all)
	}
}

func TestAnAnswerIsTakenOnlyFromAServerThatUnderstoodTheRequest(t *testing.T) {
	for name, c := range map[string]struct {
		known, announced string
		requests         int
		want             error
	}{
		"known to lack it":       {"", "", 0, ErrUnsupported},
		"has it":                 {"novel", "other novel", 1, nil},
		"replaced by an old one": {"novel", "", 1, ErrUnsupported},
	} {
		client, requests := clientOf(t, c.announced, http.StatusOK, `{"success":true,"data":{"checkpoints":[]}}`)
		client.Capabilities = []string{c.known}
		if _, err := get[query.List](t.Context(), client, "/", nil, []string{"novel"}); !errors.Is(err, c.want) || *requests != c.requests {
			t.Errorf("%s: %v after %d requests", name, err, *requests)
		}
	}
}

func TestRefusalsKeepTheirMeaning(t *testing.T) {
	for code, is := range map[string]func(error) bool{
		CodeInvalid:   fault.IsUsage,
		CodeNotFound:  func(err error) bool { return errors.Is(err, query.ErrNotFound) },
		CodeAmbiguous: func(err error) bool { return errors.Is(err, query.ErrAmbiguous) },
	} {
		client, _ := clientOf(t, "", http.StatusBadRequest, `{"success":false,"message":"no","code":"`+code+`"}`)
		if _, err := client.Show(t.Context(), testkit.Must(checkpoint.ParseReference("abcd"))); !is(err) {
			t.Errorf("%s became %v", code, err)
		}
	}
}

func TestAReplyWithoutAnAnswerIsNotAnEmptyOne(t *testing.T) {
	client, _ := clientOf(t, "", http.StatusOK, `{"success":true,"data":{}}`)
	_, listErr := client.List(t.Context(), query.ListRequest{})
	_, spendErr := client.Spend(t.Context(), query.SpendRequest{})
	if !errors.Is(listErr, remote.ErrUnreadable) || !errors.Is(spendErr, remote.ErrUnreadable) {
		t.Errorf("got %v and %v", listErr, spendErr)
	}
}
