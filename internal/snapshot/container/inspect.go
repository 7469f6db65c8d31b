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

// object is JSON whose unknown fields must survive.
type object = map[string]json.RawMessage

// Container is what inspecting one tells.
type Container struct {
	ID, Name string
	State    struct{ Running, Paused bool }
	Config   struct {
		Labels map[string]string
	}
	HostConfig struct {
		NetworkMode, UTSMode string
		AutoRemove           bool
	}
	NetworkSettings struct{ Networks map[string]object }
	Mounts          []Mount
	// Raw is the whole reply. It holds the container's environment, and so its secrets.
	Raw json.RawMessage `json:"-"`
}

// Mount is a part of a container's filesystem that no image holds.
type Mount struct {
	Type, Name, Source, Destination string
	RW                              bool
}

// Inspect finds a container by its name or id.
func (e *Engine) Inspect(ctx context.Context, name string) (*Container, error) {
	result, err := e.api.ContainerInspect(ctx, name, client.ContainerInspectOptions{})
	if errdefs.IsNotFound(err) {
		return nil, fmt.Errorf("%w %s at %s", ErrNoContainer, name, e.Host())
	} else if err != nil && len(result.Raw) == 0 {
		// With a reply in hand, it does not matter that the client's own types cannot hold podman's.
		return nil, err
	}
	return Parse(result.Raw)
}

// Parse reads a Container's Raw.
func Parse(raw json.RawMessage) (*Container, error) {
	c := &Container{Raw: raw}
	if err := json.Unmarshal(raw, c); err != nil {
		return nil, fmt.Errorf("cannot read the container's settings: %w", err)
	}
	c.Name = strings.TrimPrefix(c.Name, "/")
	return c, nil
}

type rawSettings struct{ Config, HostConfig object }

func (c *Container) settings() rawSettings {
	settings := rawSettings{object{}, object{}}
	// Parse has read the same JSON.
	_ = json.Unmarshal(c.Raw, &settings)
	return settings
}

// Temporary lists the container's tmpfs mounts, which Docker leaves out of Mounts.
func (c *Container) Temporary() (destinations []string) {
	var mounts map[string]string
	_ = json.Unmarshal(c.settings().HostConfig["Tmpfs"], &mounts)
	return slices.Sorted(maps.Keys(mounts))
}
