//go:build linux

package acceptance

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/internal/snapshot"
	"egg-checkpoint/internal/testkit"
)

// devWorld has a running dev container, dev, whose workspace is the checkout.
type devWorld struct {
	*world
	*podman
	workspace string
}

func newDevWorld(t *testing.T, engine *podman, flags ...string) devWorld {
	t.Helper()
	w := devWorld{newWorld(t), &podman{t, engine.dir}, ""}
	w.workspace = w.path("repos/shop")
	w.setenv("DOCKER_HOST=" + engine.host())
	testkit.WriteFile(t, w.path("repos/shop/main.go"), "good")
	w.start("dev", append(flags, "--label", "devcontainer.local_folder="+w.workspace, "--volume", w.workspace+":/workspaces/shop")...)
	w.sh("dev", "echo good >/state")
	return w
}

const spoil = "echo bad >/state; echo bad >/added; echo bad >/workspaces/shop/main.go; rm -rf /workspaces/shop/.git"

func (w devWorld) checkGood(t *testing.T, after string) {
	t.Helper()
	if got := w.containers(); !strings.HasPrefix(got, "dev ") || strings.Contains(got, "\n") {
		t.Fatalf("after %s, the containers are %q", after, got)
	}
	got := w.sh("dev", "cat /state /workspaces/shop/main.go; ls /added /workspaces/shop/.git/HEAD 2>/dev/null; true")
	if got != "good\ngood/workspaces/shop/.git/HEAD" {
		t.Fatalf("after %s, the container sees %q", after, got)
	}
}

func (w devWorld) create(target ...string) string {
	return strings.TrimSpace(w.ok(append([]string{"snapshot", "create", "--jq", ".id"}, target...)...))
}

func TestContainers(t *testing.T) {
	t.Parallel()
	engine := startPodman(t)
	for name, test := range map[string]func(*testing.T, *podman){
		"every type uses its declared strategy":       everyTypeUsesItsDeclaredStrategy,
		"a failed run changes nothing":                aFailedRunChangesNothing,
		"a restored container is as confined":         aRestoredContainerIsAsConfined,
		"a container that is gone, or removes itself": aContainerThatIsGoneComesBack,
		"a restore that fails is undone":              aRestoreThatFailsIsUndone,
		"a kill at any step leaves one container":     aKillAtAnyStepLeavesOneContainer,
		"work after a kill is kept":                   workAfterAKillIsKept,
		"a snapshot of version 1 is restored":         aSnapshotOfVersion1IsRestored,
		"a run has the remote user and environment":   aRunHasTheRemoteUserAndEnvironment,
		"a Compose project's siblings are named":      aComposeProjectsSiblingsAreNamed,
	} {
		t.Run(name, func(t *testing.T) { test(t, engine) })
	}
}

// A strategy counts as implemented only if it brings back what was lost.
func everyTypeUsesItsDeclaredStrategy(t *testing.T, engine *podman) {
	w := newDevWorld(t, engine)
	w.start("plain")
	cases := map[string]struct{ flag, value, container, file string }{
		snapshot.Container:    {"--container", "plain", "plain", "/marker"},
		snapshot.Devcontainer: {"--devcontainer", w.workspace, "dev", "/marker"},
		snapshot.Directory:    {"--dir", w.workspace, "dev", "/workspaces/shop/marker"},
	}
	for _, declared := range snapshot.Types() {
		c := cases[declared.Name]
		w.sh(c.container, "echo saved >"+c.file)
		var made snapshot.Snapshot
		testkit.Check(t, json.Unmarshal([]byte(w.ok("snapshot", "create", c.flag, c.value, "--json")), &made))
		w.sh(c.container, "rm "+c.file)
		w.ok("snapshot", "restore", made.ID, "--yes")
		restored := w.sh(c.container, "cat "+c.file)
		if made.Type != declared.Name || made.Strategy != declared.Strategy || made.Strategy == snapshot.None || restored != "saved" {
			t.Errorf("%+v is saved as %+v", declared, made)
		}
	}
}

