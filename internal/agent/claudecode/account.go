package claudecode

import (
	"path/filepath"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
)

// What Claude Code uses without writing it down, as `cost` names it.
const (
	lacksOutput     = "output that was logged as a placeholder"
	lacksCompaction = "compaction calls"
	lacksSubagent   = "subagents' lost lines"
	lacksWebCalls   = "web tools' model calls"
)

// account gathers what can be said of a session's usage only when all of its files are read.
type account struct {
	turns
	// model is that of the session's own latest response. requests has the id of each one's request.
	model    string
	requests map[string]bool
	// outputs has the output of each response that may have a placeholder.
	outputs map[string]output
	delegated
	// compactions counts those of the conversation, and compactionCalls those whose usage is recorded.
	compactions, compactionCalls int
	compactors                   map[string]bool
	state                        costState
	// inherits says that the session goes on from another, and began is the time of its first line.
	inherits bool
	began    checkpoint.Time
}

type accounts map[*agent.Session]*account

func (a accounts) of(session *agent.Session) *account {
	if a[session] == nil {
		a[session] = &account{requests: map[string]bool{}, outputs: map[string]output{}, compactors: map[string]bool{}}
		a[session].byAgent = map[string][]int{}
	}
	return a[session]
}

// output is what a response is said to have written, and the size of its longest block.
type output struct {
	tokens, bytes int64
	// isFinal says that the response was seen to end, and isSplit that a line listed its iterations.
	isFinal, isSplit bool
}

// isPlaceholder reports whether the count is the one that a response starts with. No token stands for a dozen bytes on average.
func (o output) isPlaceholder() bool {
	const largest, bytesPerToken, slack = 40, 12, 100
	return !o.isFinal && o.tokens <= largest && o.bytes > o.tokens*bytesPerToken+slack
}

func (a *account) noteResponse(l *line, key string, r agent.Response) {
	m, written := l.Message, a.outputs[key]
	written.tokens, written.isFinal = max(written.tokens, m.Usage.Output), written.isFinal || m.StopReason != "" || r.Copied
	written.isSplit = written.isSplit || len(m.Usage.Iterations) > 1
	for _, b := range m.Content {
		written.bytes = max(written.bytes, int64(len(b.Text)+len(b.Input)))
	}
	a.outputs[key], a.requests[l.RequestID] = written, true
	if !r.Subagent {
		a.model = m.Model
		return
	}
	a.byAgent[l.AgentID] = append(a.byAgent[l.AgentID], len(a.replies))
	a.replies = append(a.replies, reply{key, l.AgentID, m.Usage.counts, r})
	if strings.HasPrefix(filepath.Base(r.File), "agent-acompact") {
		a.compactors[r.File] = true
	}
}

// costState is Claude Code's own running cost.
type costState struct {
	Dollars float64 `json:"totalCostUSD"`
	// StartMilli is when the counting began, which for a fork is in its parent.
	StartMilli int64 `json:"startTime"`
	IsGuess    bool  `json:"hasUnknownModelCost"`
	// next is the time of the line after it, if there is one.
	next checkpoint.Time
}

// noteAccounting reads what a session's own file says of its usage outside the conversation.
func (r *fileReader) noteAccounting(l *line, text []byte) {
	if len(r.into.Sessions) == 0 {
		return
	}
	a := r.accounts.of(r.into.Session(r.session))
	switch {
	case l.Type == "cost-state" && (l.SessionID == r.session || l.SessionID == ""):
		a.state = costState{}
		if checkpoint.Decode(text, &a.state) != nil {
			a.state = costState{}
		}
	case l.Subtype == "compact_boundary" && !r.isForked(l) && !l.IsFork:
		a.compactions++
	}
	if a.state.next == 0 && l.Type != "cost-state" {
		a.state.next = l.Timestamp
	}
}

// close counts what is left to count, and notes what is known to be missing.
func (a *account) close(session *agent.Session) {
	a.countResults(session)
	for _, written := range a.outputs {
		if written.isPlaceholder() {
			session.Unrecorded(lacksOutput)
		}
	}
	if a.compactions > a.compactionCalls+len(a.compactors) {
		session.Unrecorded(lacksCompaction)
	}
	// A figure that is partly another session's, or that began midway, cannot be compared.
	const minute = 60_000
	state := a.state
	if state.Dollars <= 0 || state.IsGuess || a.inherits || state.StartMilli > int64(a.began)/1000+minute {
		return
	}
	// It has no time of its own, and subagents may have worked since the line before it.
	session.ReportCost(state.Dollars, max(state.next-1, 0))
}
