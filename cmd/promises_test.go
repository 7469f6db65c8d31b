package cmd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/pflag"

	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/serve"
	"egg-checkpoint/internal/serve/mcpserver"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/output"
)

const promisesFile = "testdata/promises.txt"

// TestNoPromiseIsBroken fails if something that users rely on disappears. -update only ever adds to the list.
func TestNoPromiseIsBroken(t *testing.T) {
	promised, _ := os.ReadFile(promisesFile)
	offered := slices.Concat(declaredInterface(), variablesRead(t))
	t.Run("by running it", func(t *testing.T) { offered = append(offered, slices.Concat(observedInterface(t), toolResults(t))...) })
	for line := range strings.Lines(string(promised)) {
		if line = strings.TrimSpace(line); !slices.Contains(offered, line) {
			t.Errorf("a promise is broken: %s", line)
			offered = append(offered, line)
		}
	}
	slices.Sort(offered)
	checkGenerated(t, promisesFile, strings.Join(slices.Compact(offered), "\n")+"\n")
}

func declaredInterface() (lines []string) {
	root := testRoot()
	hook, _, _ := root.Find([]string{"capture", "hook"})
	for _, command := range append(allCommands(root), hook) {
		lines = append(lines, "command "+command.CommandPath())
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("flag %s --%s %s", command.CommandPath(), flag.Name, flag.Shorthand)))
		})
	}
	for _, setting := range config.AllSettings() {
		lines = append(lines, "setting "+setting.Key+" "+setting.Env)
	}
	for flag, variable := range maps.All(labelVariables) {
		lines = append(lines, "label "+flag+" "+variable)
	}
	for _, route := range serve.Routes() {
		lines = append(lines, "route "+route)
	}
	for _, argument := range mcpserver.Interface() {
		lines = append(lines, "tool "+argument)
	}
	return lines
}

// variablesRead finds the environment variables that are named in the code, and are not settings.
func variablesRead(t *testing.T) (lines []string) {
	named := regexp.MustCompile(`(?:Getenv\(|LookupEnv\(|userFolder\(|[vV]ariable = )"([A-Z_]+)"`)
	testkit.Check(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		// Git may be adding and removing folders of its own meanwhile.
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && !strings.Contains(path, "testkit") {
			for _, match := range named.FindAllStringSubmatch(string(testkit.Must(os.ReadFile(path))), -1) {
				lines = append(lines, "variable "+match[1])
			}
		}
		return err
	}))
	return lines
}

// observedInterface runs every command that prints JSON, and lists its exit code and each key.
func observedInterface(t *testing.T) (lines []string) {
	t.Chdir(testkit.Isolate(t))
	testkit.Git(t, ".", "init", "--quiet", "work")
	testkit.WriteFile(t, "s.jsonl", `{"type":"user","timestamp":"2026-03-02T09:00:00Z","message":{"content":"hello"}}`)
	testkit.WriteFolder(t, "odd", testkit.Store(t, `{"id":"ckpt-aaaa0001"}`))
	snapshot, _ := inPipe(t, "snapshot create --dir work --jq .id")
	testkit.WriteFile(t, "work/later", "")
	for _, line := range []string{
		"--demo list", "--demo browse --issue 42", "--demo context --files", "--demo search --text refused", "--demo transcript 1c081c6a",
		"--demo cost", "--demo cost --budget 1 --by role,model,pipeline,issue,pr,repo,status,session,day,week,month",
		"--demo brief --issue 42", "--demo search --limit 5 lock timeout", "--demo errors",
		"--demo timeline", "--demo report -o r.html", "--demo doctor", "--demo show ffff", "--demo list --status done",
		"capture s.jsonl --store s.git", "capture s.jsonl --store s.git", "capture flush", "capture uninstall --repo-path work",
		"fsck --store odd", "sync --store s.git", "cache info", "cache clear",
		"snapshot types", "snapshot create --dir work", "snapshot list", "snapshot diff ID", "snapshot restore ID --yes",
		"snapshot rm ID", "snapshot prune",
	} {
		stdout, code := inPipe(t, strings.Replace(line, "ID", snapshot, 1)+" --json")
		var printed any
		_ = json.Unmarshal([]byte(stdout), &printed)
		lines = append(lines, fmt.Sprintf("exit %d: %s", code, line))
		lines = append(lines, keysIn("json "+strings.Split(strings.TrimPrefix(line, "--demo "), " -")[0]+" ", printed)...)
	}
	return lines
}

// inPipe returns standard output alone, which a progress bar or a warning on a slow machine does not change.
func inPipe(t *testing.T, line string) (stdout string, code int) {
	var printed bytes.Buffer
	code = run(t.Context(), &app{streams: &output.Streams{Out: &printed, Err: io.Discard}, now: time.Now}, words(line))
	return printed.String(), code
}

// toolResults calls every MCP tool, and lists the keys of its result.
func toolResults(t *testing.T) (lines []string) {
	client, server := net.Pipe()
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() {
		run(t.Context(), &app{streams: &output.Streams{In: server, Out: server, Err: io.Discard}, now: time.Now}, words("--demo mcp"))
	})
	agent := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session := testkit.Must(agent.Connect(t.Context(), &mcp.IOTransport{Reader: client, Writer: client}, nil))
	defer session.Close()
	for tool, arguments := range map[string]string{
		"list": `{}`, "context": `{"files":true}`, "search": `{"text":"refused"}`, "cost": `{"budget":1}`,
		"brief": `{"issue":42}`, "show": `{"id":"1c081c6a"}`, "transcript": `{"id":"1c081c6a"}`, "errors": `{}`,
	} {
		result := testkit.Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}))
		lines = append(lines, keysIn("result "+tool+" ", result.StructuredContent)...)
	}
	return lines
}

func keysIn(path string, value any) (keys []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			keys = append(append(keys, path+"."+key), keysIn(path+"."+key, member)...)
		}
	case []any:
		for _, item := range value {
			keys = append(keys, keysIn(path+"[]", item)...)
		}
	}
	return keys
}
