package pull

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

const address = "https://github.com/acme/shop/pull/12"

func ran(command, printed string) checkpoint.ToolCall {
	return checkpoint.ToolCall{Name: "exec", Command: command, Result: checkpoint.Label(printed)}
}

func checkpointOf(branch string, calls ...checkpoint.ToolCall) *checkpoint.Checkpoint {
	c := &checkpoint.Checkpoint{ToolCalls: calls, CheckoutPath: "/shop"}
	c.SessionID, c.AgentType, c.Repo, c.Branch = "one", checkpoint.UnknownAgent, "acme/shop", checkpoint.Label(branch)
	c.Session.StartedAt, c.CreatedAt = hour, 100*hour
	for i := range calls {
		calls[i].Timestamp = checkpoint.Time(i+2) * hour
	}
	return c
}

func TestOnlyWhatOpensAPullRequestIsAnOpening(t *testing.T) {
	byTool := checkpoint.ToolCall{
		Name: "mcp__github__create_pull_request", Parameters: json.RawMessage(`{"title":"Tax","head":"me:tax"}`),
		Result: `{"body":"After https://github.com/acme/shop/pull/3","html_url":"` + address + `"}`,
	}
	for _, c := range []struct {
		call checkpoint.ToolCall
		want string
	}{
		{ran(`git push && gh pr create --title "Add tax" --head me:tax`, "Warning: 1 uncommitted change\n"+address+"\n"), "12 Add tax tax"},
		{ran(`glab mr create -t Tax`, "https://gitlab.com/acme/team/shop/-/merge_requests/7"), "7 Tax "},
		{ran(`gh -R acme/shop pr create --title="$title"`, address), "12  "},
		{ran(`gh pr create --title "Cut short" --body "$(cat <<EOF`, address), "12  "},
		{byTool, "12 Tax tax"},
		{ran(`gh pr create --fill`, "HTTP 503, see "+address+" for more"), ""},
		{ran(`gh pr view --json url -q .url`, address), ""},
		{ran(`echo "run gh pr create first"; cat NOTES`, address), ""},
	} {
		var got []string
		for _, o := range OpeningsOf(checkpointOf("", c.call)) {
			got = append(got, fmt.Sprintf("%d %s %s", o.Number, o.Title, o.Branch))
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s: got %q, want %q", c.call.Subject(), got, c.want)
		}
	}
}

func TestALinkIsOnesOwnUnlessItCameFromAVisitOrIsElsewhere(t *testing.T) {
	for _, c := range []struct {
		repo string
		call checkpoint.ToolCall
		want checkpoint.Number
	}{
		{"acme/shop", ran("make", ""), 12},
		{"upstream/shop", ran("gh pr comment 120 -b Thanks", ""), 12},
		{"other/ledger", ran("make", ""), 0},
		{"acme/shop", ran("gh pr comment -b Thanks", address+"#issuecomment-5"), 0},
		{"acme/shop", ran("gh pr review 12 --approve", ""), 0},
		{"acme/shop", ran("gh api repos/acme/shop/pulls/12/comments -f body=Thanks", "{}"), 0},
	} {
		linked := checkpointOf("tax", c.call)
		linked.PullLinks = []checkpoint.PullLink{{Number: 12, Repo: c.repo, At: 3 * hour}}
		if got := LastOpened(linked); got != c.want {
			t.Errorf("%s after %s: got %d, want %d", c.repo, c.call.Command, got, c.want)
		}
	}
}

func TestALabelHoldsForTheWholeRunAndAnOpeningDoesNot(t *testing.T) {
	for command, want := range map[string]checkpoint.Number{"gh pr comment 12 -b Thanks": 12, "gh pr create": 0} {
		c := checkpointOf("tax", ran(command, address))
		c.PR = 12
		if got := TrailOf(c).Stretches[0].Given; got != want {
			t.Errorf("%s: got %d, want %d", command, got, want)
		}
	}
}

func TestATrailFollowsWhatGitPrinted(t *testing.T) {
	c := checkpointOf("main",
		ran("git switch -c tax", "Switched to a new branch 'tax'"),
		ran("cat log", "Switched to branch 'read'"),
		ran("git init /tmp/try && cd /tmp/try && git switch -c trial && git commit -m Try", "Switched to a new branch 'trial'\n[trial 7654321] Try"),
		ran("git commit -m Tax", "[tax 1234567] Tax"),
		ran("cd ../other && git commit -m Refunds", "[refunds abcdef0] Refunds"))
	var got []string
	for _, s := range TrailOf(c).Stretches {
		got = append(got, fmt.Sprint(s.Branch, len(s.Commits)))
	}
	if want := "main0 tax1 tax0 refunds1 refunds0"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFileThatIsWrittenWholeLeavesRoomInTheSample(t *testing.T) {
	write := func(file, content string) checkpoint.ToolCall {
		return checkpoint.ToolCall{Name: "Write", Parameters: testkit.Must(json.Marshal(map[string]string{"file_path": file, "content": content}))}
	}
	var long strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&long, "the same old line", i)
	}
	lines := TrailOf(checkpointOf("main", write("/shop/old.md", long.String()), write("/shop/tax.go", "return cents * rate"))).Stretches[0].Lines
	if !slices.Contains(lines, added("tax.go", "return cents * rate")) {
		t.Errorf("got %v", lines)
	}
}

func TestOnlyLinesThatStayInTheRepositoryAreSampled(t *testing.T) {
	edit := func(file, before, after string) checkpoint.ToolCall {
		parameters := map[string]string{"file_path": file, "old_string": before, "new_string": after}
		return checkpoint.ToolCall{Name: "Edit", Parameters: testkit.Must(json.Marshal(parameters))}
	}
	c := checkpointOf("main",
		edit("/shop/tax.go", "", "rate := firstGuess\nreturn cents * rate"),
		edit("/shop/tax.go", "rate := firstGuess", "}"),
		edit("/home/me/plans/tax.md", "", "First find out the rate."))
	if got := TrailOf(c).Stretches[0].Lines; len(got) != 1 || got[0] != added("tax.go", "return cents * rate") {
		t.Errorf("got %v", got)
	}
}
