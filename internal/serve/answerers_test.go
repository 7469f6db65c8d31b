package serve

import (
	"io/fs"
	"net/http"
	"testing"

	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/asktest"
	"egg-checkpoint/remote"
)

func serving(t *testing.T, store fs.FS) *harness {
	h := newHarness(t)
	testkit.WriteFolder(t, h.path("files"), store)
	testkit.Publish(t, h.path("hub/acme/own.git"), h.path("files"))
	return h.start()
}

func TestTheClientPassesTheSuite(t *testing.T) {
	asktest.Run(t, func(t *testing.T, store fs.FS) ask.Answerer {
		gateway := testkit.Must(remote.New(remote.Config{URL: serving(t, store).url, Token: "reader", CheckpointRepo: "acme/own"}))
		return api.Client{Gateway: gateway}.Answer
	})
}

func TestEveryQuestionHasARoute(t *testing.T) {
	h := newHarness(t).start()
	for path, text := range map[string]string{
		"brief?issue=101": `"markdown":"# Brief`, "timeline?issue=101": `"runs":[{`, "context?issue=101&files=true": `"operation"`,
		"search?text=the": `"matching_snippets"`,
	} {
		h.expect(h.send(http.MethodGet, "reader", "/api/v1/"+path+"&source_repo=acme/shop", ""), http.StatusOK, text)
	}
	h.expect(h.send(http.MethodGet, "reader", "/api/v1/transcript?id=aaaa&source_repo=acme/own", ""), http.StatusOK, "No transcript was recorded")
	h.expect(h.send(http.MethodGet, "reader", "/api/v1/search?source_repo=acme/own", ""), http.StatusBadRequest, "text is missing")
}
