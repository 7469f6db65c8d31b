package container

import (
	"context"
	"net"
	"net/url"
	"os"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

// SeesFolder reports whether a folder in a container is one on this machine, and does not merely have the same path on another.
func (cl *Client) SeesFolder(ctx context.Context, id, inside, local string) bool {
	address, err := url.Parse(cl.Host())
	if err != nil || address.Scheme == "tcp" && address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback() {
		return false
	}
	engine, err := cl.api.Info(ctx, client.InfoOptions{})
	ownName, _ := os.Hostname()
	if err != nil || engine.Info.Name == ownName {
		return true
	}
	// A local socket leads to another host: a virtual machine that shares our folders, or the far end of a tunnel.
	return cl.hasSameTime(ctx, id, inside, local)
}

// hasSameTime compares the times at which two folders last changed. It allows for a change meanwhile, and for a coarse clock.
func (cl *Client) hasSameTime(ctx context.Context, id, inside, local string) bool {
	const slack = 2 * time.Second
	before, beforeErr := os.Stat(local)
	theirs, err := cl.api.ContainerStatPath(ctx, id, client.ContainerStatPathOptions{Path: inside})
	after, afterErr := os.Stat(local)
	if err != nil || beforeErr != nil || afterErr != nil {
		return !errdefs.IsNotFound(err)
	}
	return theirs.Stat.Mtime.After(before.ModTime().Add(-slack)) && theirs.Stat.Mtime.Before(after.ModTime().Add(slack))
}
