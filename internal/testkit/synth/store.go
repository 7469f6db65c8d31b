// Package synth makes stores and transcripts of any size, for tests and the benchmark.
// The same options give the same bytes.
package synth

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/store/layout"
)

// Store describes a store of pipelines, shaped as egg's recorder wrote them: running
// totals, repeated user messages, restarted agents and stubs.
type Store struct {
	Count int
	// Turns is the most API calls between two checkpoints, and TextBytes the mean size of a message.
	Turns, TextBytes int
	Seed             uint64
	// Responses, if set, gives each turn that many, stored as `capture` stores them.
	Responses int
}

// Gigabyte has about 1 GB of JSON.
var Gigabyte = Store{Count: 10_000, Turns: 13, TextBytes: 900, Seed: 1}

// Record is a checkpoint, and what was really spent since the one before it in its run.
type Record struct {
	*checkpoint.Checkpoint
	Spent checkpoint.Tokens
}

var stages = []struct {
	phase, role string
	commits     int
}{
	{"refine", "refiner", 0}, {"refine", "reviewer_refine", 0},
	{"plan", "architect", 1}, {"plan", "task_planner", 0}, {"plan", "reviewer_plan", 0},
	{"implement", "coder", 3}, {"implement", "tester", 1}, {"implement", "documenter", 1}, {"implement", "checker", 0},
	{"implement", "reviewer_code", 0}, {"implement", "reviewer_security", 0}, {"pr", "integrator", 0},
}

type simulation struct {
	Store
	random *rand.Rand
	prose  *Prose
	now    checkpoint.Time
	yield  func(Record) bool
}

// Records yields the checkpoints, oldest first.
func (s Store) Records() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		random := rand.New(rand.NewPCG(s.Seed, 0))
		sim := &simulation{s, random, NewProse(random, s.TextBytes), checkpoint.At(time.Date(2026, 1, 5, 8, 0, 0, 0, time.UTC)), yield}
		for issue := 1; sim.Count > 0; issue++ {
			sim.pipeline(issue)
		}
	}
}

func (s *simulation) after(most time.Duration) checkpoint.Time {
	s.now += checkpoint.Time(1 + s.random.Int64N(most.Microseconds()))
	return s.now
}

func (s *simulation) emit(c checkpoint.Checkpoint, spent checkpoint.Tokens) {
	if s.Count == 0 {
		return
	}
	c.SchemaVersion, c.ID, c.CreatedAt = checkpoint.SchemaVersion, fmt.Sprintf("ckpt-%016x", s.random.Uint64()), s.after(5*time.Second)
	c.Session.ID, c.Session.EndedAt, c.SessionStartedAt = c.SessionID, c.CreatedAt, c.Session.StartedAt
	c.Trigger = checkpoint.TriggerSessionEnd
	if c.Status == "" {
		sha := fmt.Sprintf("%016x%016x%08x", s.random.Uint64(), s.random.Uint64(), s.random.Uint32())
		c.Trigger, c.CommitSHA = checkpoint.TriggerCommit, checkpoint.Label(sha)
	}
	s.Count--
	if !s.yield(Record{&c, spent}) {
		s.Count = 0
	}
}

func (s *simulation) pipeline(issue int) {
	name := fmt.Sprintf("issue-%d", issue)
	for _, stage := range stages {
		var c checkpoint.Checkpoint
		c.Issue, c.Pipeline = checkpoint.Number(issue), checkpoint.Label(name)
		c.Branch, c.Phase = checkpoint.Label("egg/"+name), checkpoint.Label(stage.phase)
		c.Repo = []checkpoint.Label{"acme/shop", "acme/shop", "acme/site.js"}[issue%3]
		c.SessionID, c.Session.Role = name+"-"+stage.role, checkpoint.Label(stage.role)
		c.AgentType, _ = checkpoint.StoredType(stage.role)
		if stage.phase == "implement" || stage.phase == "pr" {
			c.PR = c.Issue + 1000
		}
		if s.random.IntN(20) < 1+3*stage.commits {
			s.run(c, stage.commits, checkpoint.StatusFailed)
		}
		s.run(c, stage.commits, checkpoint.StatusCompleted)
		if s.random.IntN(7) == 0 {
			stub := checkpoint.Checkpoint{Session: checkpoint.Session{StartedAt: s.after(time.Minute)}}
			stub.SessionID, stub.AgentType, stub.Status = "housekeeping", checkpoint.UnknownAgent, checkpoint.StatusExpired
			s.emit(stub, checkpoint.Tokens{})
		}
	}
}

func (s *simulation) run(c checkpoint.Checkpoint, mostCommits int, status checkpoint.Label) {
	models := []checkpoint.Label{"claude-opus-4-6", "claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001"}
	c.Session.Model, c.Session.StartedAt = models[s.random.IntN(len(models))], s.after(5*time.Minute)
	rarity := 4 * s.Turns * s.Turns / 3
	inputs := []string{s.prose.Message(rarity)}
	var messages []checkpoint.Message
	var responses []checkpoint.Response
	var total checkpoint.Tokens
	for commits := min(mostCommits, 1+s.random.IntN(3)); commits >= 0; commits-- {
		var spent checkpoint.Tokens
		for range 1 + s.random.IntN(s.Turns) {
			at := s.after(90 * time.Second)
			for _, input := range inputs {
				messages = append(messages, checkpoint.Message{Role: "user", Content: checkpoint.Label(input), Timestamp: at})
			}
			reply := checkpoint.Label(s.prose.Message(rarity))
			messages = append(messages, checkpoint.Message{Role: "assistant", Content: reply, Timestamp: at})
			inputs = append(inputs, s.prose.Message(rarity))
			s.useTool(&c, inputs[len(inputs)-1])
			spent = spent.Plus(s.useModel(&c, &responses))
		}
		total = total.Plus(spent)
		c.Usage = &checkpoint.Usage{Tokens: total, Total: total.Input + total.Output, Responses: responses}
		c.Transcript = &checkpoint.Transcript{Messages: messages, MessageCount: int64(len(messages))}
		if commits == 0 {
			c.Status = status
		}
		s.emit(c, spent)
	}
}

