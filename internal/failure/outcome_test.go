package failure

import (
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestWithoutAnExitCodeTheOutputDecides(t *testing.T) {
	for _, c := range []struct {
		command, output string
		want            checkpoint.Outcome
	}{
		{"go test ./...", goFails, checkpoint.Failed},
		{"go test ./...", goPasses, checkpoint.Passed},
		{"cargo test", "   Compiling shop v0.1.0", checkpoint.Unclear},
		{"cat ci.log", goFails, checkpoint.Passed},
		{"cat gone.log", "cat: gone.log: No such file or directory", checkpoint.Unclear},
		{"git push", "error: failed to push some refs", checkpoint.Failed},
		{"git push", "Everything up-to-date", checkpoint.Passed},
		{"gh run view 7 --log", strings.Repeat("error: the log of another run\n", 100), checkpoint.Unclear},
	} {
		if got := WithoutExitCode(c.command, c.output); got != c.want {
			t.Errorf("%s with %.40q is %s, want %s", c.command, c.output, got, c.want)
		}
	}
}

func TestACheckThatWasLeftRunningCanFailButNotPass(t *testing.T) {
	for output, want := range map[string]checkpoint.Outcome{goFails: checkpoint.Failed, goPasses: checkpoint.Unclear} {
		running := checkpoint.ToolCall{Command: "go test ./...", Outcome: checkpoint.Unclear}
		got := SetOutcome(running, output, strings.Clone)
		if got.Outcome != want || (got.Excerpt != "") != (want == checkpoint.Failed) {
			t.Errorf("%q gives %+v", output, got)
		}
	}
}

func TestAnExcerptHasTheComplaintAndNotWhatFollowsIt(t *testing.T) {
	for want, rest := range map[string]string{
		`Unknown JSON field: "merged"`: "Available fields:\n  author\n  body",
		"two names are needed":         "Usage: rename OLD NEW\n  -f  force",
		"unit\tfail\t41s":              "docs\tpass\t3s\nlint\tpass\t9s",
	} {
		if got := Excerpt(want + "\n" + rest); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatWentWellIsNoError(t *testing.T) {
	for _, c := range []struct{ before, cause, after string }{
		{"   Compiling thiserror v2.0.0\nwarning: could not read the cache\n", "linking failed", ""},
		{"error: the card was declined\n 9 pass\n 0 fail\n", "sh: 1: biome: not found", ""},
		{"", "error: your changes would be overwritten", "\n" + goPasses + "The stash entry is kept"},
		{"error: no database\nat cart.test.ts:3:9\n", "error: Cannot find module 'tax'", ""},
		{"", "ERR_PNPM_NO_TTY Aborted\n[ERROR] Command failed with exit code 1: pnpm", ""},
		{"174:\tRates: []Rate{\n", "FAIL\tshop/tax [build failed]", ""},
		{"-\b\\\b|\b", "Error: timed out", ""},
		{"", "thread 'tax' panicked at src/tax.rs:3:1:\nno rate is set", "\nnote: run again"},
	} {
		if got := Excerpt(c.before + c.cause + c.after); got != c.cause {
			t.Errorf("got %q, want %q", got, c.cause)
		}
	}
}

func TestAComplaintThatThePassHasTooIsNoCause(t *testing.T) {
	const noise, cause = "ERROR: could not read the plugins\n", "TypeError: total is not a function"
	calls := []checkpoint.ToolCall{ran("npm test", noise+cause, false), ran("npm test", noise+"9 passing", true)}
	calls[1].Result = noise + "9 passing"
	if failed, _ := Trace(calls, strings.Clone); failed[0].Excerpt != cause {
		t.Errorf("got %q", failed[0].Excerpt)
	}
}

func TestAProbeOrARewordedCommandLeavesNoWork(t *testing.T) {
	for _, probe := range []string{
		"command -v ruby; ruby --version", "git stash && go vet ./...; git stash pop",
		"ssh-add -l", "env SSH_AUTH_SOCK=agent.sock ssh-add -L", "gpg --list-secret-keys", "gh auth status", "git config --get user.name",
	} {
		if failed, _ := Trace([]checkpoint.ToolCall{ran(probe, "Exit code 2\nerror: no", false)}, strings.Clone); failed[0].Kind != Lookup {
			t.Errorf("%q is a %s", probe, failed[0].Kind)
		}
	}
	for _, change := range []string{"ssh-add key", "ssh-add -D", "gh auth login", "git config user.name Sample"} {
		if kind := KindOf(change); kind != Command {
			t.Errorf("%q is a %s", change, kind)
		}
	}
	calls := []checkpoint.ToolCall{ran("python x.py", "zsh: command not found: python", false), ran("python3 x.py", "", true)}
	if failed, _ := Trace(calls, strings.Clone); !failed[0].IsSettled() {
		t.Errorf("got %+v", failed)
	}
	calls = []checkpoint.ToolCall{ran("kubectl apply -f a.yaml", "error: denied", false), ran("kubectl apply -f b.yaml", "", true)}
	if failed, _ := Trace(calls, strings.Clone); failed[0].IsSettled() {
		t.Errorf("got %+v", failed)
	}
	if blocked := ran("sleep 90", "<tool_use_error>Blocked: sleep 90", false); blocked.Outcome != checkpoint.NotRun {
		t.Errorf("got %+v", blocked)
	}
}

func TestAnotherSubcommandIsNoSecondTry(t *testing.T) {
	const failed = "gh pr edit 12 --repo acme/shop --body-file a.md"
	rewords := func(command string) bool { return parse(command).rewords(parse(failed), "denied") }
	if rewords("gh pr view 12 --repo acme/shop") || !rewords("gh pr edit 12 --repo acme/shop --body b") {
		t.Error("only the same subcommand tries again")
	}
}
