package view

import (
	"strings"

	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// homeFolder matches a home folder on Linux, macOS or Windows, also as Git Bash and WSL spell the last,
// and as Claude Code spells it in the name of a project's folder.
var homeFolder = text.LazyRegexp(`(^|[^\w.~-]|\\[nt]|\.\./\.\.)` +
	`(?:(?:[A-Za-z]:|(?:/mnt)?/[A-Za-z])?[/\\]+Users[/\\]+[\w.@-]+|/home/[\w.@-]+|/root\b|-(?:Users|home)-\w+)`)

// shareable is stored text as the page shows it. Characters that would reorder or hide text are spelled out,
// and a home folder becomes ~, since a page is passed on and a path tells a person's login.
func shareable(text string) string {
	text = output.SafeLines(text)
	if !strings.Contains(text, "Users") && !strings.Contains(text, "home") && !strings.Contains(text, "/root") {
		return text
	}
	return homeFolder().ReplaceAllString(text, "$1~")
}
