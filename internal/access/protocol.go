package access

import (
	"context"
	"os"
	"strconv"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/remote"
)

// Whether a gateway is egg's or our server is remembered in the cache. A wrong memory costs a request,
// and never changes an answer, since every reply says it again.

func (r *Reader) protocolFile() string {
	if root, _ := r.CacheRoot(); root != "" {
		return cache.HostFile(root, gitinfo.Redact(r.Settings.GatewayURL))
	}
	return ""
}

func (r *Reader) rememberedProtocol() (protocol int, known bool) {
	content, _ := os.ReadFile(r.protocolFile())
	protocol, err := strconv.Atoi(string(content))
	return protocol, err == nil
}

// isOurServer probes a gateway that it has never met.
func (r *Reader) isOurServer(ctx context.Context, gateway *remote.Client) bool {
	protocol, known := r.rememberedProtocol()
	if !known {
		gateway.Probe(ctx)
		protocol, _ = gateway.Protocol()
	}
	return protocol > 0
}

func (r *Reader) rememberProtocol(gateway *remote.Client) {
	protocol, heard := gateway.Protocol()
	if last, known := r.rememberedProtocol(); heard && (!known || last != protocol) && r.protocolFile() != "" {
		_ = disk.Replace(r.protocolFile(), []byte(strconv.Itoa(protocol)))
	}
}
