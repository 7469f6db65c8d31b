// Package container talks to a container engine through the Docker Engine API: Docker's own, or podman's.
package container

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"egg-checkpoint/internal/base/fault"
)

// Client is a connection to one container engine.
type Client struct {
	api *client.Client
	// raw reaches the same engine, for the requests whose fields the library's types would drop.
	raw *http.Client
}

// ErrNotFound is wrapped where a container does not exist.
var ErrNotFound = errors.New("there is no container")

// Connect reaches the engine at DOCKER_HOST, or else at the usual socket of Docker, rootless Docker, Docker Desktop or podman.
func Connect(ctx context.Context) (*Client, error) {
	if address, err := url.Parse(os.Getenv(client.EnvOverrideHost)); err == nil && address.Scheme == "ssh" {
		return nil, fault.WithNext(fmt.Errorf("DOCKER_HOST is ssh://%s, and an engine cannot be reached over ssh", address.Host),
			"Run egg-checkpoint on %s, where the container's folders are too.", address.Hostname())
	}
	options := []client.Opt{client.FromEnv}
	if os.Getenv(client.EnvOverrideHost) == "" {
		if socket := usualSocket(); socket != "" {
			options = append(options, client.WithHost("unix://"+socket))
		}
	}
	api, err := client.New(options...)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
		defer cancel()
		_, err = api.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true})
	}
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("there is no container engine to talk to: %w", err),
			"Start Docker or `podman system service`, and set DOCKER_HOST to its socket.")
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return api.Dialer()(ctx) }
	transport := &http.Transport{DialContext: dial, DisableKeepAlives: true}
	return &Client{api: api, raw: &http.Client{Transport: transport}}, nil
}

func usualSocket() string {
	rootless := os.Getenv("XDG_RUNTIME_DIR")
	home, _ := os.UserHomeDir()
	for _, socket := range []string{
		"/var/run/docker.sock", filepath.Join(rootless, "docker.sock"),
		filepath.Join(home, ".docker/run/docker.sock"), filepath.Join(home, ".docker/desktop/docker.sock"),
		filepath.Join(rootless, "podman/podman.sock"), "/run/podman/podman.sock",
	} {
		if _, err := os.Stat(socket); err == nil && filepath.IsAbs(socket) {
			return socket
		}
	}
	return ""
}

// Host is the engine's address.
func (cl *Client) Host() string { return cl.api.DaemonHost() }

// post sends a request without the library's types, and returns the id of what it made.
func (cl *Client) post(ctx context.Context, path string, parameters url.Values, body []byte) (string, error) {
	address := fmt.Sprintf("http://engine/v%s%s?%s", cl.api.ClientVersion(), path, parameters.Encode())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := cl.raw.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var reply struct{ ID, Message string }
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&reply)
	if err != nil || reply.ID == "" || response.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("the engine answered %s: %s", response.Status, reply.Message)
	}
	return reply.ID, nil
}

// Commit saves a container's filesystem as an image. It says pause=true outright: the client leaves
// that to the engine's default, and podman's is not to. podman also needs a body.
func (cl *Client) Commit(ctx context.Context, container, image string) error {
	repository, tag, _ := strings.Cut(image, ":")
	parameters := url.Values{"container": {container}, "repo": {repository}, "tag": {tag}, "pause": {"true"}}
	_, err := cl.post(ctx, "/commit", parameters, []byte("{}"))
	return err
}

// CheckImage fails if the engine lacks an image.
func (cl *Client) CheckImage(ctx context.Context, image string) error {
	_, err := cl.api.ImageInspect(ctx, image)
	return err
}

// RemoveImage deletes an image if it exists. It fails while a container uses the image.
func (cl *Client) RemoveImage(ctx context.Context, image string) error {
	_, err := cl.api.ImageRemove(ctx, image, client.ImageRemoveOptions{})
	return ignoreNotFound(err)
}

func ignoreNotFound(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// NamesWithLabel lists the names of the containers, stopped ones too, that have a label.
func (cl *Client) NamesWithLabel(ctx context.Context, key, value string) (names []string, err error) {
	// The value is compared here: engines differ on how to filter by one that holds a comma or an equals sign.
	list, err := cl.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", key)})
	for _, c := range list.Items {
		if c.Labels[key] == value && len(c.Names) > 0 {
			names = append(names, strings.TrimPrefix(c.Names[0], "/"))
		}
	}
	return names, err
}

// Start starts a container, unless it is running.
func (cl *Client) Start(ctx context.Context, id string) error {
	_, err := cl.api.ContainerStart(ctx, id, client.ContainerStartOptions{})
	return err
}

// Stop ends a container if it exists. It allows only a second, since whatever the container would save is about
// to be discarded, unless the container has a writable volume.
func (cl *Client) Stop(ctx context.Context, id string) error {
	c, err := cl.Inspect(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if c.State.Paused {
		if _, err := cl.api.ContainerUnpause(ctx, id, client.ContainerUnpauseOptions{}); err != nil {
			return err
		}
	}
	var options client.ContainerStopOptions
	if !slices.ContainsFunc(c.Mounts, func(mount Mount) bool { return mount.Type == "volume" && mount.RW }) {
		options.Timeout = new(1)
	}
	_, err = cl.api.ContainerStop(ctx, id, options)
	return ignoreNotFound(err)
}

// Rename gives a container a name, unless it has that name already.
func (cl *Client) Rename(ctx context.Context, id, name string) error {
	c, err := cl.Inspect(ctx, id)
	if err == nil && c.Name != name {
		_, err = cl.api.ContainerRename(ctx, id, client.ContainerRenameOptions{NewName: name})
	}
	return err
}

// Remove deletes a container if it exists, and keeps its volumes.
func (cl *Client) Remove(ctx context.Context, id string) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, err := cl.api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true})
		if _, lookErr := cl.Inspect(ctx, id); errors.Is(lookErr, ErrNotFound) {
			return nil
		}
		// Docker refuses while it is removing the container itself, as it does after stopping one with AutoRemove.
		if !errdefs.IsConflict(err) || time.Now().After(deadline) {
			return err
		}
	}
}
