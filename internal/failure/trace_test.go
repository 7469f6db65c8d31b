package failure

import (
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestRowsOfCountsAreNotQuoted(t *testing.T) {
	for output, want := range map[string]string{
		"total: 9\r\n\r\nName  Count\r\n----  -----\r\nMD013     5\r\nMD033     3\r\nMD060     1": "",
		"docs/error.md   4\ndocs/a.md   2\ndocs/b.md   1":                                         "",
		"cart: 2\ntax: NO FILE\nstock: 3\nrefund: 1":                                              "",
		"   7 cart\n   2 tax\n   1 stock":                                                         "",
		"Error: no rate\ncart: 2\nstock: 3\nrefund: 1":                                            "Error: no rate",
		"the rate is stale\nstatus: 3":                                                            "the rate is stale\nstatus: 3",
	} {
		if got := Excerpt(output); got != want {
			t.Errorf("%q gives %q, want %q", output, got, want)
		}
	}
}

func TestALaterPassIsFoundHoweverItIsWritten(t *testing.T) {
	const (
		types, style = "a.ts(4,1): error TS2375: Wrong type", "a.mdx:2:6 error MD047/newline"
		lint, clean  = `markdownlint-cli2 "**/*.mdx" | Select-Object -Last 2`, "Summary: 0 issues in 0 files"
	)
	type calls = []checkpoint.ToolCall
	failing, passing := ran("go test ./cart", goFails, false), ran("cd /shop/src && go test ./cart ./tax", goPasses, true)
	entered, docs := ran("cd /shop/src && ls", "cart", true), ran(`markdownlint-cli2 "docs/**/*.mdx"`, style, false)
	delegated, ofOtherAgent, reset := entered, entered, entered
	reset.Result = "Shell cwd was reset to /shop"
	delegated.Subagent = true
	ofOtherAgent.Name = "bash"
	for name, c := range map[string]struct {
		calls calls
		fixed bool
	}{
		"the compiler alone":    {calls{ran("oxfmt --check .; tsc --noEmit", types, false), ran("tsc --noEmit", "", true)}, true},
		"the formatter alone":   {calls{ran("oxfmt --check .; tsc --noEmit", types, false), ran("oxfmt --check .", "", true)}, false},
		"a task may compile":    {calls{ran("npm run lint; tsc --noEmit", types, false), ran("tsc --noEmit", "", true)}, false},
		"a wider pattern":       {calls{docs, ran(lint, clean, true)}, true},
		"a narrower pattern":    {calls{docs, ran(`markdownlint-cli2 "docs/a/*.mdx"`, clean, true)}, false},
		"another ending":        {calls{docs, ran(`markdownlint-cli2 "**/*.md"`, clean, true)}, false},
		"after PowerShell":      {calls{docs, ran(`foreach ($f in 'a;b') { fix $f; save $f }; `+lint, clean, true)}, true},
		"findings in a file":    {calls{ran(`markdownlint-cli2 a.mdx | Out-File x; $n = 1`, "", false), ran(lint, clean, true)}, true},
		"the shell stayed":      {calls{ran(`cd D:\shop\web; `+lint, style, false), ran(lint, clean, true)}, true},
		"the shell was there":   {calls{entered, failing, passing}, true},
		"fewer tests":           {calls{entered, failing, ran("cd /shop/src && go test ./cart -run TestRefund", goPasses, true)}, false},
		"the shell moved on":    {calls{entered, ran("cd ../web", "", true), failing, passing}, false},
		"the shell was reset":   {calls{reset, failing, passing}, false},
		"only a subshell moved": {calls{ran("(cd /shop/src && ls)", "cart", true), failing, passing}, false},
		"a subagent moved":      {calls{delegated, failing, passing}, false},
		"another agent's shell": {calls{ofOtherAgent, failing, passing}, false},
	} {
		failed, _ := Trace(c.calls, func(file string) string { return strings.TrimPrefix(file, "/shop/") })
		if len(failed) != 1 || (failed[0].FixedBy > 0) != c.fixed {
			t.Errorf("%s: got %+v", name, failed)
		}
	}
}
