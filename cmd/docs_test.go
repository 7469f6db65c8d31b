package cmd

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/tools/openapi"
)

var manPages = flag.String("manpages", "", "write the man pages to this folder")

func TestManPages(t *testing.T) {
	dir, root := *manPages, testRoot()
	if dir == "" {
		dir = t.TempDir()
	}
	testkit.Check(t, os.MkdirAll(dir, 0o755))
	// Generating adds cobra's own help commands to the tree.
	commands := allCommands(root)
	root.DisableAutoGenTag = true
	testkit.Check(t, doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "egg-checkpoint"}, dir))
	for _, command := range commands {
		page := filepath.Join(dir, strings.ReplaceAll(command.CommandPath(), " ", "-")+".1")
		if content, _ := os.ReadFile(page); !strings.Contains(string(content), ".SH EXAMPLE") {
			t.Errorf("%s is missing, or has no example", page)
		}
	}
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	page := reference{explained: map[string]string{}}
	page.WriteString("# Commands and settings\n\n" +
		"`go test ./cmd -update` generates this page from the help. Each command's `--help` also has examples.\n")
	root := testRoot()
	page.settings(root)
	list, _, _ := root.Find([]string{"list"})
	_, filters := ownFlags(list)
	page.WriteString("\n## Filters\n\nThe commands with `[filters]` take these.\n")
	page.block(flagLines(filters))
	for _, command := range allCommands(root)[1:] {
		page.command(command)
	}
	checkGenerated(t, "../docs/commands.md", page.String())
}

// reference is the page of all commands. It explains each flag once.
type reference struct {
	strings.Builder
	// explained has the first command that has a flag, by the flag's name and usage.
	explained map[string]string
}

func (r *reference) block(lines []string) {
	if len(lines) > 0 {
		r.WriteString("\n```text\n" + strings.Join(lines, "\n") + "\n```\n")
	}
}

func (r *reference) settings(root *cobra.Command) {
	r.WriteString("\n## Settings\n\nEvery command takes these. A flag beats the environment, which beats " +
		"`~/.config/egg-checkpoint/config.yaml`. A path in that file starts at its folder.\n\n" +
		"| Flag | Key in the file | Variable | Meaning |\n|---|---|---|---|\n")
	flags, _ := ownFlags(root)
	for _, setting := range config.AllSettings() {
		term := ""
		if at := slices.IndexFunc(flags, func(flag *pflag.Flag) bool { return flag.Name == setting.Flag() }); at >= 0 {
			term = "`" + strings.ReplaceAll(flagTerm(flags[at]), "|", `\|`) + "`"
			flags = slices.Delete(flags, at, at+1)
		}
		fmt.Fprintf(&r.Builder, "| %s | `%s` | `%s` | %s |\n", term, setting.Key, setting.Env, setting.Usage)
	}
	r.WriteString("\nThese are only flags.\n")
	r.block(flagLines(flags))
}

func (r *reference) command(command *cobra.Command) {
	fmt.Fprintf(&r.Builder, "\n## %s\n\n%s\n", command.CommandPath(), strings.TrimSpace(command.Short+".\n"+asMarkdown(command.Long)))
	own, filters := ownFlags(command)
	name := strings.TrimPrefix(command.CommandPath(), "egg-checkpoint ")
	usage := strings.Replace(strings.TrimPrefix(usageLine(command), "egg-checkpoint "), " [flags]", "", 1)
	if len(filters) > 0 {
		usage += " [filters]"
	}
	var fresh []*pflag.Flag
	var source string
	var repeated []string
	for _, flag := range own {
		key := flag.Name + " " + flag.Usage
		if first := r.explained[key]; first != "" && (source == "" || source == first) {
			source, repeated = first, append(repeated, "--"+flag.Name)
		} else {
			fresh, r.explained[key] = append(fresh, flag), cmp.Or(first, name)
		}
	}
	lines := flagLines(fresh)
	if len(repeated) > 0 {
		lines = append(lines, strings.Join(repeated, " ")+"  As for "+source)
	}
	if usage != name && usage != name+" COMMAND" {
		lines = slices.Insert(lines, 0, usage)
	}
	r.block(lines)
}

// asMarkdown turns the indented lines of some help into a block of code.
func asMarkdown(help string) string {
	return regexp.MustCompile(`(?m)(?:^  .*\n)+`).ReplaceAllString(help, "```text\n$0```\n")
}

func manual() []string {
	return testkit.Must(filepath.Glob(testkit.Must(filepath.Abs("../docs/*.md"))))
}

func pages() []string {
	return append(manual(), testkit.Must(filepath.Abs("../README.md")), testkit.Must(filepath.Abs("../CONTRIBUTING.md")))
}

// An example on the demo store is run, and must print what the page shows under it.
func TestTheManualsExamplesAreTrue(t *testing.T) {
	all, ran := pages(), 0
	t.Chdir(testkit.Isolate(t))
	t.Setenv("EGG_CHECKPOINT_TZ", "UTC")
	example := regexp.MustCompile("(?m)^\\$ (?:egg-checkpoint|go run \\.) (--demo .*)\n((?:(?:(?:[^$`\n]|\\$\\S).*)?\n)*)")
	for _, page := range all {
		text := string(testkit.Must(os.ReadFile(page)))
		for _, found := range example.FindAllStringSubmatch(text, -1) {
			ran++
			screen, _ := inTerminal(t, words(found[1])...)
			printed, shown := strings.TrimRight(screen, "\n"), strings.TrimRight(found[2], "\n")
			if printed != shown && *update {
				text = strings.Replace(text, found[1]+"\n"+shown, found[1]+"\n"+printed, 1)
				testkit.WriteFile(t, page, text)
			} else if printed != shown {
				t.Errorf("in %s, %s prints:\n%s", filepath.Base(page), found[1], screen)
			}
		}
	}
	if ran < 5 {
		t.Errorf("only %d examples were found", ran)
	}
}

// The other examples need a store or an engine, so only their commands and flags are checked.
func TestTheManualNamesOnlyRealCommandsFlagsAndPages(t *testing.T) {
	commandLine, link := regexp.MustCompile(`(?m)^(?:\$ | *)egg-checkpoint ([a-z-][^|;#>&\n\\]*)`), regexp.MustCompile(`\]\(([^)#:]+)(?:#[^)]*)?\)`)
	for _, page := range pages() {
		text := string(testkit.Must(os.ReadFile(page)))
		for _, found := range commandLine.FindAllStringSubmatch(text, -1) {
			command, rest, err := testRoot().Find(words(found[1]))
			if err == nil {
				err = command.ParseFlags(rest)
			}
			if !strings.Contains(found[1], "[flags]") && (err != nil || !command.HasParent()) {
				t.Errorf("in %s, %q: %v", filepath.Base(page), found[0], err)
			}
		}
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), found[1])); err != nil {
				t.Errorf("in %s: %v", filepath.Base(page), err)
			}
		}
	}
}

func TestTheOpenAPIFileIsCurrent(t *testing.T) {
	checkGenerated(t, "../docs/openapi.yaml", testkit.Must(openapi.Document()))
}
