//go:build unix

package serve

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit/pgtest"
)

func TestTenants(t *testing.T) {
	server := pgtest.Shared(t)
	t.Run("no reply from a database depends on another", func(t *testing.T) {
		checkTenantsApart(t, 1, func() string { return server(t).Database(t) })
	})
	t.Run("a token has just its repositories in git", func(t *testing.T) { checkWhatEachTokenSees(t, "") })
	t.Run("a token has just its repositories in a database", func(t *testing.T) { checkWhatEachTokenSees(t, server(t).Database(t)) })
}

// Each repository has spent another power of ten, so a total tells which were counted.
func checkWhatEachTokenSees(t *testing.T, database string) {
	h := newHarness(t)
	entry := fmt.Sprintf("{checkpoint_repo: acme/bare, checkpoint_store: %q}", database)
	h.write("repositories.yaml", "repo_settings:\n  acme/shop: "+entry+"\n  acme/shop-private: "+entry+"\n")
	h.write("tokens", "writer write\nshop write acme/shop\nprivate acme/shop-private\nboth acme/shop acme/shop-private\n")
	h.start()
	unnamed := strings.Replace(spent("ckpt-aaaa0003", "", 3, 100), `"repo":"",`, "", 1)
	for i, sent := range []string{spent("ckpt-aaaa0001", "acme/shop", 1, 1), spent("ckpt-aaaa0002", "acme/shop-private", 2, 10), unnamed} {
		sent = strings.ReplaceAll(sent, `"s"`, fmt.Sprintf(`"s%d"`, i))
		h.expect(h.deliver("writer", sent), http.StatusCreated, "")
		if i > 0 {
			h.expect(h.deliver("shop", sent), http.StatusForbidden, "only checkpoints whose repo is acme/shop")
		}
	}
	for token, want := range map[string]struct{ checkpoints, tokens int }{"shop": {1, 1}, "private": {1, 10}, "both": {3, 111}} {
		get := func(path string) response {
			return h.send(http.MethodGet, token, "/api/v1/checkpoints"+path+"?checkpoint_repo=acme/bare", "")
		}
		if listed := get("").Data.Checkpoints; len(listed) != want.checkpoints {
			t.Errorf("%s lists %v", token, listed)
		}
		h.expect(get("/cost"), http.StatusOK, fmt.Sprintf(`"total_output_tokens":%d,`, want.tokens))
	}
}
