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

// Engine is a connection to one engine.
type Engine struct {
	api *client.Client
	// plain reaches the same engine, for the two requests that the client cannot send faithfully.
	plain *http.Client
}

// ErrNoContainer is wrapped where a container does not exist.
var ErrNoContainer = errors.New("there is no container")

// Connect uses DOCKER_HOST, else the usual socket of Docker, rootless Docker, Docker Desktop or podman.
func Connect(ctx context.Context) (*Engine, error) {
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
	return &Engine{api, &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}, nil
}

func usualSocket() string {
	rootless := os.Getenv("XDG_RUNTIME_DIR")
	home, _ := os.UserHomeDir()
	for _, socket := range []string{
		"/var/run/docker.sock", filepath.Join(rootless, "docker.sock"), filepath.Join(home, ".docker/run/docker.sock"), filepath.Join(home, ".docker/desktop/docker.sock"),
		filepath.Join(rootless, "podman/podman.sock"), "/run/podman/podman.sock",
	} {
		if _, err := os.Stat(socket); err == nil && filepath.IsAbs(socket) {
			return socket
		}
	}
	return ""
}

// Host is the engine's address.
func (e *Engine) Host() string { return e.api.DaemonHost() }

// IsLocal reports whether the paths that the engine mounts are this machine's.
func (e *Engine) IsLocal() bool {
	address, err := url.Parse(e.Host())
	return err == nil && (address.Scheme != "tcp" || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback())
}

// post returns the id of what the request made.
func (e *Engine) post(ctx context.Context, path string, parameters url.Values, body []byte) (string, error) {
	address := fmt.Sprintf("http://engine/v%s%s?%s", e.api.ClientVersion(), path, parameters.Encode())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := e.plain.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var reply struct{ ID, Message string }
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&reply); err != nil || reply.ID == "" || response.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("the engine answered %s: %s", response.Status, reply.Message)
	}
	return reply.ID, nil
}

// Commit saves a container's filesystem as an image. It says pause=true outright: the client leaves
// that to the engine's default, and podman's is not to. podman also needs a body.
func (e *Engine) Commit(ctx context.Context, container, image string) error {
	repository, tag, _ := strings.Cut(image, ":")
	_, err := e.post(ctx, "/commit", url.Values{"container": {container}, "repo": {repository}, "tag": {tag}, "pause": {"true"}}, []byte("{}"))
	return err
}

// CheckImage fails if the engine lacks an image.
func (e *Engine) CheckImage(ctx context.Context, image string) error {
	_, err := e.api.ImageInspect(ctx, image)
	return err
}

// RemoveImage fails while a container uses the image.
func (e *Engine) RemoveImage(ctx context.Context, image string) error {
	_, err := e.api.ImageRemove(ctx, image, client.ImageRemoveOptions{})
	return unlessGone(err)
}

func unlessGone(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// WithLabel lists the names of the containers, stopped ones too, that have a label.
func (e *Engine) WithLabel(ctx context.Context, key, value string) (names []string, err error) {
	// The value is compared here: engines differ on how to filter by one that holds a comma or an equals sign.
	list, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", key)})
	for _, c := range list.Items {
		if c.Labels[key] == value && len(c.Names) > 0 {
			names = append(names, strings.TrimPrefix(c.Names[0], "/"))
		}
	}
	return names, err
}

// Start starts a container, unless it is running.
func (e *Engine) Start(ctx context.Context, id string) error {
	_, err := e.api.ContainerStart(ctx, id, client.ContainerStartOptions{})
	return err
}

// Stop ends a container if it exists. It allows little time, unless the container has a volume: all else that it would save is about to be discarded.
func (e *Engine) Stop(ctx context.Context, id string) error {
	c, err := e.Inspect(ctx, id)
	if errors.Is(err, ErrNoContainer) {
		return nil
	} else if err != nil {
		return err
	}
	if c.State.Paused {
		if _, err := e.api.ContainerUnpause(ctx, id, client.ContainerUnpauseOptions{}); err != nil {
			return err
		}
	}
	var options client.ContainerStopOptions
	if !slices.ContainsFunc(c.Mounts, func(mount Mount) bool { return mount.Type == "volume" && mount.RW }) {
		options.Timeout = new(1)
	}
	_, err = e.api.ContainerStop(ctx, id, options)
	return unlessGone(err)
}

// Rename does nothing if the container has that name already.
func (e *Engine) Rename(ctx context.Context, id, name string) error {
	c, err := e.Inspect(ctx, id)
	if err == nil && c.Name != name {
		_, err = e.api.ContainerRename(ctx, id, client.ContainerRenameOptions{NewName: name})
	}
	return err
}

// Remove deletes a container if it exists, and keeps its volumes.
func (e *Engine) Remove(ctx context.Context, id string) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, err := e.api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true})
		if _, lookErr := e.Inspect(ctx, id); errors.Is(lookErr, ErrNoContainer) {
			return nil
		}
		// Docker refuses while it is removing the container itself, as it does after stopping one with AutoRemove.
		if !errdefs.IsConflict(err) || time.Now().After(deadline) {
			return err
		}
	}
}
