package reader

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/serve/api"
	"egg-checkpoint/remote"
)

// What a gateway said about itself is remembered in the cache: its protocol, then its capabilities.
// A wrong memory costs a request, and never changes an answer, since every reply says both again.

func (r *Reader) serverFile() string {
	if root, _ := r.CacheRoot(); root != "" {
		return cache.GatewayFile(root, gitinfo.Redact(r.Settings.GatewayURL))
	}
	return ""
}

func (r *Reader) rememberedServer() []string {
	content, _ := os.ReadFile(r.serverFile())
	return strings.Fields(string(content))
}

// heardServer returns nil if the gateway has not replied yet.
func heardServer(gateway *remote.Client) []string {
	protocol, heard := gateway.Protocol()
	if !heard {
		return nil
	}
	return append([]string{strconv.Itoa(protocol)}, gateway.Capabilities()...)
}

// serverAt returns an answerer that asks the gateway. It probes one that it has never met.
func (r *Reader) serverAt(ctx context.Context, gateway *remote.Client) query.Answerer {
	said := r.rememberedServer()
	if len(said) == 0 {
		gateway.Probe(ctx)
		said = heardServer(gateway)
	}
	if len(said) == 0 || said[0] == "0" {
		return query.Relay(func(context.Context, query.Lookup) (query.Answer, error) { return nil, remote.ErrNotOurServer })
	}
	return api.Client{Gateway: gateway, Capabilities: said[1:]}
}

func (r *Reader) rememberServer(gateway *remote.Client) {
	said := heardServer(gateway)
	if said != nil && !slices.Equal(said, r.rememberedServer()) && r.serverFile() != "" {
		_ = disk.Replace(r.serverFile(), []byte(strings.Join(said, " ")))
	}
}
