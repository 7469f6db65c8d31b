package capture

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/output"
)

// visit says whether a transcript, as it was when it was last active, shows work in a checkout.
type visit struct {
	Active checkpoint.Time `json:"active"`
	Worked bool            `json:"worked"`
}

// visitors lists the transcripts, other than those found, of sessions that started elsewhere and came to work in a checkout.
// Telling takes a look at every transcript on the machine, so the answers are kept in the cache.
func (r *Recorder) visitors(own *agent.Checkout, found map[string]bool) (transcripts []agent.Transcript) {
	if !own.Exists() {
		return nil
	}
	root, lasts := r.CacheRoot()
	file := cache.TranscriptsFile(root, "visits", own.Top, strconv.Itoa(agent.ReadersVersion))
	var before map[string]visit
	if content, err := os.ReadFile(file); err == nil && lasts {
		// What cannot be decoded is looked at again.
		_ = checkpoint.Decode(content, &before)
	}
	now := map[string]visit{}
	for _, transcript := range r.Agents.Around(own.Top, time.Time{}) {
		if found[transcript.Path] {
			continue
		}
		seen := before[transcript.Path]
		if active := checkpoint.At(transcript.Active); seen.Active != active {
			seen = visit{active, r.cameToWorkIn(own, transcript)}
		}
		now[transcript.Path] = seen
		if seen.Worked {
			transcripts = append(transcripts, transcript)
		}
	}
	if content, err := output.Marshal(now); err == nil && lasts && !maps.Equal(now, before) {
		_ = disk.Replace(file, content)
	}
	return transcripts
}

func (r *Recorder) cameToWorkIn(own *agent.Checkout, transcript agent.Transcript) bool {
	if !transcript.MayVisit(own.Top) {
		return false
	}
	reading, err := agent.Read(transcript.Agent, agent.Extent{Path: transcript.Path}, own, nil)
	return err == nil && slices.ContainsFunc(reading.Sessions, func(s *agent.Session) bool { return s.CameToWorkIn(own) })
}

// committingVisitors lists the sessions from elsewhere that the environment names as having run git.
func (r *Recorder) committingVisitors(top string, found []agent.Transcript) (transcripts []agent.Transcript) {
	for _, one := range r.Agents {
		id := os.Getenv(one.Program().SessionVariable)
		isNamed := func(transcript agent.Transcript) bool { return strings.Contains(transcript.Path, id) }
		if id == "" || slices.ContainsFunc(found, isNamed) {
			continue
		}
		around := agent.List{one}.Around(top, time.Now().Add(-quietLimit))
		if at := slices.IndexFunc(around, isNamed); at >= 0 {
			transcripts = append(transcripts, around[at])
		}
	}
	return transcripts
}
