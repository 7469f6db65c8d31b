package claudecode

import (
	"slices"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

// readRecent reads the end of a session's files. It counts no tokens, and so need not look for the sessions that a fork has copied.
func (f *Agent) readRecent(main *fileReader, into *agent.Reading) error {
	if err := jsonl.EachSince(main.path, into.Since, main.visit); err != nil {
		return err
	}
	for _, session := range slices.Clone(into.Sessions) {
		for _, part := range f.partsOf(main.path, session.ID(), len(into.Sessions) == 1) {
			reader := &fileReader{
				into: into, path: part, transcript: main.path, session: session.ID(), isPart: true, accounts: main.accounts, tasks: main.tasks,
			}
			if err := jsonl.EachSince(part, into.Since, reader.visit); err != nil {
				return err
			}
		}
	}
	return nil
}
