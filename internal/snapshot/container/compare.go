package container

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// isolationSettings lists the host settings that bound what a container can reach or use.
var isolationSettings = []string{
	"NetworkMode", "PortBindings", "PublishAllPorts",
	"Privileged", "CapAdd", "CapDrop", "SecurityOpt", "ReadonlyRootfs", "MaskedPaths", "ReadonlyPaths",
	"Devices", "DeviceRequests", "DeviceCgroupRules",
	"PidMode", "IpcMode", "UTSMode", "UsernsMode", "CgroupnsMode", "GroupAdd", "Sysctls", "Runtime",
	"Memory", "MemorySwap", "MemoryReservation", "NanoCpus", "CpuQuota", "CpuPeriod", "CpuShares", "CpusetCpus",
	"PidsLimit", "Ulimits", "ShmSize",
}

// Differences names the limits and isolation settings in which other differs from c. Labels may have been added to other.
func (c *Info) Differences(other *Info) (names []string) {
	ours, theirs := c.settings(), other.settings()
	for _, key := range isolationSettings {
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
		"Tmpfs":    slices.Equal(c.TmpfsMounts(), other.TmpfsMounts()),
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

// canonical turns a setting into text for comparing. Order does not count, and null, "", 0, false and [] are all the same.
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
