package container

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/moby/moby/client"

	"egg-checkpoint/internal/snapshot/filetree"
)

// madeByEngine are the paths that the engine sets up anew for each container, and so are no change.
var madeByEngine = []string{
	"/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/etc/mtab", "/.dockerenv", "/run/.containerenv", "/run/secrets",
	"/dev", "/proc", "/sys",
}

// ChangesSince compares a container's filesystem with an image. The engine's own diff is against
// the image that the container started from, so both are exported, through a scratch container that never runs.
func (cl *Client) ChangesSince(ctx context.Context, c *Info, image, scratchName string) ([]filetree.Change, error) {
	// The image has the container's labels, by which the scratch one would be mistaken for it.
	blank := map[string]string{}
	for key := range c.Config.Labels {
		blank[key] = ""
	}
	if err := cl.Remove(ctx, scratchName); err != nil {
		return nil, err
	}
	body := object{
		"Image": encode(image), "Labels": encode(blank), "Cmd": encode([]string{"never-run"}),
		"HostConfig": encode(object{"NetworkMode": encode("none")}),
	}
	scratch, err := cl.post(ctx, "/containers/create", url.Values{"name": {scratchName}}, encode(body))
	if err != nil {
		return nil, err
	}
	defer func() {
		_, _ = cl.api.ContainerRemove(context.WithoutCancel(ctx), scratch, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	}()
	ignored := slices.Concat(madeByEngine, c.TmpfsMounts())
	for _, mount := range c.Mounts {
		ignored = append(ignored, mount.Destination)
	}
	before, err := cl.files(ctx, scratch, ignored)
	if err != nil {
		return nil, err
	}
	after, err := cl.files(ctx, c.ID, ignored)
	// The engine also makes the parent folders of an ignored path, so they are no change either.
	return slices.DeleteFunc(filetree.Diff(before, after), func(change filetree.Change) bool {
		leadsToIgnored := slices.ContainsFunc(ignored, func(other string) bool { return strings.HasPrefix(other, change.Path+"/") })
		return change.Kind != filetree.Modified && leadsToIgnored
	}), err
}

func (cl *Client) files(ctx context.Context, id string, ignored []string) (m filetree.Manifest, err error) {
	export, err := cl.api.ContainerExport(ctx, id, client.ContainerExportOptions{})
	if err != nil {
		return nil, err
	}
	defer export.Close()
	for archive := tar.NewReader(export); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return m, nil
		}
		digest := sha256.New()
		if err == nil {
			_, err = io.Copy(digest, archive)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the container's files: %w", err)
		}
		name := path.Clean("/" + header.Name)
		if name != "/" && !slices.ContainsFunc(ignored, func(other string) bool { return strings.HasPrefix(name+"/", other+"/") }) {
			m = append(m, filetree.Entry{
				Path: name, Mode: header.FileInfo().Mode(), Owner: header.Uid, Group: header.Gid,
				Content: string(digest.Sum(nil)) + header.Linkname,
			})
		}
	}
}
