// Package demo makes the sample store that --demo answers from.
package demo

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"testing/fstest"
	"time"

	"go.yaml.in/yaml/v3"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/layout"
)

//go:embed scenario.yaml
var scenario []byte

const checkout = "/home/egg/repos/shop"

// pipeline is the runs on one issue or, without an issue, people's sessions on one branch.
type pipeline struct {
	Issue, PR checkpoint.Number
	Branch    checkpoint.Label
	Start     time.Time
	Runs      []run
}

type run struct {
	Role, Phase, Model, Status, Task string
	Person, Title                    checkpoint.Label
	Minutes, Effort                  int64
	Decisions, Errors, Remaining     []string
	Messages                         []struct{ To, Type, Subject, Body string }
	Steps                            []step
}

type step struct {
	Ask, Say, Read, Edit, Write, Run, Passes, Fails string
	// Declined is what the person said as they refused Run.
	Declined checkpoint.Label
	// Commit is the subject of a commit, which comes before Say.
	Commit string
}

// Files returns the store as a folder in memory.
func Files() (fstest.MapFS, error) {
	var pipelines []pipeline
	if err := yaml.Unmarshal(scenario, &pipelines); err != nil {
		return nil, err
	}
	store := &builder{files: fstest.MapFS{}, index: layout.NewIndex()}
	for _, p := range pipelines {
		store.now = p.Start
		for _, r := range p.Runs {
			if err := store.play(p, r); err != nil {
				return nil, err
			}
		}
	}
	index, err := store.index.Encode(checkpoint.At(store.now))
	store.files[checkpoint.IndexPath] = &fstest.MapFile{Data: index}
	return store.files, err
}

type builder struct {
	files fstest.MapFS
	index *layout.Index
	now   time.Time
}

func (b *builder) play(p pipeline, r run) error {
	b.now = b.now.Add(20 * time.Second)
	c := begin(p, r, checkpoint.At(b.now))
	for i, s := range r.Steps {
		b.now = b.now.Add((time.Duration(r.Minutes) * time.Minute / time.Duration(len(r.Steps)+1)).Truncate(time.Second))
		if s.Commit != "" {
			_, sha := b.namesOf(c)
			commit := step{Run: fmt.Sprintf("git commit -am %q", s.Commit), Passes: fmt.Sprintf("[%s %.7s] %s", c.Branch, sha, s.Commit)}
			record(c, commit, checkpoint.At(b.now.Add(-time.Second)))
		}
		record(c, s, checkpoint.At(b.now))
		n := int64(i)
		c.Usage.Tokens = c.Usage.Plus(checkpoint.Tokens{
			Input: r.Effort * (31 + 7*n), Output: r.Effort * (640 + 53*n), CacheRead: r.Effort * (61_300 + 9_170*n), CacheWrite: r.Effort * 2_210,
		})
		if s.Commit != "" {
			if err := b.save(*c, checkpoint.TriggerCommit); err != nil {
				return err
			}
		}
	}
	b.now = b.now.Add(15 * time.Second)
	if err := finish(c, r, checkpoint.At(b.now)); err != nil {
		return err
	}
	return b.save(*c, checkpoint.TriggerSessionEnd)
}

func begin(p pipeline, r run, at checkpoint.Time) *checkpoint.Checkpoint {
	name := fmt.Sprintf("issue-%d", p.Issue)
	c := &checkpoint.Checkpoint{SchemaVersion: checkpoint.SchemaVersion, SessionStartedAt: at, Usage: &checkpoint.Usage{}}
	c.SessionID = "egg-" + name + "-" + strings.ReplaceAll(r.Role, "_", "-")
	c.AgentType, _ = checkpoint.StoredType(r.Role)
	c.Issue, c.Phase, c.Pipeline = p.Issue, checkpoint.Label(r.Phase), checkpoint.Label(name)
	c.Branch, c.Repo = checkpoint.Label("egg/"+name), "acme/shop"
	if r.Phase == "implement" || r.Phase == "pr" {
		c.PR = p.PR
	}
	if p.Issue == 0 {
		hash := sha256.Sum256([]byte(r.Task))
		c.SessionID = fmt.Sprintf("%x-%x-%x-%x-%x", hash[:4], hash[4:6], hash[6:8], hash[8:10], hash[10:16])
		c.AgentType, c.Pipeline, c.Branch = checkpoint.UnknownAgent, "", p.Branch
		c.Person, c.Title, c.CheckoutPath = r.Person, r.Title, checkout
	}
	c.Session = checkpoint.Session{ID: c.SessionID, Role: checkpoint.Label(r.Role), Model: checkpoint.Label(r.Model), StartedAt: at}
	task := checkpoint.Message{Role: "user", Content: checkpoint.Label(r.Task), Timestamp: at}
	if p.Issue == 0 {
		// `capture` marks what a person typed with an id.
		task.UUID = checkpoint.Label(at.String())
	}
	c.Transcript = &checkpoint.Transcript{Messages: []checkpoint.Message{task}}
	return c
}

