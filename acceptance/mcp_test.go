package acceptance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/serve/mcpserver"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/testkit"
)

type arguments = map[string]any

type toolPage struct {
	NextCursor  string `json:"next_cursor"`
	Warnings    []ask.Warning
	Checkpoints []summary.Row
	Entries     []struct{ Text string }
	Breakdown   []struct {
		Cost float64 `json:"cost_usd"`
	}
	Changed  []string `json:"files_changed"`
	Markdown string
}

type agent struct {
	t *testing.T
	*mcp.ClientSession
}

func (w *world) connectAgent(args ...string) agent {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session := testkit.Must(client.Connect(w.t.Context(), &mcp.CommandTransport{Command: w.command(append(args, "mcp")...)}, nil))
	w.t.Cleanup(func() { _ = session.Close() })
	return agent{w.t, session}
}

// pages follows the cursor to the end, and checks the size of each result.
func (a agent) pages(tool string, given arguments) (pages []toolPage) {
	a.t.Helper()
	for {
		result := testkit.Must(a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: given}))
		if sent := testkit.Must(json.Marshal(result)); result.IsError || len(sent) > mcpserver.MaxResult {
			a.t.Fatalf("%s gives %d characters: %.300s", tool, len(sent), sent)
		}
		var page toolPage
		testkit.Check(a.t, json.Unmarshal(testkit.Must(json.Marshal(result.StructuredContent)), &page))
		pages, given["cursor"] = append(pages, page), page.NextCursor
		if page.NextCursor == "" {
			return pages
		}
	}
}

func (a agent) failure(tool string, given arguments) string {
	result := testkit.Must(a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: given}))
	if !result.IsError {
		return "no error"
	}
	return string(testkit.Must(json.Marshal(result.Content)))
}

func TestMCPToolsAgreeWithTheCommandsThroughEverySource(t *testing.T) {
	t.Parallel()
	for name, setUp := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			setUp(w)
			a := w.connectAgent()
			for _, limit := range []int{0, 37} {
				var ids string
				for _, page := range a.pages("list", arguments{"limit": limit}) {
					for _, row := range page.Checkpoints {
						ids += row.ID + "\n"
					}
				}
				if want := w.ok("list", "--limit", fmt.Sprint(limit), "--jq", ".[].id"); ids != want {
					t.Errorf("with limit %d, the pages hold %d bytes of ids, want %d", limit, len(ids), len(want))
				}
			}
			var markdown string
			for _, page := range a.pages("brief", arguments{"issue": 101, "max_tokens": 9000}) {
				markdown += page.Markdown
			}
			if markdown != w.ok("brief", "--issue", "101", "--max-tokens", "9000", "--store", testkit.Data("store")) {
				t.Errorf("the brief is %s", markdown)
			}
			groups := a.pages("cost", arguments{"by": []string{"repo"}})[0].Breakdown
			if len(groups) != 2 || fmt.Sprintf("%.3f", groups[0].Cost+groups[1].Cost) != "6.234" {
				t.Errorf("the cost is %v", groups)
			}
		})
	}
}

func TestMCPSplitsWhatIsTooLongAndSaysWhatFailed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	text, files := strings.Repeat("<\"決\x1b🚀\n", 3000), make([]string, 700)
	for i := range files {
		files[i] = fmt.Sprintf(`{"path":"some/folder/file-%04d.go","operation":"edit"}`, i)
	}
	testkit.WriteFolder(t, w.path("store"), testkit.Store(t,
		`{"id":"ckpt-aaaa0002","branch":"`+strings.Repeat("b", 50_000)+`"}`, fmt.Sprintf(
			`{"id":"ckpt-aaaa0001","token_usage":{"output_tokens":1},"files_touched":[%s],
			"transcript":{"messages":[{"role":"user","content":%s}]}}`,
			strings.Join(files, ","), testkit.Must(json.Marshal(text)))))
	a := w.connectAgent("--store", w.path("store"))
	var joined string
	var touched, changed int
	for _, page := range slices.Concat(
		a.pages("transcript", arguments{"id": "aaaa0001"}),
		a.pages("context", arguments{"files": true}),
		a.pages("show", arguments{"id": "aaaa0001"}),
	) {
		for _, entry := range page.Entries {
			joined += entry.Text
		}
		for _, row := range page.Checkpoints {
			touched += len(row.Files)
		}
		changed += len(page.Changed)
	}
	if joined != text || touched != len(files) || changed != len(files) {
		t.Errorf("the pages hold %d of %d bytes, and %d and %d of %d files", len(joined), len(text), touched, changed, len(files))
	}
	for _, c := range [][2]string{
		{fmt.Sprint(a.pages("cost", arguments{})[0].Warnings), "unpriced"},
		{fmt.Sprint(a.pages("search", arguments{"text": "--limit"})[0].Warnings), "No checkpoints match `text` \"--limit\""},
		{fmt.Sprint(a.pages("context", arguments{"agent_type": "tester"})[0].Warnings), "match `agent_type` tester"},
		{a.failure("show", arguments{"id": "ffff"}), "the tool `list` to see what is there"},
		{a.failure("list", arguments{"agent": "coder"}), "agent_type"},
		{a.failure("list", arguments{"status": "done"}), "completed, expired, failed"},
		{a.failure("cost", arguments{"budget": 5}), "incomplete"},
		{w.connectAgent("--checkpoint-repo", "acme/missing").failure("list", arguments{}), "git ls-remote"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %s, want %q", c[0], c[1])
		}
	}
	tools := testkit.Must(a.ListTools(t.Context(), nil)).Tools
	if size := len(testkit.Must(json.Marshal(tools))); size > 11_850 {
		t.Errorf("the list of tools costs an agent %d characters", size)
	}
	for _, tool := range tools {
		schema := string(testkit.Must(json.Marshal(tool.InputSchema)))
		if !tool.Annotations.ReadOnlyHint || tool.Name == "list" && !strings.Contains(schema, `"reviewer_security"`) {
			t.Errorf("%s is %s", tool.Name, schema)
		}
	}
}

func TestMCPKnowsWhatTheCommandLineKnows(t *testing.T) {
	w := newWorld(t)
	checkout := w.path("checkout")
	testkit.WriteFile(t, checkout+"/file", "")
	testkit.Git(t, checkout, "init", "--quiet")
	testkit.Git(t, checkout, "commit", "--quiet", "--allow-empty", "--message", "Start")
	stored := fmt.Sprintf(`{"id":"ckpt-aaaa0001","commit_sha":%q,"files_touched":[{"path":"a.go","operation":"edit"}]}`,
		testkit.Git(t, checkout, "rev-parse", "HEAD"))
	testkit.WriteFolder(t, w.path("store"), testkit.Store(t, stored))
	command := w.command("--store", w.path("store"), "--repo-path", checkout, "mcp")
	command.Env = append(command.Env, "TZ=:/usr/share/zoneinfo/Asia/Tokyo")
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session := testkit.Must(client.Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil))
	defer session.Close()
	a := agent{t, session}
	if changed := a.pages("show", arguments{"id": "HEAD"})[0].Changed; !slices.Equal(changed, []string{"a.go"}) {
		t.Errorf("HEAD changed %v", changed)
	}
	if rows := a.pages("list", arguments{"since": "2026-03-02"})[0].Checkpoints; len(rows) != 1 {
		t.Errorf("with a zone given as a path, the list is %v", rows)
	}
}
