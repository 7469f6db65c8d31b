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

func (c *Info) networks() []string {
	names := slices.Sorted(maps.Keys(c.NetworkSettings.Networks))
	return slices.DeleteFunc(names, func(name string) bool { return name == "none" || name == "host" })
}

// endpoints returns the settings of the network that the container was created on, and those of its other networks.
// Before API 1.44, a new container can be given only one.
func (c *Info) endpoints() (first, others map[string]object) {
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

// endpoint returns the settings that were asked of a network, without those that the engine handed out, such as an address.
func (c *Info) endpoint(name string) object {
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

func (cl *Client) joinNetworks(ctx context.Context, id string, endpoints map[string]object) error {
	for _, name := range slices.Sorted(maps.Keys(endpoints)) {
		var asked network.EndpointSettings
		err := json.Unmarshal(encode(endpoints[name]), &asked)
		if err == nil {
			_, err = cl.api.NetworkConnect(ctx, name, client.NetworkConnectOptions{Container: id, EndpointConfig: &asked})
		}
		if err != nil {
			return fmt.Errorf("connecting to the network %s: %w", name, err)
		}
	}
	return nil
}
