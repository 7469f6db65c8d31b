package reader

import (
	"context"
	"os"
	"strconv"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/serve/api"
	"egg-checkpoint/remote"
)

func (r *Reader) protocolFile() string {
	if root, _ := r.CacheRoot(); root != "" {
		return cache.GatewayFile(root, gitinfo.Redact(r.Settings.GatewayURL))
	}
	return ""
}

func (r *Reader) rememberedProtocol() (protocol int, known bool) {
	content, _ := os.ReadFile(r.protocolFile())
	protocol, err := strconv.Atoi(string(content))
	return protocol, err == nil
}

// isOurServer probes a gateway that it has never met. A wrong memory costs a request, and never
// changes an answer: every reply tells which kind of gateway sent it.
func (r *Reader) isOurServer(ctx context.Context, gateway *remote.Client) bool {
	protocol, known := r.rememberedProtocol()
	if !known {
		gateway.Probe(ctx)
		protocol, _ = gateway.Protocol()
	}
	return protocol >= api.Version
}

func (r *Reader) rememberProtocol(gateway *remote.Client) {
	protocol, heard := gateway.Protocol()
	if remembered, known := r.rememberedProtocol(); heard && (!known || remembered != protocol) && r.protocolFile() != "" {
		_ = disk.Replace(r.protocolFile(), []byte(strconv.Itoa(protocol)))
	}
}
