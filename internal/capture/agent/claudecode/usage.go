package claudecode

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/capture"
)

type usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Lifetimes  struct {
		Minutes int64 `json:"ephemeral_5m_input_tokens"`
		Hour    int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

// tokens is not ok for counts that no response can have.
func (u *usage) tokens() (_ checkpoint.Tokens, ok bool) {
	const beyondAnyContext = 1e9
	written := max(u.CacheWrite, u.Lifetimes.Minutes+u.Lifetimes.Hour)
	return checkpoint.Tokens{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: written, CacheWrite1h: u.Lifetimes.Hour},
		min(u.Input, u.Output, u.CacheRead, u.CacheWrite, u.Lifetimes.Hour) >= 0 && max(u.Input, u.Output, u.CacheRead, written, u.Lifetimes.Hour) <= beyondAnyContext
}

// use counts the tokens of a line's response, which key names.
func (r *fileReader) use(session *capture.Session, l *line, key string, subagent, forked bool) {
	m := l.Message
	if m.Usage == nil || m.Model == syntheticModel || l.ForkedFrom != nil {
		return
	}
	if tokens, ok := m.Usage.tokens(); ok {
		response := checkpoint.Response{At: r.clock, ModelTokens: checkpoint.ModelTokens{Model: m.Model, Tokens: tokens}, Copied: forked}
		session.Use(key, capture.Response{Response: response, File: r.path, Subagent: subagent})
	} else {
		r.into.BadLines++
		session.UnreadLines++
	}
}
