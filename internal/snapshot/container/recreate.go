package container

import (
	"context"
	"encoding/json"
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
func (cl *Client) Recreate(ctx context.Context, original *Info, image, name string) (*Info, error) {
	settings := original.settings()
	body := settings.Config
	body["Image"] = encode(image)
	// Docker refuses these settings for a container that shares another's network, or the host's name.
	if strings.HasPrefix(original.HostConfig.NetworkMode, "container:") {
		delete(body, "Hostname")
		delete(body, "ExposedPorts")
	} else if original.HostConfig.UTSMode == "host" {
		delete(body, "Hostname")
	}
	renameUlimits(settings.HostConfig)
	keepVolumes(settings.HostConfig, original.Mounts)
	first, others := original.endpoints()
	cl.keepChosenMACs(original, body, first, others)
	body["HostConfig"] = encode(settings.HostConfig)
	body["NetworkingConfig"] = encode(object{"EndpointsConfig": encode(first)})
	id, err := cl.post(ctx, "/containers/create", url.Values{"name": {name}}, encode(body))
	if err == nil {
		err = cl.joinNetworks(ctx, id, others)
	}
	if err != nil {
		return nil, err
	}
	return cl.Inspect(ctx, id)
}

// renameUlimits turns podman's RLIMIT_NOFILE, which it does not take back, into nofile.
func renameUlimits(host object) {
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

// keepVolumes mounts each anonymous volume by its generated name, or the new container would get an empty one in its place.
func keepVolumes(host object, mounts []Mount) {
	var binds []string
	var specs []object
	// Either setting may be missing.
	_ = json.Unmarshal(host["Binds"], &binds)
	_ = json.Unmarshal(host["Mounts"], &specs)
	for _, mount := range mounts {
		// A bind is SOURCE:DESTINATION[:OPTIONS], and its destination may end in a slash.
		isThisBind := func(bind string) bool {
			fields := strings.ReplaceAll(bind+":", "/:", ":")
			return strings.Contains(fields, ":"+mount.Destination+":")
		}
		if mount.Type != "volume" || slices.ContainsFunc(binds, isThisBind) {
			continue
		}
		isThisMount := func(spec object) bool { return canonical(spec["Target"]) == canonical(encode(mount.Destination)) }
		if i := slices.IndexFunc(specs, isThisMount); i >= 0 {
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
