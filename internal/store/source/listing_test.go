package source

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/remote"
)

func TestAnIndexThatCannotBeUsedIsRebuiltAndSaidSo(t *testing.T) {
	for _, index := range []string{`{"checkpoints":[`, `{"checkpoints":[]}`} {
		files := testkit.Store(t, `{"id":"ckpt-aaaa0001"}`, `{"id":"ckpt-aaaa0002"}`)
		files[checkpoint.IndexPath].Data = []byte(index)
		files[checkpoint.Path("ckpt-aaaa0002")].Data = nil
		if got := list(t, Folder{Files: files}); got.Rebuilt == "" || len(got.Entries) != 1 || len(got.Rejected) != 1 {
			t.Errorf("%s gives %+v", index, got)
		}
	}
}

func TestAStoreThatCannotBeReadIsNeverTakenForEmpty(t *testing.T) {
	newer, broken := testkit.Store(t, `{"id":"ckpt-aaaa0001"}`), testkit.Store(t)
	newer[checkpoint.IndexPath].Data = []byte(`{"schemaVersion":"3.0","checkpoints":[]}`)
	broken[checkpoint.IndexPath].Data = []byte("{")
	for _, from := range []Folder{{"a newer format", newer}, {"only a broken index", broken}} {
		if listing, err := from.List(t.Context(), ""); err == nil || errors.Is(err, store.ErrNoStore) {
			t.Errorf("%s gives %+v, %v", from.Name, listing, err)
		}
	}
}

func TestAFileThatTheIndexLacksIsReported(t *testing.T) {
	files := testkit.Store(t, `{"id":"ckpt-aaaa0001"}`, `{"id":"ckpt-aaaa0002"}`)
	files[checkpoint.IndexPath] = testkit.Store(t, `{"id":"ckpt-aaaa0001"}`)[checkpoint.IndexPath]
	if got := list(t, Folder{Files: files}); len(got.Unlisted) != 1 || len(got.Rejected) != 1 || got.Rejected[0].Name != "ckpt-aaaa0002" {
		t.Errorf("got %+v", got)
	}
}

func gatewayAt(url string) *Gateway {
	return &Gateway{Client: testkit.Must(remote.New(remote.Config{URL: url, Token: testkit.Token, SourceRepo: "acme/shop"}))}
}

func TestAGatewayIsAskedForNoMoreThanTheBudget(t *testing.T) {
	server := testkit.NewGateway(testkit.Store(t, `{"id":"ckpt-aaaa0001"}`))
	defer server.Close()
	from := gatewayAt(server.URL)
	from.Budget = 2
	for i, c := range []struct {
		offline bool
		want    error
	}{{true, store.ErrNotCached}, {false, nil}, {false, nil}, {false, ErrTooManyRequests}} {
		err := from.Read(t.Context(), []Ref{{ID: "ckpt-aaaa0001"}}, c.offline, func(item Item) error { return item.Err })
		if !errors.Is(err, c.want) {
			t.Errorf("read %d gives %v, want %v", i, err, c.want)
		}
	}
}

func TestAServersMarksOnAListAreNotLost(t *testing.T) {
	marked := func(mark string) *Gateway {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"success":true,"data":{"checkpoints":[],"`+mark+`":true}}`)
		}))
		t.Cleanup(server.Close)
		return gatewayAt(server.URL)
	}
	if _, err := marked("no_store").Head(t.Context()); !errors.Is(err, store.ErrNoStore) {
		t.Errorf("no store gives %v", err)
	}
	if _, err := marked("stale").Head(t.Context()); err == nil {
		t.Error("a stale list passes for the present state")
	}
	if got := list(t, marked("incomplete")); len(got.Rejected) != 1 {
		t.Errorf("an incomplete list gives %+v", got)
	}
}
