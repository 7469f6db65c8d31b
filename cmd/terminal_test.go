package cmd

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/output"
)

var update = flag.Bool("update", false, "rewrite the generated files instead of checking them")

// erased matches what a terminal wipes: the progress bar, which appears only when a command runs slowly.
var erased = regexp.MustCompile(`[^\n]*\r\x1b\[K`)

// inTerminal runs a command line in this process, with both streams on one 80-column screen.
func inTerminal(t *testing.T, args ...string) (screen string, code int) {
	t.Helper()
	var text bytes.Buffer
	terminal := output.Terminal{Width: 80}
	streams := &output.Streams{In: strings.NewReader(""), Out: &text, Err: &text, OutTerminal: terminal, ErrTerminal: terminal}
	code = run(t.Context(), &app{streams: streams, now: func() time.Time { return time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC) }}, args)
	return erased.ReplaceAllString(text.String(), ""), code
}

func checkFits(t *testing.T, what, screen string) {
	t.Helper()
	for line := range strings.SplitSeq(screen, "\n") {
		if output.Width(line) > 80 {
			t.Errorf("%s has a line past 80 columns:\n%s", what, line)
		}
	}
}

func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testkit.Check(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is out of date: run `go test ./cmd -update`", path)
	}
}

func allCommands(parent *cobra.Command) []*cobra.Command {
	commands := []*cobra.Command{parent}
	for _, child := range parent.Commands() {
		if !child.Hidden {
			commands = append(commands, allCommands(child)...)
		}
	}
	return commands
}

func testRoot() *cobra.Command { return newRoot(&app{streams: &output.Streams{}}) }

// words splits a command line that has only single quotes.
func words(line string) (args []string) {
	for i, part := range strings.Split(line, "'") {
		if i%2 == 1 {
			args = append(args, part)
		} else {
			args = append(args, strings.Fields(part)...)
		}
	}
	return args
}

func TestEveryCommandHasHelpThatFitsAndItsDemoExamplesWork(t *testing.T) {
	t.Chdir(testkit.Isolate(t))
	for _, command := range allCommands(testRoot()) {
		help, _ := inTerminal(t, append(words(command.CommandPath())[1:], "--help")...)
		if checkFits(t, command.CommandPath()+" --help", help); !strings.Contains(help, "Examples:") {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for example := range strings.SplitSeq(command.Example, "\n") {
			if !strings.Contains(example, "--demo") {
				continue
			}
			example, _, _ = strings.Cut(example, " # ")
			screen, code := inTerminal(t, words(example)[1:]...)
			// A brief is Markdown, whose lines the terminal wraps.
			if command.Name() != "brief" {
				checkFits(t, example, screen)
			}
			if code != 0 || screen == "" || strings.Contains(screen, "No checkpoints") {
				t.Errorf("%s: exit %d:\n%s", example, code, screen)
			}
		}
	}
}

func TestHelpPutsWhatEveryoneUsesFirst(t *testing.T) {
	t.Chdir(testkit.Isolate(t))
	for line, want := range map[string]string{
		"--help":      `(?s)^Record what.*\n  list .*\n  show .*\n  browse .*\n  context .*\n  cost .*\n  review .*\n  doctor  serve  mcp `,
		"cost --help": `(?s)\nFilters:\n  --pr .*--until .*\nFilters for pipelines:\n  --pipeline ID  --issue .*--status completed\|`,
	} {
		if help, _ := inTerminal(t, words(line)...); !regexp.MustCompile(want).MatchString(help) {
			t.Errorf("%s prints:\n%s", line, help)
		}
	}
}

func TestCostByTheCalendarDrawsBars(t *testing.T) {
	t.Chdir(testkit.Isolate(t))
	for _, unit := range []string{"day", "week"} {
		if screen, _ := inTerminal(t, "--demo", "cost", "--by", unit); !strings.Contains(screen, "██████████") {
			t.Errorf("--by %s has no bar:\n%s", unit, screen)
		}
	}
}

func TestShippedCompletionScriptsAreCurrent(t *testing.T) {
	for shell, name := range map[string]string{"bash": "egg-checkpoint.bash", "zsh": "_egg-checkpoint", "fish": "egg-checkpoint.fish", "powershell": "egg-checkpoint.ps1"} {
		script, _ := inTerminal(t, "completion", shell)
		checkGenerated(t, "../completions/"+name, script)
	}
}
