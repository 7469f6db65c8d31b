package container

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

// object is a JSON object whose values stay raw, so that fields that we do not know survive.
type object = map[string]json.RawMessage

// Info is a container's state and settings, as the engine reports them.
type Info struct {
	ID, Name string
	State    struct{ Running, Paused bool }
	Config   struct {
		Labels     map[string]string
		Env        []string
		MacAddress string
	}
	HostConfig struct {
		NetworkMode, UTSMode string
		AutoRemove           bool
	}
	NetworkSettings struct{ Networks map[string]object }
	Mounts          []Mount
	// AskedMacAddress is our own addition to the reply of an engine that no longer has Config.MacAddress.
	AskedMacAddress string
	// Raw is the whole reply. It holds the container's environment, and so its secrets.
	Raw json.RawMessage `json:"-"`
}

// Mount is a part of a container's filesystem that no image holds.
type Mount struct {
	Type, Name, Source, Destination string
	RW                              bool
}

// Inspect finds a container by its name or id.
func (cl *Client) Inspect(ctx context.Context, name string) (*Info, error) {
	result, err := cl.api.ContainerInspect(ctx, name, client.ContainerInspectOptions{})
	if errdefs.IsNotFound(err) {
		return nil, fmt.Errorf("%w %s at %s", ErrNotFound, name, cl.Host())
	} else if err != nil && len(result.Raw) == 0 {
		// If there is a reply, the error only means that the library's types cannot decode podman's, and Parse can.
		return nil, err
	}
	c, err := Parse(result.Raw)
	if err != nil {
		return nil, err
	}
	return cl.withChosenMAC(ctx, c)
}

// Parse reads the engine's reply to an inspection, such as an Info's Raw.
func Parse(raw json.RawMessage) (*Info, error) {
	c := &Info{Raw: raw}
	if err := json.Unmarshal(raw, c); err != nil {
		return nil, fmt.Errorf("cannot read the container's settings: %w", err)
	}
	c.Name = strings.TrimPrefix(c.Name, "/")
	return c, nil
}

type rawSettings struct{ Config, HostConfig object }

func (c *Info) settings() rawSettings {
	settings := rawSettings{object{}, object{}}
	// Parse has read the same JSON.
	_ = json.Unmarshal(c.Raw, &settings)
	return settings
}

// TmpfsMounts lists the destinations of the container's tmpfs mounts, which Docker leaves out of Mounts.
func (c *Info) TmpfsMounts() (destinations []string) {
	var mounts map[string]string
	_ = json.Unmarshal(c.settings().HostConfig["Tmpfs"], &mounts)
	return slices.Sorted(maps.Keys(mounts))
}
