package container

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
)

func (c *Container) networks() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.NetworkSettings.Networks)), func(name string) bool { return name == "none" || name == "host" })
}

// endpoints sets apart the network that the container was created on: before API 1.44, a new one can be given only that.
func (c *Container) endpoints() (first, others map[string]object) {
	first, others = map[string]object{}, map[string]object{}
	names, mode := c.networks(), c.HostConfig.NetworkMode
	main := slices.IndexFunc(names, func(name string) bool { return name == mode || name == "bridge" && mode == "default" })
	if main < 0 {
		main = slices.IndexFunc(names, func(name string) bool {
			return strings.HasPrefix(string(c.NetworkSettings.Networks[name]["NetworkID"]), `"`+mode)
		})
	}
	for i, name := range names {
		if i == max(main, 0) {
			first[name] = c.endpoint(name)
		} else {
			others[name] = c.endpoint(name)
		}
	}
	return first, others
}

// endpoint keeps what was asked of a network, and not what the engine handed out.
func (c *Container) endpoint(name string) object {
	asked := maps.Clone(c.NetworkSettings.Networks[name])
	maps.DeleteFunc(asked, func(key string, _ json.RawMessage) bool {
		return !slices.Contains([]string{"IPAMConfig", "Links", "Aliases", "DriverOpts", "GwPriority"}, key)
	})
	// Before API 1.45, the engine adds the container's short id.
	var aliases []string
	if json.Unmarshal(asked["Aliases"], &aliases) == nil {
		asked["Aliases"] = encode(slices.DeleteFunc(aliases, func(alias string) bool { return alias == fmt.Sprintf("%.12s", c.ID) }))
	}
	return asked
}

func (e *Engine) connect(ctx context.Context, id string, endpoints map[string]object) error {
	for _, name := range slices.Sorted(maps.Keys(endpoints)) {
		var asked network.EndpointSettings
		err := json.Unmarshal(encode(endpoints[name]), &asked)
		if err == nil {
			_, err = e.api.NetworkConnect(ctx, name, client.NetworkConnectOptions{Container: id, EndpointConfig: &asked})
		}
		if err != nil {
			return fmt.Errorf("connecting to the network %s: %w", name, err)
		}
	}
	return nil
}
