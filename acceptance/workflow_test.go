package acceptance

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// standInGH keeps a pull request's comments in $COMMENTS, as GitHub lists them.
const standInGH = `#!/bin/bash
set -eu
method=GET
while [ $# -gt 0 ]; do
  case $1 in
    --method) method=$2; shift ;;
    --jq) query=$2; shift ;;
    -F) body=${2#body=@}; shift ;;
    repos/*) route=$1 ;;
    api | --silent | --paginate) ;;
    *) echo "unknown argument $1" >&2; exit 1 ;;
  esac
  shift
done
write() { jq --rawfile body "$body" "$1" "$COMMENTS" > "$COMMENTS.new" && mv "$COMMENTS.new" "$COMMENTS"; }
case "$method $route" in
  "GET repos/acme/shop/issues/12/comments") jq -r "$query" "$COMMENTS" ;;
  "POST repos/acme/shop/issues/12/comments") write '. + [{id: (length + 1), user: {login: "github-actions[bot]"}, body: $body}]' ;;
  "PATCH repos/acme/shop/issues/comments/"*) write "map(if .id == ${route##*/} then .body = \$body else . end)" ;;
  *) echo "no route for $method $route" >&2; exit 1 ;;
esac
`

// stepsOfTheManual returns the scripts of the manual's workflow, by their steps' names.
func stepsOfTheManual(t *testing.T) map[string]string {
	page := testkit.Must(os.ReadFile("../docs/review.md"))
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	testkit.Check(t, yaml.Unmarshal(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1], &workflow))
	scripts := map[string]string{}
	for _, step := range workflow.Jobs["review"].Steps {
		scripts[step.Name] = step.Run
	}
	return scripts
}

func TestTheManualsWorkflowKeepsOneCommentAndGates(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"bash", "curl", "jq", "tar"} {
		needs(t, tool)
	}
	w, scripts := newWorld(t), stepsOfTheManual(t)
	checkout, comments := w.path("repos/shop"), w.path("comments.json")
	testkit.WriteFile(t, w.path("tools/gh"), standInGH)
	testkit.Check(t, os.Chmod(w.path("tools/gh"), 0o700))
	testkit.WriteFile(t, w.path("release/egg-checkpoint"), "")
	testkit.Check(t, w.program("tar", "-czf", w.path("release.tar.gz"), "-C", w.path("release"), "egg-checkpoint").Run())
	// Anybody can write the mark into a comment of their own.
	testkit.WriteFile(t, comments, `[{"id": 1, "user": {"login": "sample"}, "body": "<!-- egg-checkpoint review --> Mine"}]`)
	w.setenv("PATH="+w.path("tools")+string(os.PathListSeparator)+os.Getenv("PATH"), "COMMENTS="+comments,
		"URL=file://"+w.path("release.tar.gz"), "PR=12", "CHANGE=main..coupons", "GITHUB_REPOSITORY=acme/shop",
		"RUNNER_TEMP="+w.path("runner"), "GITHUB_PATH="+w.path("path"), "GITHUB_STEP_SUMMARY="+w.path("summary"),
		"EGG_CHECKPOINT_STORE="+w.path("store.git"))
	passes := func(step string) bool {
		command := w.program("bash", "-e", "-c", scripts[step])
		command.Dir = checkout
		printed, err := command.CombinedOutput()
		t.Logf("%s: %s", step, printed)
		return err == nil && scripts[step] != ""
	}

	const code = "package shop\n\nfunc Coupon(cents, off int) int { return max(cents-off, 0) }\n"
	scribe := synth.Scribe{Session: "coder", Folder: checkout, At: time.Now().Add(-time.Hour)}
	write := scribe.Call("Write", map[string]string{"file_path": checkout + "/coupon.go", "content": code})
	transcript := scribe.Say("user", "Add coupons") + write + scribe.Result("Written.", false)
	testkit.Git(t, checkout, "commit", "--quiet", "--allow-empty", "--message", "Start")
	testkit.Git(t, checkout, "switch", "--quiet", "--create", "coupons")
	testkit.WriteFile(t, filepath.Join(checkout, "coupon.go"), code)
	testkit.Git(t, checkout, "add", ".")
	testkit.Git(t, checkout, "commit", "--quiet", "--message", "Add coupons")
	if !passes("Install") {
		t.Fatal("the program was not installed")
	}
	testkit.Must(os.Stat(filepath.Join(strings.TrimSpace(string(testkit.Must(os.ReadFile(w.path("path"))))), "egg-checkpoint")))

	for _, push := range []struct{ printed, headline string }{
		{"--- FAIL: TestCoupon (0.00s)\nFAIL\tshop\t0.01s", "### Tests are still failing"},
		{"ok  \tshop\t0.01s", "### Tests passed after the last edit"},
	} {
		fails := strings.Contains(push.printed, "FAIL")
		scribe.At = scribe.At.Add(time.Minute)
		transcript += scribe.Call("Bash", map[string]string{"command": "go test ./..."}) + scribe.Result(push.printed, fails)
		testkit.WriteFile(t, w.path("transcripts/coder.jsonl"), transcript)
		w.ok("--repo-path", checkout, "capture", w.path("transcripts"))
		if !passes("Review") || !passes("Comment") || passes("Gate") == fails {
			t.Fatalf("a step ended wrongly, where the comment should say %q", push.headline)
		}
		posted := string(testkit.Must(w.program("jq", "-r", `.[] | "\(.id) \(.body | split("\n")[:2][-1])"`, comments).Output()))
		if want := "1 <!-- egg-checkpoint review --> Mine\n2 " + push.headline + "\n"; posted != want {
			t.Errorf("the comments are\n%swant\n%s", posted, want)
		}
	}
}
