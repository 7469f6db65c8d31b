package agent

import (
	"cmp"
	"slices"

	"egg-checkpoint/checkpoint"
)

// Response is one reply of a model, as a reader found it.
//
// Its tokens mean the same for every agent: Input has neither cache reads nor writes, and Output has the reasoning.
// Without a time or a branch, it takes the latest that the session has.
type Response struct {
	checkpoint.Response
	// File is where it was read.
	File     string
	Subagent bool
}

// ledger is what a session has used.
type ledger struct {
	responses []Response
	// places has each response's index, by its id.
	places     map[string]int
	unrecorded []string
	doubts     []string
	reported   *checkpoint.ReportedCost
}

// Use counts a response once. Its last line in a file holds its final count; where two files hold it, the fuller one does.
// Its time and branch are those of its first line.
func (s *Session) Use(id string, r Response) {
	r.Model, r.Mode, r.Region = s.Label(r.Model), s.Label(r.Mode), s.Label(r.Region)
	place, repeated := s.places[id]
	if !repeated {
		r.At, r.Branch = cmp.Or(max(r.At, 0), s.last), s.Label(cmp.Or(r.Branch, s.Branch))
		if s.places == nil {
			s.places = map[string]int{}
		}
		s.places[id] = len(s.responses)
		s.responses = append(s.responses, r)
		return
	}
	earlier := &s.responses[place]
	// A reply that is carried over a compaction is written again, with its counts set to zero.
	if r.Tokens != (checkpoint.Tokens{}) && (earlier.File == r.File || r.Output >= earlier.Output) {
		r.At, r.Branch = earlier.At, earlier.Branch
		*earlier = r
	}
}

// Unrecorded notes usage that the agent did not write down, which makes the session's cost a lower bound.
// what is a phrase that `cost` shows, such as "the call that names a session".
func (s *Session) Unrecorded(what string) {
	if !slices.Contains(s.unrecorded, what) {
		s.unrecorded = append(s.unrecorded, what)
	}
}

// ReportCost notes what the agent itself says that the session had cost by some time, without what a fork copied.
// A time of 0 is the session's end. `cost` checks its own figure against the latest one.
func (s *Session) ReportCost(dollars float64, at checkpoint.Time) {
	s.reported = &checkpoint.ReportedCost{Dollars: dollars, At: at}
}

// usage adds up the session's responses, and names the model that did most of its own talking.
func (s *Session) usage() (usage *checkpoint.Usage, mainModel string) {
	if len(s.responses)+s.UnreadLines+len(s.unrecorded) == 0 {
		return nil, ""
	}
	usage = &checkpoint.Usage{UnreadLines: s.UnreadLines, Responses: s.inOrder(), Unrecorded: s.unrecorded, Deletable: s.DeletesResponses}
	if s.reported != nil {
		usage.Reported = &checkpoint.ReportedCost{Dollars: s.reported.Dollars, At: cmp.Or(s.reported.At, s.last)}
	}
	usage.AddUpResponses()
	ownOutput := map[string]int64{}
	for _, r := range s.responses {
		if !r.Subagent && !r.Copied {
			ownOutput[r.Model] += r.Output + 1
		}
	}
	for _, part := range usage.ByModel {
		if mainModel == "" || ownOutput[part.Model] > ownOutput[mainModel] {
			mainModel = part.Model
		}
	}
	return usage, mainModel
}

// inOrder returns the responses as they are stored: oldest first, each with a time within the session.
func (s *Session) inOrder() (responses []checkpoint.Response) {
	for _, r := range s.responses {
		r.At = min(max(r.At, s.first), s.last)
		responses = append(responses, r.Response)
	}
	slices.SortStableFunc(responses, func(a, b checkpoint.Response) int { return cmp.Compare(a.At, b.At) })
	// Those from before any branch was named were on the first that is.
	branch := s.Label(s.Branch)
	for i := range slices.Backward(responses) {
		branch = cmp.Or(responses[i].Branch, branch)
		responses[i].Branch = branch
	}
	return responses
}
