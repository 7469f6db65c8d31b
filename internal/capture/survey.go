package capture

import (
	"context"

	"egg-checkpoint/internal/agent"
)

// Found is what a capture would find of one agent's program.
type Found struct {
	Sessions int
	// Searched is where it looks.
	Searched string
	// Unreadable are the files of which it cannot tell whose they are.
	Unreadable []agent.Transcript
	// Problem says that the newest session shows signs of a new format.
	Problem error

	newest agent.Transcript
}

// Survey counts the checkout's sessions by program, and stores nothing.
func (r *Recorder) Survey(ctx context.Context) map[string]*Found {
	transcripts, searched := r.ofRepository(ctx)
	survey := map[string]*Found{}
	for i, reader := range r.Agents {
		survey[reader.Name()] = &Found{Searched: searched[i]}
	}
	for _, transcript := range transcripts {
		found := survey[transcript.Agent.Name()]
		if transcript.Unreadable != nil {
			found.Unreadable = append(found.Unreadable, transcript)
		} else {
			found.Sessions++
			if found.newest.Agent == nil || transcript.Active.After(found.newest.Active) {
				found.newest = transcript
			}
		}
	}
	for _, found := range survey {
		if found.Sessions > 0 {
			found.Problem = r.checkFormat(ctx, found.newest)
		}
	}
	return survey
}
