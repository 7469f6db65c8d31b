//go:build linux

package acceptance

import (
	"archive/tar"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

// podman is a real engine on a scratch socket, with an image made from busybox.
type podman struct {
	t   *testing.T
	dir string
}

const testImage = "localhost/test:latest"

func startPodman(t *testing.T) *podman {
	t.Helper()
	needs(t, "podman")
	needs(t, "runc")
	busybox := needs(t, "busybox")
	//nolint:usetesting // A socket's path must be short, and that of t.TempDir may not be.
	p := &podman{t, testkit.Must(os.MkdirTemp("/tmp", "egg"))}
	testkit.WriteFile(t, filepath.Join(p.dir, "containers.conf"),
		"[containers]\ndefault_ulimits = [\"nofile=4096:4096\", \"nproc=4096:4096\"]\n"+
			"[engine]\nruntime = \"runc\"\nevents_logger = \"file\"\ncgroup_manager = \"cgroupfs\"\n"+
			// Otherwise conmon stays for minutes after each exec.
			"exit_command_delay = 2\n")
	service := p.command("system", "service", "--time=0", p.host())
	t.Cleanup(func() {
		_ = p.command("rm", "--all", "--force", "--time=0").Run()
		_ = service.Process.Kill()
		_ = service.Wait()
		_ = exec.Command("umount", filepath.Join(p.dir, "root", "overlay")).Run()
		_ = os.RemoveAll(p.dir)
	})
	testkit.Check(t, service.Start())
	p.importImage(busybox)
	if !eventually(func() bool { _, err := os.Stat(filepath.Join(p.dir, "api.sock")); return err == nil }) {
		t.Fatal("podman did not start")
	}
	return p
}

func (p *podman) host() string { return "unix://" + filepath.Join(p.dir, "api.sock") }

func (p *podman) command(args ...string) *exec.Cmd {
	var places []string
	for _, name := range []string{"root", "runroot", "tmpdir", "network-config-dir"} {
		places = append(places, "--"+name, filepath.Join(p.dir, name))
	}
	command := exec.Command("podman", append(places, args...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "CONTAINERS_CONF=" + filepath.Join(p.dir, "containers.conf")}
	return command
}

func (p *podman) run(args ...string) string {
	p.t.Helper()
	done := finish(p.command(args...))
	if done.code != 0 {
		p.t.Fatalf("podman %v: %s", args, done.stderr)
	}
	return strings.TrimSpace(done.stdout)
}

func (p *podman) importImage(busybox string) {
	path, program := filepath.Join(p.dir, "image.tar"), testkit.Must(os.ReadFile(busybox))
	file := testkit.Must(os.Create(path))
	archive := tar.NewWriter(file)
	testkit.Check(p.t, archive.WriteHeader(&tar.Header{Name: "bin/busybox", Mode: 0o755, Size: int64(len(program))}))
	testkit.Must(archive.Write(program))
	for _, applet := range []string{"sh", "sleep", "cat", "ls", "rm", "grep"} {
		link := &tar.Header{Name: "bin/" + applet, Typeflag: tar.TypeSymlink, Linkname: "busybox", Mode: 0o777}
		testkit.Check(p.t, archive.WriteHeader(link))
	}
	testkit.Check(p.t, cmp.Or(archive.Close(), file.Close()))
	p.run("import", path, testImage)
}

// start runs a container without a network: a bridge would change this machine's firewall.
func (p *podman) start(name string, flags ...string) {
	p.t.Helper()
	idle := []string{testImage, "sh", "-c", "trap exit TERM; sleep 1000 & wait"}
	p.run(slices.Concat([]string{"run", "--detach", "--network=none", "--name", name}, flags, idle)...)
	p.t.Cleanup(func() { _ = p.command("rm", "--all", "--force", "--time=0").Run() })
}

func (p *podman) sh(name, script string) string {
	p.t.Helper()
	return p.run("exec", name, "sh", "-c", script)
}

func (p *podman) containers() string {
	p.t.Helper()
	return p.run("ps", "--all", "--format", "{{.Names}} {{.State}}")
}
