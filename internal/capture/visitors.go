package capture

import (
	"os"
	"reflect"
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
	kept := lastFindings[visit](r, "visits", own)
	for _, transcript := range r.Agents.Around(own.Top, time.Time{}) {
		if found[transcript.Path] {
			continue
		}
		seen := kept.before[transcript.Path]
		if active := checkpoint.At(transcript.Active); seen.Active != active {
			seen = visit{active, r.cameToWorkIn(own, transcript)}
		}
		kept.now[transcript.Path] = seen
		if seen.Worked {
			transcripts = append(transcripts, transcript)
		}
	}
	kept.save()
	return transcripts
}

// findings are what was found out about each transcript for one checkout: at the last capture, and at this one.
type findings[T any] struct {
	before, now map[string]T
	// file is "" where the cache does not last.
	file string
}

func lastFindings[T any](r *Recorder, kind string, own *agent.Checkout) *findings[T] {
	f := &findings[T]{before: map[string]T{}, now: map[string]T{}}
	if root, lasts := r.CacheRoot(); lasts {
		f.file = cache.TranscriptsFile(root, kind, own.Top, strconv.Itoa(agent.ReadersVersion))
		content, _ := os.ReadFile(f.file)
		// What cannot be decoded is looked at again.
		_ = checkpoint.Decode(content, &f.before)
	}
	return f
}

func (f *findings[T]) save() {
	if content, err := output.Marshal(f.now); err == nil && f.file != "" && !reflect.DeepEqual(f.now, f.before) {
		_ = disk.Replace(f.file, content)
	}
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
