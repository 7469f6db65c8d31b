package view

import (
	"strings"

	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// homeFolder matches a home folder on Linux, macOS or Windows, also as Git Bash and WSL spell the last,
// and as Claude Code spells it in the name of a project's folder.
var homeFolder = text.LazyRegexp(`(^|[^\w.~-]|\\[nt]|\.\./\.\.)` +
	`(?:(?:[A-Za-z]:|(?:/mnt)?/[A-Za-z])?[/\\]+Users[/\\]+[\w.@-]+|/home/[\w.@-]+|/root\b|-(?:Users|home)-\w+)|/mnt/[a-z]/Users/[\w.@-]+`)

// shareable is stored text as the page shows it. Characters that would reorder or hide text are spelled out,
// and a home folder becomes ~, since a page is passed on and a path tells a person's login.
func shareable(stored string) string {
	var shown strings.Builder
	// The pattern is slow, and few lines can match it.
	for line := range strings.Lines(output.SafeLines(stored)) {
		if text.HasAny(line, []string{"Users", "/home/", "-home-", "/root"}) {
			line = homeFolder().ReplaceAllString(line, "$1~")
		}
		shown.WriteString(line)
	}
	return shown.String()
}
