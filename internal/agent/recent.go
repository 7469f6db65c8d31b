package agent

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent/jsonl"
)

// ReadRecent is Read for what a session did after a time. Its own time does not grow with the session, since it takes only
// the end of each file. What it gives is not fit to be stored: tokens and branches are incomplete, and older records may be among it.
func ReadRecent(from Agent, path string, since checkpoint.Time, known []string) (*Reading, error) {
	reading, err := NewReading(known...)
	if err != nil {
		return nil, err
	}
	reading.IsRecent, reading.Since = true, since
	return reading.fill(from, Extent{Path: path})
}

// EachLine passes on those lines of the thread's file that are being read.
func (t *Thread) EachLine(visit func(text []byte) error) error {
	if t.reading.IsRecent {
		return jsonl.EachSince(t.File, t.reading.Since, visit)
	}
	return jsonl.Each(t.File, 0, visit)
}