func aFailedRunChangesNothing(t *testing.T, engine *podman) {
	w := newDevWorld(t, engine)
	run := w.world.command("snapshot", "run", "--devcontainer", ".", "--", "sh", "-c", spoil+"; cat; echo $PWD >&2; exit 7")
	run.Stdin = strings.NewReader("input")
	if done := finish(run); done.code != 7 || done.stdout != "input" || !strings.HasPrefix(done.stderr, "/workspaces/shop\n") {
		t.Errorf("got %+v", done)
	}
	w.checkGood(t, "a failure")

	// Named as a plain container, it still has its workspace covered.
	run = w.world.command("snapshot", "run", "--container", "dev", "--", "sh", "-c", spoil+"; sleep 1000")
	testkit.Check(t, run.Start())
	eventually(func() bool { _, err := os.Stat(w.path("repos/shop/.git")); return err != nil })
	testkit.Check(t, run.Process.Signal(os.Interrupt))
	if _ = run.Wait(); run.ProcessState.ExitCode() != 130 {
		t.Errorf("an interruption exits with %d", run.ProcessState.ExitCode())
	}
	w.checkGood(t, "an interruption")

	id := w.create("--devcontainer", ".")
	w.ok("snapshot", "run", "--devcontainer", ".", "--", "sh", "-c", "echo new >/state; echo new >new.go; rm /bin/grep")
	want := "added folder new.go\ndeleted container /bin/grep\nmodified container /state\n"
	if got := w.ok("snapshot", "diff", id, "--jq", `.[] | "\(.change) \(.in) \(.path)"`); got != want {
		t.Errorf("after a success, the changes are %q", got)
	}
}

func aRestoredContainerIsAsConfined(t *testing.T, engine *podman) {
	shared := t.TempDir()
	w := newDevWorld(t, engine, "--cap-drop=CHOWN,NET_BIND_SERVICE", "--security-opt=no-new-privileges",
		"--ulimit=nofile=512:512", "--ulimit=nproc=999:999", "--pids-limit=77", "--memory=64m",
		"--env=SECRET=hunter2", "--volume=/anonymous", "--volume="+shared+":/shared", "--volume="+shared+":/readable:ro",
		"--tmpfs=/scratch")
	const probe = `grep -E 'CapBnd|NoNewPrivs|Seccomp:' /proc/self/status; ulimit -n; ls /sys/class/net
		cat /anonymous/data; echo $SECRET; grep -o ' /readable [a-z0-9]* ro' /proc/mounts`
	const limits = "{{.Config.Labels}} {{.HostConfig.Memory}} {{.HostConfig.PidsLimit}} {{.HostConfig.NetworkMode}}"
	w.sh("dev", "echo kept >/anonymous/data")
	before := w.sh("dev", probe) + w.run("inspect", "--format", limits, "dev")
	created := finish(w.world.command("snapshot", "create", "--devcontainer", ".", "--jq", ".id"))
	w.sh("dev", spoil)
	restored := finish(w.world.command("snapshot", "restore", strings.TrimSpace(created.stdout), "--yes", "--json"))
	for _, done := range []result{created, restored} {
		if done.code != 0 || strings.Count(done.stderr, "not covered") != 3 || strings.Contains(done.stderr+done.stdout, "hunter2") {
			t.Errorf("want /anonymous, /shared and /scratch named: %+v", done)
		}
	}
	w.checkGood(t, "a restore")
	if after := w.sh("dev", probe) + w.run("inspect", "--format", limits, "dev"); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}

	// Images go with their snapshots, but for the one in use.
	w.ok("snapshot", "prune", "--keep", "0")
	if left := testkit.Must(os.ReadDir(w.path("home/.local/share/egg-checkpoint/snapshots/images"))); len(left) != 1 {
		t.Errorf("%d images wait to be removed", len(left))
	}
}

func aContainerThatIsGoneComesBack(t *testing.T, engine *podman) {
	w := newDevWorld(t, engine, "--rm")
	id := w.create("--container", "dev")
	w.sh("dev", spoil)
	w.ok("snapshot", "restore", id, "--yes")
	w.checkGood(t, "restoring one that removes itself")
	w.sh("dev", spoil)
	w.run("rm", "--force", "--time=0", "dev")
	w.ok("snapshot", "restore", id, "--yes")
	w.checkGood(t, "restoring one that was removed")
}

func aRestoreThatFailsIsUndone(t *testing.T, engine *podman) {
	w := newDevWorld(t, engine)
	// A container made from this state has no shell to start with.
	w.sh("dev", "echo bad >/workspaces/shop/main.go; busybox mv /bin/sh /bin/gone")
	id := w.create("--container", "dev")
	w.run("exec", "dev", "busybox", "sh", "-c", "busybox mv /bin/gone /bin/sh; echo -n good >/workspaces/shop/main.go")
	if done := finish(w.world.command("snapshot", "restore", id, "--yes")); done.code != 1 || !strings.Contains(done.stderr, "was undone") {
		t.Errorf("got %+v", done)
	}
	w.checkGood(t, "a failed restore")
}

func aKillAtAnyStepLeavesOneContainer(t *testing.T, engine *podman) {
	w, random := newDevWorld(t, engine), rand.New(rand.NewPCG(5, 6))
	id, journal := w.create("--devcontainer", "."), w.path("home/.local/share/egg-checkpoint/snapshots/journal")
	for range 6 {
		w.sh("dev", spoil)
		restore := w.world.command("snapshot", "restore", id, "--yes")
		testkit.Check(t, restore.Start())
		eventually(func() bool { begun, _ := filepath.Glob(journal + "/*.json"); return len(begun) > 0 })
		time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
		_ = restore.Process.Kill()
		_ = restore.Wait()
		w.ok("snapshot", "restore", id, "--yes")
		w.checkGood(t, "a kill")
	}
}

