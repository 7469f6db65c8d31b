package local

import (
	"cmp"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache"
)

// step is one checkpoint of a run.
type step struct {
	row      *cache.Row
	facts    cache.Facts
	selected bool
	// afterGap says that an earlier checkpoint of its session is unreadable, so its growth may hold that one's too.
	afterGap bool

	// settle fills in the rest.
	spend     []checkpoint.ModelTokens
	runStatus string
	overlaps  bool
	// undercounted goes by the run's last usage: a line that was half written at a commit may be whole by then.
	undercounted bool
}

// settle works out what each step spent. Token counts are running totals, so that is
// the growth since the previous checkpoint of its run: one session_id and one started_at.
func settle(steps []*step) {
	for _, session := range bySession(steps) {
		slices.SortFunc(session, func(a, b *step) int {
			return cmp.Or(cmp.Compare(a.facts.StartedAt, b.facts.StartedAt), cmp.Compare(a.row.CreatedAt, b.row.CreatedAt),
				summary.EndsLast(&a.row.Header, &b.row.Header), a.row.Written-b.row.Written)
		})
		var previousEnd checkpoint.Time
		for len(session) > 0 {
			length := 1
			for length < len(session) && session[length].facts.StartedAt == session[0].facts.StartedAt {
				length++
			}
			previousEnd = max(previousEnd, settleRun(session[:length], previousEnd))
			session = session[length:]
		}
	}
}

// sessionKey is a session id, and whose session of that id it is.
type sessionKey struct{ id, owner string }

// bySession groups steps by session. A session may span repositories, but a limited token chooses its session ids freely.
// So a repository for which one delivered shares that session only with the token's other repositories.
func bySession(steps []*step) map[sessionKey][]*step {
	inRepo := func(s *step) sessionKey { return sessionKey{s.row.SessionID, strings.ToLower(string(s.row.Repo))} }
	senders := map[sessionKey]string{}
	for _, s := range steps {
		if s.facts.DeliveredBy != "" {
			senders[inRepo(s)] = max(senders[inRepo(s)], s.facts.DeliveredBy)
		}
	}
	sessions := map[sessionKey][]*step{}
	for _, s := range steps {
		key := sessionKey{s.row.SessionID, senders[inRepo(s)]}
		sessions[key] = append(sessions[key], s)
	}
	return sessions
}

// settleRun returns when the run's counted tokens end, or 0 if it has none.
func settleRun(run []*step, previousEnd checkpoint.Time) (end checkpoint.Time) {
	status := checkpoint.Keyword(string(run[len(run)-1].row.Status))
	var previous []checkpoint.ModelTokens
	var undercounted bool
	for _, s := range run {
		s.runStatus, s.overlaps = status, s.facts.StartedAt < previousEnd
		if len(s.facts.Usage) > 0 {
			// Which of a fork's lines are copies is settled by its first checkpoint: a later capture may no longer find their original.
			total := s.facts.WithCopies
			if len(total) == 0 {
				total = s.facts.Usage
			}
			if s.spend = s.facts.Usage; previous != nil {
				s.spend = growth(total, previous)
			}
			previous = total
			end = max(end, cmp.Or(s.facts.EndedAt, s.row.CreatedAt))
			undercounted = s.facts.Undercounted
		}
	}
	for _, s := range run {
		s.undercounted = undercounted
	}
	return end
}

// growth is what was added to a running total. If a count fell, the counting began again and all of it is new.
func growth(now, before []checkpoint.ModelTokens) []checkpoint.ModelTokens {
	total, grew := sum(now).Since(sum(before))
	if !grew {
		return now
	}
	if len(now) > 1 {
		if byModel, ok := growthByModel(now, before); ok {
			return byModel
		}
	}
	return []checkpoint.ModelTokens{{Model: now[0].Model, Tokens: total}}
}

func growthByModel(now, before []checkpoint.ModelTokens) ([]checkpoint.ModelTokens, bool) {
	grown := slices.Clone(now)
	for _, earlier := range before {
		i := slices.IndexFunc(grown, func(part checkpoint.ModelTokens) bool { return part.Model == earlier.Model })
		if i < 0 {
			return nil, false
		}
		var grew bool
		if grown[i].Tokens, grew = grown[i].Since(earlier.Tokens); !grew {
			return nil, false
		}
	}
	return grown, true
}

func sum(parts []checkpoint.ModelTokens) (total checkpoint.Tokens) {
	for _, part := range parts {
		total = total.Plus(part.Tokens)
	}
	return total
}
