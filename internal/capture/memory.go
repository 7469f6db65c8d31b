package capture

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/output"
)

// memory lets a capture read only what is new. It has what each transcript gave when it was last read, which is kept
// in the cache, and what the store holds now. A transcript is passed over only if the store has all that it gave.
type memory struct {
	path   string
	stored *storedSessions

	mutex   sync.Mutex
	read    map[string]outcome
	changed bool
}

// outcome is what reading one transcript gave. It holds none of the conversation.
type outcome struct {
	Stamp       string        `json:"stamp"`
	Checkpoints []Skipped     `json:"checkpoints"`
	Skipped     []Skipped     `json:"skipped"`
	BadLines    int           `json:"bad_lines"`
	Parts       []string      `json:"parts"`
	Origins     []string      `json:"origins"`
	Doubts      []agent.Doubt `json:"doubts"`
}

// remember never fails: what cannot be remembered or looked up is read again.
func (r *Recorder) remember(ctx context.Context, d config.Destination, transcripts int) *memory {
	m := &memory{stored: r.storedSessions(ctx, d, transcripts), read: map[string]outcome{}}
	if root, lasts := r.CacheRoot(); lasts {
		m.path = cache.TranscriptsFile(root, d.Identity(), strconv.Itoa(agent.ReadersVersion))
		content, _ := os.ReadFile(m.path)
		if checkpoint.Decode(content, &m.read) != nil || m.read == nil {
			m.read = map[string]outcome{}
		}
	}
	return m
}

// patience bounds the look at the store, so that one which is out of reach is not waited for twice.
const patience = 10 * time.Second

func (r *Recorder) storedSessions(ctx context.Context, d config.Destination, wanted int) *storedSessions {
	if r.Settings.Offline && !d.IsLocal() {
		return &storedSessions{}
	}
	opening, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answerer, err := r.answererOf(opening, d)
	if err != nil {
		return &storedSessions{}
	}
	sessions, _ := lookAt(ctx, answerer, wanted)
	return cmp.Or(sessions, &storedSessions{})
}

func (r *Recorder) answererOf(ctx context.Context, d config.Destination) (ask.Answerer, error) {
	if d.UsesGateway() {
		if !r.Settings.HasGateway() || config.WithoutSecrets(r.Settings.GatewayURL) != d.Gateway {
			return nil, errors.New("there is no token for that gateway here")
		}
		client, err := r.Connect(d.GatewayPlace(r.Settings.GatewayURL))
		return api.Client{Gateway: client}.Answer, err
	}
	opened, err := r.Open(d.GitPlace(r.Settings))
	if err != nil || opened.Cache == nil {
		return ask.FromStore(opened.Store), err
	}
	// One look at the branch serves every lookup.
	view, err := opened.Cache.Refresh(ctx)
	return ask.From(view), err
}

func (m *memory) save() {
	if m == nil || !m.changed || m.path == "" {
		return
	}
	maps.DeleteFunc(m.read, func(_ string, o outcome) bool { return o.Stamp == "" })
	if content, err := output.Marshal(m.read); err == nil {
		_ = disk.Replace(m.path, content)
	}
}

func (m *memory) isStored(c Skipped) bool {
	return slices.ContainsFunc(m.stored.of(string(c.Session)), func(s checkpoint.Summary) bool { return s.ID == string(c.ID) })
}

// buildIfChanged is build, unless the transcript is as it was when the store got its checkpoints. report must be empty.
func (r *Recorder) buildIfChanged(ctx context.Context, transcript agent.Transcript, j job, report *Report) error {
	m, reader, path := j.memory, transcript.Agent, transcript.Path
	if transcript.Unreadable != nil {
		return agent.UnreadableError{Cause: transcript.Unreadable}
	}
	if m == nil {
		return r.build(ctx, reader, agent.Extent{Path: path}, j, report)
	}
	// The stamp is taken first, so that what is written during the reading counts as new.
	stamp := reader.Stamp(path)
	key, _ := filepath.Abs(path)
	m.mutex.Lock()
	last := m.read[key]
	m.mutex.Unlock()
	lacks := slices.ContainsFunc(last.Checkpoints, func(c Skipped) bool { return !m.isStored(c) })
	// The user may have taken a drop back.
	lacks = lacks || slices.ContainsFunc(last.Skipped, func(s Skipped) bool { return s.Reason == errDropped.Error() })
	if stamp != "" && last.Stamp == stamp && !lacks {
		report.Skipped, report.BadLines = slices.Concat(last.Skipped, last.Checkpoints), last.BadLines
		report.parts, report.origins, report.doubts = last.Parts, last.Origins, last.Doubts
		return nil
	}
	if err := r.build(ctx, reader, agent.Extent{Path: path}, j, report); err != nil {
		return err
	}
	now := outcome{Stamp: stamp, Skipped: report.Skipped, BadLines: report.BadLines, Parts: report.parts, Origins: report.origins}
	now.Doubts = report.doubts
	for _, c := range report.built {
		now.Checkpoints = append(now.Checkpoints, c.alreadyStored())
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.read[key], m.changed = now, true
	return nil
}

// keepLabels is for a session that an earlier release stored, and that has not gone on since. Its new checkpoint
// only adds facts, so it keeps the labels that it was given then, and must sort after the old one.
func (m *memory) keepLabels(s *agent.Session, labels *agent.Labels, repo *string) {
	if m == nil {
		return
	}
	for _, old := range m.stored.of(s.ID()) {
		if old.Trigger != checkpoint.TriggerSessionEnd || old.CreatedAt != s.Ended() {
			continue
		}
		labels.Pipeline, labels.Phase, labels.Status = string(old.Pipeline), string(old.Phase), string(old.Status)
		labels.Issue, labels.PR, labels.Role = old.Issue, old.PR, strings.TrimPrefix(old.AgentType, checkpoint.UnknownAgent)
		*repo = cmp.Or(string(old.Repo), *repo)
		s.StoredBefore = true
	}
}
