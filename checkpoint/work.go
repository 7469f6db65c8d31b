package checkpoint

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// PullLink is a pull request that an agent's program named in its transcript. Repo is "" if it did not say where.
type PullLink struct {
	Number Number `json:"number"`
	Repo   string `json:"repo,omitzero"`
	At     Time   `json:"timestamp"`
}

// InPipeline reports whether a checkpoint has a pipeline or a role in one. Such a checkpoint keeps the pull request that it was given.
func (h *Header) InPipeline() bool { return h.Pipeline != "" || h.AgentType != UnknownAgent }

// Work is the checkpoints outside pipelines that hold the work for a pull request. The zero value is none.
type Work struct {
	// periods has, for each session, the first and the last time of some of its checkpoints.
	periods map[string][][2]Time
}

// Add takes in a session's checkpoints of a period.
func (w *Work) Add(session string, first, last Time) {
	if w.periods == nil {
		w.periods = map[string][][2]Time{}
	}
	periods := w.periods[session]
	if count := len(periods); count > 0 && periods[count-1][0] <= first && first-1 <= periods[count-1][1] {
		periods[count-1][1] = max(periods[count-1][1], last)
		return
	}
	w.periods[session] = append(periods, [2]Time{first, last})
}

// Sessions lists the sessions, in order.
func (w *Work) Sessions() []string { return slices.Sorted(maps.Keys(w.periods)) }

func (w *Work) has(h *Header) bool {
	return slices.ContainsFunc(w.periods[h.SessionID], func(period [2]Time) bool { return period[0] <= h.CreatedAt && h.CreatedAt <= period[1] })
}

const noWork = "none"

// String spells the work so that ParseWork reads it. It is short, since it travels in a URL. For nil it is "".
func (w *Work) String() string {
	if w == nil {
		return ""
	} else if len(w.periods) == 0 {
		return noWork
	}
	var items []string
	for _, session := range w.Sessions() {
		for _, period := range w.periods[session] {
			first, last := strconv.FormatInt(int64(period[0]), 36), strconv.FormatInt(int64(period[1]), 36)
			items = append(items, fmt.Sprintf("%s %s %s", url.QueryEscape(session), first, last))
		}
	}
	return strings.Join(items, " ")
}

// ParseWork is the inverse of Work.String.
func ParseWork(text string) (*Work, error) {
	work := &Work{}
	if text == noWork {
		return work, nil
	}
	for words := range slices.Chunk(strings.Split(text, " "), 3) {
		words = append(words, "", "")
		session, sessionErr := url.QueryUnescape(words[0])
		first, firstErr := strconv.ParseInt(words[1], 36, 64)
		last, lastErr := strconv.ParseInt(words[2], 36, 64)
		if errors.Join(sessionErr, firstErr, lastErr) != nil {
			return nil, errors.New("use a session's id and two times in base 36 for each period, or leave it out")
		}
		work.Add(session, Time(first), Time(last))
	}
	return work, nil
}
