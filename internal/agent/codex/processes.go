package codex

import (
	"maps"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/failure"
)

// process is a command that may outlast its call. Later calls poll it by its id, and what they bring is part of its result.
type process struct {
	callID, command string
	text            strings.Builder
	last            checkpoint.Time
	// stopped says that the agent typed Ctrl-C, so its exit code is no verdict.
	stopped bool
}

// poll is a call that waits for a process, or types into it.
type poll struct{ process, typed string }

func (r *reader) polled(p poll, out output) {
	running := r.calls.running[p.process]
	if running == nil {
		return
	}
	delete(r.calls.running, p.process)
	running.stopped = running.stopped || strings.Contains(p.typed, "\x03")
	if out.mayRun {
		out.process = p.process
	}
	r.advance(running, out)
}

// advance adds to a process's output, and gives its call a result unless it is still running.
func (r *reader) advance(p *process, out output) {
	p.text.WriteString(out.text)
	p.last = r.clock
	if out.process == "" {
		r.endProcess(p, out)
		return
	}
	// Ids come again after a session is resumed.
	if earlier := r.calls.running[out.process]; earlier != nil {
		r.endProcess(earlier, output{mayRun: true})
	}
	r.calls.running[out.process] = p
}

func (r *reader) endProcess(p *process, last output) {
	last.text = p.text.String()
	if p.stopped {
		last.code, last.mayRun = nil, true
	}
	result := last.result()
	if p.command != "" && last.code == nil && result.Outcome == "" && !result.Failed {
		result.Outcome = failure.WithoutExitCode(p.command, result.Text)
	}
	result.CallID, result.At = p.callID, p.last
	r.Result(result)
}

// endProcesses adds what was still running where the rollout ends.
func (r *reader) endProcesses() {
	for _, id := range slices.Sorted(maps.Keys(r.calls.running)) {
		r.endProcess(r.calls.running[id], output{mayRun: true})
	}
}
