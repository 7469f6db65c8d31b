package shell

import (
	"strings"

	"egg-checkpoint/internal/text"
)

var heredocStart = text.LazyRegexp(`(?:^|[^<])<<-? ?['"]?([A-Za-z_]\w*)`)

// WithShortHeredocs keeps only the first line of each heredoc, so that a command which is cut for display still shows its steps.
func WithShortHeredocs(command string) string {
	if !strings.Contains(command, "<<") {
		return command
	}
	var short strings.Builder
	var body []string
	end := ""
	for line := range strings.Lines(command) {
		switch {
		case end == "":
			short.WriteString(line)
			if start := heredocStart().FindStringSubmatch(line); start != nil {
				end = start[1]
			}
		case strings.TrimSpace(line) != end:
			body = append(body, line)
		default:
			if len(body) > 2 {
				body = []string{body[0], "…\n"}
			}
			short.WriteString(strings.Join(body, "") + line)
			body, end = nil, ""
		}
	}
	return short.String() + strings.Join(body, "")
}
