package capture

import (
	"errors"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
)

// Recent returns what a session did after a time, as a checkpoint that is redacted but not for storing. It is nil if that is nothing.
func (r *Recorder) Recent(transcript agent.Transcript, since checkpoint.Time) (*checkpoint.Checkpoint, error) {
	reading, err := agent.ReadRecent(transcript.Agent, transcript.Path, since, r.knownSecrets())
	if err != nil || len(reading.Sessions) == 0 {
		return nil, err
	}
	c, _, err := reading.Latest().Build(agent.Labels{}, "")
	if errors.Is(err, agent.ErrNoConversation) {
		return nil, nil
	}
	return c, err
}