// useModel returns the tokens of one turn, and adds its responses if the store keeps those.
func (s *simulation) useModel(c *checkpoint.Checkpoint, responses *[]checkpoint.Response) (used checkpoint.Tokens) {
	for range max(s.Responses, 1) {
		tokens := checkpoint.Tokens{
			Input: 1 + s.random.Int64N(800), Output: 50 + s.random.Int64N(2400),
			CacheRead: 20_000 + s.random.Int64N(120_000), CacheWrite: s.random.Int64N(9000),
		}
		used = used.Plus(tokens)
		if s.Responses > 0 {
			c.Program, c.Person = checkpoint.ClaudeCode, checkpoint.Label(fmt.Sprint("Made-up person ", int(c.Issue%9)))
			byModel := checkpoint.ModelTokens{Model: string(c.Session.Model), Tokens: tokens}
			*responses = append(*responses, checkpoint.Response{At: s.after(time.Minute), Branch: string(c.Branch), ModelTokens: byModel})
		}
	}
	return used
}

func (s *simulation) useTool(c *checkpoint.Checkpoint, result string) {
	call := checkpoint.ToolCall{
		Name:   []string{"Bash", "Read", "Bash", "Read", "Edit", "Write"}[s.random.IntN(6)],
		Result: checkpoint.Label(result), Timestamp: s.now,
		ToolUseID: checkpoint.Label(fmt.Sprintf("toolu_%016x", s.random.Uint64())), Success: new(true),
	}
	if call.Name == "Bash" {
		call.Parameters = fmt.Appendf(nil, `{"command":%q}`, []string{"go test ./...", "make lint", "git status"}[s.random.IntN(3)])
		call.Success = new(s.random.IntN(5) > 0)
	} else {
		path := fmt.Sprintf("/home/egg/repos/%s/pkg%d/file%d.go", filepath.Base(string(c.Repo)), s.random.IntN(5), s.random.IntN(10))
		call.Parameters = fmt.Appendf(nil, `{"file_path":%q}`, path)
		operation := checkpoint.FileOperation{Path: path, Operation: strings.ToLower(call.Name), Timestamp: s.now}
		c.Files = append(slices.Clip(c.Files), operation)
	}
	c.ToolCalls = append(slices.Clip(c.ToolCalls), call)
}

// Write passes each of the store's files to put, the index last.
func (s Store) Write(put func(path string, content []byte) error) error {
	index := layout.NewIndex()
	var newest checkpoint.Time
	for record := range s.Records() {
		content, err := layout.Encode(record.Checkpoint)
		if err == nil {
			err = index.Add(record.Summarize())
		}
		if err == nil {
			err = put(checkpoint.Path(record.ID), content)
		}
		newest = record.CreatedAt
		if err != nil {
			return err
		}
	}
	content, err := index.Encode(newest)
	if err != nil {
		return err
	}
	return put(checkpoint.IndexPath, content)
}

// WriteRepository makes a bare repository that serves partial clones, as GitHub does.
// It returns the size of the JSON in it.
func (s Store) WriteRepository(ctx context.Context, dir string) (size int64, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, err
	}
	var git gitinfo.Git
	for _, args := range [][]string{
		{"init", "--quiet", "--bare"}, {"config", "uploadpack.allowFilter", "true"}, {"config", "uploadpack.allowAnySHA1InWant", "true"},
	} {
		if _, err := git.Output(ctx, gitinfo.Call{Dir: dir, Args: args}); err != nil {
			return 0, err
		}
	}
	stream, feed := io.Pipe()
	defer stream.Close()
	total := make(chan int64, 1)
	go func() {
		var written int64
		buffered := bufio.NewWriterSize(feed, 1<<20)
		_, _ = fmt.Fprintf(buffered, "commit refs/heads/%s\ncommitter synth <synth@example.com> 0 +0000\ndata 0\n", checkpoint.Branch)
		err := s.Write(func(path string, content []byte) error {
			written += int64(len(content))
			_, err := fmt.Fprintf(buffered, "M 644 inline %s\ndata %d\n%s\n", path, len(content), content)
			return err
		})
		total <- written
		if err == nil {
			err = buffered.Flush()
		}
		feed.CloseWithError(err)
	}()
	// No deltas: checkpoints that were pushed one by one have none either.
	importing := gitinfo.Call{Dir: dir, Args: []string{"fast-import", "--quiet", "--depth=0"}, Stdin: stream, Bulk: true}
	if _, err = git.Output(ctx, importing); err != nil {
		return 0, err
	}
	return <-total, nil
}
