package claudecode

import (
	"cmp"
	"slices"
	"strings"
)

// names gathers the titles in a file.
type names struct {
	// custom and generated are by session. summaries are in order.
	custom, generated map[string]string
	summaries         []summary
	// sessions has the session of each line, by its UUID.
	sessions map[string]string
}

type summary struct{ text, leaf string }

func newNames() *names {
	return &names{custom: map[string]string{}, generated: map[string]string{}, sessions: map[string]string{}}
}

func (n *names) note(l *line, current string) {
	session := cmp.Or(l.SessionID, current)
	switch {
	case l.Type == "custom-title":
		n.custom[session] = l.CustomTitle
	case l.Type == "ai-title":
		n.generated[session] = l.AITitle
	case l.Type == "summary" && l.Summary != "" && !strings.HasPrefix(l.Summary, "API Error"):
		n.summaries = append(n.summaries, summary{l.Summary, l.Leaf})
	case l.UUID != "":
		n.sessions[l.UUID] = session
	}
}

// of returns the name that the person gave a session, else the one that Claude Code did, else "".
func (n *names) of(session string) string {
	var summarized string
	for _, s := range slices.Backward(n.summaries) {
		if n.sessions[s.leaf] == session {
			summarized = s.text
		}
	}
	return cmp.Or(n.custom[session], n.generated[session], summarized)
}