func record(c *checkpoint.Checkpoint, s step, at checkpoint.Time) {
	say := func(role, text string) {
		if text != "" {
			c.Transcript.Messages = append(c.Transcript.Messages, checkpoint.Message{Role: role, Content: checkpoint.Label(text), Timestamp: at})
		}
	}
	call := func(tool, parameter, value string) {
		c.ToolCalls = append(c.ToolCalls, checkpoint.ToolCall{
			Name: tool, Parameters: fmt.Appendf(nil, "{%q:%q}", parameter, value), Timestamp: at,
			Result: checkpoint.Label(s.Fails + s.Passes), Success: new(s.Fails == "" && s.Declined == ""), Said: s.Declined,
		})
		if s.Declined != "" {
			c.ToolCalls[len(c.ToolCalls)-1].Outcome = checkpoint.Declined
		}
	}
	if s.Ask != "" {
		typed := checkpoint.Message{Role: "user", Content: checkpoint.Label(s.Ask), Timestamp: at, UUID: checkpoint.Label(at.String())}
		c.Transcript.Messages = append(c.Transcript.Messages, typed)
	}
	say("assistant", s.Say)
	if s.Run != "" {
		call("Bash", "command", s.Run)
	}
	if c.Pipeline != "" {
		// egg's recorder also stores what a command printed as the user's words.
		say("user", s.Fails+s.Passes)
	}
	for tool, file := range map[string]string{"Read": s.Read, "Edit": s.Edit, "Write": s.Write} {
		if path := checkout + "/" + file; file != "" {
			call(tool, "file_path", path)
			c.Files = append(c.Files, checkpoint.FileOperation{Path: path, Operation: strings.ToLower(tool), Timestamp: at})
		}
	}
}

func finish(c *checkpoint.Checkpoint, r run, at checkpoint.Time) (err error) {
	c.Status, c.SessionEndedAt = checkpoint.Label(cmp.Or(r.Status, checkpoint.StatusCompleted)), at
	if c.Pipeline == "" {
		return nil
	}
	for i, m := range r.Messages {
		c.AgentMessages = append(c.AgentMessages, checkpoint.AgentMessage{
			ID: fmt.Sprintf("%s-%d", c.SessionID, i), Pipeline: string(c.Pipeline), From: r.Role, To: m.To, Type: m.Type,
			Subject: checkpoint.Label(m.Subject), Body: checkpoint.Label(m.Body), Timestamp: at, Direction: "sent",
		})
	}
	type progress struct {
		Step  string `json:"step"`
		State string `json:"state"`
	}
	type anchor struct {
		Role      string     `json:"role"`
		Decisions []string   `json:"decisions,omitzero"`
		Errors    []string   `json:"errors_encountered,omitzero"`
		Progress  []progress `json:"progress,omitzero"`
	}
	a := anchor{Role: r.Role, Decisions: r.Decisions, Errors: r.Errors}
	for _, remaining := range r.Remaining {
		a.Progress = append(a.Progress, progress{remaining, "blocked"})
	}
	c.Anchors, err = json.Marshal([]anchor{a})
	return err
}

// namesOf makes up the id of a session's present checkpoint, and the SHA of a commit that it makes now.
func (b *builder) namesOf(c *checkpoint.Checkpoint) (id, sha string) {
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %d", c.SessionID, b.now.Unix()))
	return fmt.Sprintf("ckpt-%x", hash[:8]), fmt.Sprintf("%x", hash[8:28])
}

func (b *builder) save(c checkpoint.Checkpoint, trigger string) error {
	id, sha := b.namesOf(&c)
	c.ID, c.Trigger, c.CreatedAt = id, trigger, checkpoint.At(b.now)
	if trigger == checkpoint.TriggerCommit {
		c.CommitSHA = checkpoint.Label(sha)
	}
	c.Session.EndedAt, c.Usage.Total, c.Transcript.MessageCount = c.CreatedAt, c.Usage.Input+c.Usage.Output, int64(len(c.Transcript.Messages))
	data, err := layout.Encode(c)
	if err != nil {
		return err
	}
	b.files[checkpoint.Path(c.ID)] = &fstest.MapFile{Data: data}
	return b.index.Add(c.Summarize())
}
