package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

func encode[T any](value T) json.RawMessage {
	// Only strings and JSON that was just decoded come here.
	encoded, _ := json.Marshal(value)
	return encoded
}

// Recreate makes a stopped container with all the settings of another, and a different image.
// The settings go as raw JSON, since the client's types would drop those that they do not know.
func (e *Engine) Recreate(ctx context.Context, like *Container, image, name string) (*Container, error) {
	settings := like.settings()
	body := settings.Config
	body["Image"] = encode(image)
	// Docker refuses these where they are another's.
	if strings.HasPrefix(like.HostConfig.NetworkMode, "container:") {
		delete(body, "Hostname")
		delete(body, "ExposedPorts")
	} else if like.HostConfig.UTSMode == "host" {
		delete(body, "Hostname")
	}
	respellUlimits(settings.HostConfig)
	keepVolumes(settings.HostConfig, like.Mounts)
	body["HostConfig"], body["NetworkingConfig"] = encode(settings.HostConfig), encode(object{"EndpointsConfig": encode(like.endpoints())})
	id, err := e.post(ctx, "/containers/create", url.Values{"name": {name}}, encode(body))
	if err != nil {
		return nil, err
	}
	return e.Inspect(ctx, id)
}

// respellUlimits turns podman's RLIMIT_NOFILE, which it does not take back, into nofile.
func respellUlimits(host object) {
	var limits []struct {
		Name       string
		Soft, Hard json.Number
	}
	if json.Unmarshal(host["Ulimits"], &limits) != nil {
		return
	}
	for i := range limits {
		limits[i].Name = strings.ToLower(strings.TrimPrefix(limits[i].Name, "RLIMIT_"))
	}
	host["Ulimits"] = encode(limits)
}

// keepVolumes names each anonymous volume, or the new container would get an empty one in its place.
func keepVolumes(host object, mounts []Mount) {
	var binds []string
	var specs []object
	_, _ = json.Unmarshal(host["Binds"], &binds), json.Unmarshal(host["Mounts"], &specs)
	for _, mount := range mounts {
		if mount.Type != "volume" || slices.ContainsFunc(binds, func(bind string) bool {
			return strings.Contains(strings.ReplaceAll(bind+":", "/:", ":"), ":"+mount.Destination+":")
		}) {
			continue
		}
		if i := slices.IndexFunc(specs, func(spec object) bool { return canonical(spec["Target"]) == canonical(encode(mount.Destination)) }); i >= 0 {
			specs[i]["Source"] = encode(mount.Name)
			host["Mounts"] = encode(specs)
			continue
		}
		bind := mount.Name + ":" + mount.Destination
		if !mount.RW {
			bind += ":ro"
		}
		binds = append(binds, bind)
		host["Binds"] = encode(binds)
	}
}

// endpoints keeps what was asked of each network, and not what the engine handed out.
func (c *Container) endpoints() map[string]object {
	endpoints := map[string]object{}
	for _, network := range c.networks() {
		endpoints[network] = maps.Clone(c.NetworkSettings.Networks[network])
		maps.DeleteFunc(endpoints[network], func(key string, _ json.RawMessage) bool {
			return !slices.Contains([]string{"IPAMConfig", "Links", "Aliases", "DriverOpts"}, key)
		})
	}
	return endpoints
}

func (c *Container) networks() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.NetworkSettings.Networks)), func(name string) bool { return name == "none" || name == "host" })
}

// confining lists the host settings that bound what a container can reach or use.
var confining = []string{
	"NetworkMode", "PortBindings", "PublishAllPorts", "Privileged", "CapAdd", "CapDrop", "SecurityOpt", "ReadonlyRootfs", "MaskedPaths", "ReadonlyPaths",
	"Devices", "DeviceRequests", "DeviceCgroupRules", "PidMode", "IpcMode", "UTSMode", "UsernsMode", "CgroupnsMode", "GroupAdd", "Sysctls", "Runtime",
	"Memory", "MemorySwap", "MemoryReservation", "NanoCpus", "CpuQuota", "CpuPeriod", "CpuShares", "CpusetCpus", "PidsLimit", "Ulimits", "ShmSize",
}

// Differences names the confining settings in which other is not like c. Labels may have been added to other.
func (c *Container) Differences(other *Container) (names []string) {
	ours, theirs := c.settings(), other.settings()
	for _, key := range confining {
		if canonical(ours.HostConfig[key]) != canonical(theirs.HostConfig[key]) {
			names = append(names, key)
		}
	}
	sameLabels := true
	for key, value := range c.Config.Labels {
		sameLabels = sameLabels && other.Config.Labels[key] == value
	}
	for name, same := range map[string]bool{
		"User":     canonical(ours.Config["User"]) == canonical(theirs.Config["User"]),
		"Mounts":   canonical(encode(c.Mounts)) == canonical(encode(other.Mounts)),
		"Tmpfs":    slices.Equal(c.Temporary(), other.Temporary()),
		"Networks": slices.Equal(c.networks(), other.networks()),
		"Labels":   sameLabels,
	} {
		if !same {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// canonical spells a setting so that order does not count, and all the ways of saying nothing are the same.
func canonical(value json.RawMessage) string {
	var list []json.RawMessage
	var fields object
	var parts []string
	switch {
	case json.Unmarshal(value, &list) == nil:
		for _, item := range list {
			parts = append(parts, canonical(item))
		}
	case json.Unmarshal(value, &fields) == nil:
		for key, field := range fields {
			parts = append(parts, fmt.Sprintf("%q:{%s}", key, canonical(field)))
		}
	case !slices.Contains([]string{`""`, "0", "false"}, string(value)):
		return string(value)
	}
	slices.Sort(parts)
	return strings.Join(parts, ",")
}
