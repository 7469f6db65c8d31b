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

// usage adds up the session's responses by model, and names the model that did most of its own talking.
func (s *Session) usage() (usage *checkpoint.Usage, mainModel string) {
	usage = &checkpoint.Usage{Unread: s.Unread}
	byModel, ownOutput := map[string]checkpoint.Tokens{}, map[string]int64{}
	for _, r := range s.responses {
		if r.Copied {
			continue
		}
		usage.Tokens, byModel[r.Model] = usage.Plus(r.Tokens), byModel[r.Model].Plus(r.Tokens)
		if !r.Subagent {
			ownOutput[r.Model] += r.Output + 1
		}
	}
	if len(byModel)+s.Unread == 0 {
		return nil, ""
	}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		usage.ByModel = append(usage.ByModel, checkpoint.ModelTokens{Model: model, Tokens: byModel[model]})
		if mainModel == "" || ownOutput[model] > ownOutput[mainModel] {
			mainModel = model
		}
	}
	usage.Total = usage.Input + usage.Output
	return usage, mainModel
}

// tokensWithCopies does not change when the transcript that they were copied from is deleted.
func (s *Session) tokensWithCopies() (tokens checkpoint.Tokens) {
	for _, r := range s.responses {
		tokens = tokens.Plus(r.Tokens)
	}
	return tokens
}
