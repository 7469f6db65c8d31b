package cost

import (
	"cmp"
	"slices"
	"sync"

	"egg-checkpoint/checkpoint"
)

// Settle works out what each step spent. It needs every step of their sessions, in any order.
// A run is the steps with one session id and one start.
func Settle(steps []*Step) {
	const sessionsAtOnce = 500
	var settling sync.WaitGroup
	for some := range slices.Chunk(bySession(steps), sessionsAtOnce) {
		settling.Go(func() {
			for _, session := range some {
				settleSession(session)
			}
		})
	}
	settling.Wait()
}

func settleSession(session []*Step) {
	slices.SortFunc(session, func(a, b *Step) int {
		if order := cmp.Or(cmp.Compare(a.StartedAt, b.StartedAt), cmp.Compare(a.CreatedAt, b.CreatedAt)); order != 0 {
			return order
		}
		return cmp.Or(checkpoint.EndsLast(a.Header, b.Header), a.Written-b.Written)
	})
	var previousEnd checkpoint.Time
	for len(session) > 0 {
		length := 1
		for length < len(session) && session[length].StartedAt == session[0].StartedAt {
			length++
		}
		previousEnd = max(previousEnd, settleRun(session[:length], previousEnd))
		session = session[length:]
	}
}

// bySession groups the steps whose runs differ only in their starts.
func bySession(steps []*Step) (sessions [][]*Step) {
	senders := checkpoint.Senders{}
	for _, s := range steps {
		senders.Note(s.Header, s.DeliveredBy)
	}
	// The sessions are counted first, so that they can share one array.
	places, placeOf := make(map[string]int32, len(steps)*2/3), make([]int32, len(steps))
	lengths := make([]int32, 0, len(steps))
	for i, s := range steps {
		session := s.SessionID
		if sender := senders.RunOf(s.Header, 0).Sender; sender != "" {
			session += keySeparator + sender
		}
		place, known := places[session]
		if !known {
			place, lengths = int32(len(lengths)), append(lengths, 0)
			places[session] = place
		}
		placeOf[i] = place
		lengths[place]++
	}
	sessions, room := make([][]*Step, len(lengths)), make([]*Step, len(steps))
	for place, length := range lengths {
		sessions[place], room = room[:0:length], room[length:]
	}
	for i, s := range steps {
		sessions[placeOf[i]] = append(sessions[placeOf[i]], s)
	}
	return sessions
}

// settleRun returns when the run's counted tokens end, or 0 if it has none. It leaves run in disorder.
func settleRun(run []*Step, previousEnd checkpoint.Time) (end checkpoint.Time) {
	status := checkpoint.Keyword(string(run[len(run)-1].Status))
	counted := run[:0]
	for _, s := range run {
		s.RunStatus, s.Overlaps = status, s.StartedAt < previousEnd
		if len(s.Usage) > 0 {
			counted, end = append(counted, s), max(end, cmp.Or(s.EndedAt, s.CreatedAt))
		}
	}
	// The steps from waiting on can be given their parts of a later step's responses, starting at from.
	var previous *Step
	var waiting int
	var from checkpoint.Time
	for i, s := range counted {
		s.Last, s.Growth, s.Source = counted[len(counted)-1], s.Usage, nil
		if previous != nil {
			var grew bool
			s.Growth, grew = growth(s.running(), previous.running())
			switch {
			case !grew && previous.Detailed && !s.Detailed:
				// An earlier release, which misses some tokens, has captured the run again.
				s.Growth = excess(s.running(), previous.running())
				if Sum(s.Growth) == (checkpoint.Tokens{}) {
					continue
				}
			case !grew || s.copies() < previous.copies() || s.hasLost(previous.Totals):
				// Its list has lost responses, or no longer knows which were copied. It can be trusted only for what is new.
				waiting, from = i, previous.CreatedAt+1
			}
		}
		if s.Detailed && (i == len(counted)-1 || !counted[i+1].continues(s)) {
			share(counted[waiting:i+1], from)
		}
		previous = s
	}
	return end
}

// continues reports whether s has the responses of an earlier step too, which makes it the better source for both.
func (s *Step) continues(earlier *Step) bool {
	_, grew := Sum(s.running()).Since(Sum(earlier.running()))
	return s.Detailed && grew && s.copies() >= earlier.copies() && !s.hasLost(earlier.Totals)
}

// hasLost reports whether a response of an earlier checkpoint has been deleted, which the totals hide once they have grown again.
func (t *Totals) hasLost(earlier *Totals) bool {
	return len(t.Times) > 0 && slices.ContainsFunc(earlier.Times, func(at checkpoint.Time) bool {
		_, isKept := slices.BinarySearch(t.Times, at)
		return !isKept
	})
}

// share gives each step the responses since the one before it. They come from the last step, which has their final counts.
// Steps that an earlier release made gain their days, branches, prices and person that way.
func share(steps []*Step, from checkpoint.Time) {
	source := steps[len(steps)-1]
	for _, s := range steps {
		s.Source, s.Part, s.Person = source, Period{from, s.CreatedAt}, cmp.Or(s.Person, source.Person)
		from = max(from, s.CreatedAt+1)
	}
	source.Part.Last = Always.Last
}

// running is the total that grows from step to step. A later capture of a fork may no longer find the original of its
// copies, so those are part of it.
func (t *Totals) running() []checkpoint.ModelTokens {
	if len(t.WithCopies) > 0 {
		return t.WithCopies
	}
	return t.Usage
}

// copies is a measure of how much the run is known to have copied.
func (t *Totals) copies() int64 {
	copied, _ := Sum(t.running()).Since(Sum(t.Usage))
	return copied.Input + copied.Output + copied.CacheRead + copied.CacheWrite
}

// growth is what was added to a running total. If a count fell, the counting began again and all of it is new.
func growth(now, before []checkpoint.ModelTokens) (_ []checkpoint.ModelTokens, grew bool) {
	total, grew := Sum(now).Since(Sum(before))
	if !grew {
		return now, false
	}
	if len(now) > 1 {
		if byModel, ok := growthByModel(now, before); ok {
			return byModel, true
		}
	}
	return []checkpoint.ModelTokens{{Model: now[0].Model, Tokens: total}}, true
}

func growthByModel(now, before []checkpoint.ModelTokens) ([]checkpoint.ModelTokens, bool) {
	grown := slices.Clone(now)
	for _, earlier := range before {
		i := slices.IndexFunc(grown, func(part checkpoint.ModelTokens) bool { return part.Model == earlier.Model })
		if i < 0 {
			return nil, false
		}
		var grew bool
		grown[i].Tokens, grew = grown[i].Since(earlier.Tokens)
		if !grew {
			return nil, false
		}
	}
	return grown, true
}

// excess returns, for each model, the counts of now that are above those of before.
func excess(now, before []checkpoint.ModelTokens) []checkpoint.ModelTokens {
	above := slices.Clone(now)
	for i := range above {
		for _, earlier := range before {
			if part := &above[i]; part.Model == earlier.Model {
				rest, _ := part.Since(earlier.Tokens)
				part.Tokens = checkpoint.Tokens{
					Input: max(rest.Input, 0), Output: max(rest.Output, 0), CacheRead: max(rest.CacheRead, 0),
					CacheWrite: max(rest.CacheWrite, 0), CacheWrite1h: max(rest.CacheWrite1h, 0),
				}
			}
		}
	}
	return above
}
