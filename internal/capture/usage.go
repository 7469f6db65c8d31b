package capture

import (
	"maps"
	"slices"

	"egg-checkpoint/checkpoint"
)

// Response is what one reply of a model used.
type Response struct {
	checkpoint.ModelTokens
	File     string
	Subagent bool
	// Copied marks one that another session paid for.
	Copied bool
}

// Use counts a response once. Its last line in a file holds its final count; where two files hold it, the fuller one does.
func (s *Session) Use(id string, r Response) {
	earlier, repeated := s.responses[id]
	// A reply that is carried over a compaction is written again, with its counts set to zero.
	if !repeated || r.Tokens != (checkpoint.Tokens{}) && (earlier.File == r.File || r.Output >= earlier.Output) {
		r.Model = s.label(r.Model)
		s.responses[id] = r
	}
}

// usage adds up the session's responses, and names the model that did most of its own talking.
func (s *Session) usage() (usage *checkpoint.Usage, mainModel string) {
	if len(s.responses)+s.UnreadLines == 0 {
		return nil, ""
	}
	usage = &checkpoint.Usage{UnreadLines: s.UnreadLines}
	usage.ByModel, usage.Tokens = s.addUp(false)
	usage.Total = usage.Input + usage.Output
	if withCopies, total := s.addUp(true); total != usage.Tokens {
		usage.WithCopies = withCopies
	}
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

func (s *Session) addUp(withCopies bool) (parts []checkpoint.ModelTokens, total checkpoint.Tokens) {
	byModel := map[string]checkpoint.Tokens{}
	for _, r := range s.responses {
		if withCopies || !r.Copied {
			total, byModel[r.Model] = total.Plus(r.Tokens), byModel[r.Model].Plus(r.Tokens)
		}
	}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		parts = append(parts, checkpoint.ModelTokens{Model: model, Tokens: byModel[model]})
	}
	return parts, total
}