func workAfterAKillIsKept(t *testing.T, engine *podman) {
	w := newDevWorld(t, engine)
	run := w.world.command("snapshot", "run", "--devcontainer", ".", "--", "sh", "-c", "echo >started; sleep 1000")
	testkit.Check(t, run.Start())
	eventually(func() bool { _, err := os.Stat(w.path("repos/shop/started")); return err == nil })
	_ = run.Process.Kill()
	_ = run.Wait()
	w.sh("dev", "echo later >/state")
	id := strings.TrimSpace(w.ok("snapshot", "list", "--jq", ".[0].id"))
	w.ok("snapshot", "diff", id)
	w.ok("snapshot", "prune", "--keep", "0")
	if got := w.sh("dev", "cat /state; ls /workspaces/shop/started"); got != "later\n/workspaces/shop/started" {
		t.Errorf("the container sees %q", got)
	}

	// A rollback that is killed before its last step leaves the old container beside the new one.
	w.run("rename", "dev", "dev-egg-checkpoint-old")
	w.start("dev", "--volume", w.workspace+":/workspaces/shop")
	w.ok("snapshot", "restore", id, "--yes")
	w.checkGood(t, "a restore")
	leftover := w.ok("snapshot", "list", "--jq", `.[] | select(.reason | startswith("before removing")).id`)
	w.ok("snapshot", "restore", strings.TrimSpace(leftover), "--yes")
	if got := w.sh("dev", "cat /state"); got != "later" {
		t.Errorf("the old container's snapshot has %q", got)
	}

	// One that is killed earlier leaves no container with the name.
	w.run("rename", "dev", "dev-egg-checkpoint-old")
	w.ok("snapshot", "restore", id, "--yes")
	w.checkGood(t, "a restore without the name")
}

// The sample is the record of a container that is long gone. Its image is made anew.
func aSnapshotOfVersion1IsRestored(t *testing.T, engine *podman) {
	const id = "snap-31d03c17b07e"
	w := newWorld(t)
	w.setenv("DOCKER_HOST="+engine.host(), "EGG_CHECKPOINT_DATA_DIR="+w.openSample("1-container"))
	t.Cleanup(func() { engine.run("rm", "--all", "--force", "--time=0") })
	engine.run("tag", testImage, "localhost/egg-checkpoint-snapshot:"+id)
	w.ok("snapshot", "restore", id, "--yes")
	const format = "{{.State.Status}} {{.Config.Labels.purpose}} {{.HostConfig.PidsLimit}} {{.HostConfig.NetworkMode}}"
	if got := engine.run("inspect", "--format", format, "kept"); got != "running sample 77 none" {
		t.Errorf("the container is %q", got)
	}
}

func aRunHasTheRemoteUserAndEnvironment(t *testing.T, engine *podman) {
	const metadata = `devcontainer.metadata={"remoteUser":"1234","remoteEnv":{"WHERE":"${containerEnv:BASE}:${containerWorkspaceFolder}"}}`
	w := newDevWorld(t, engine, "--env=BASE=/opt", "--label", metadata)
	got := w.ok("snapshot", "run", "--devcontainer", ".", "--", "sh", "-c", "busybox id -u; echo $WHERE")
	if got != "1234\n/opt:/workspaces/shop\n" {
		t.Errorf("the command prints %q", got)
	}
}

func aComposeProjectsSiblingsAreNamed(t *testing.T, engine *podman) {
	const project, service = "--label=com.docker.compose.project=", "--label=com.docker.compose.service="
	w := newDevWorld(t, engine, project+"shop", service+"app", "--label=com.docker.compose.config-hash=1f")
	w.start("shop-db", project+"shop", service+"db")
	w.start("blog-db", project+"blog", service+"db")
	found := func() string {
		return w.run("ps", "--format={{.Names}} {{.Labels}}", "--filter=label=com.docker.compose.service=app")
	}
	before := found()
	created := finish(w.world.command("snapshot", "create", "--devcontainer", ".", "--jq", ".id"))
	restored := finish(w.world.command("snapshot", "restore", strings.TrimSpace(created.stdout), "--yes"))
	for _, done := range []result{created, restored} {
		if done.code != 0 || strings.Count(done.stderr, "not covered") != 1 || !strings.Contains(done.stderr, "shop-db") {
			t.Errorf("want shop-db named, alone: %+v", done)
		}
	}
	if after := found(); after != before {
		t.Errorf("Compose would find %q, and not %q", after, before)
	}
}
