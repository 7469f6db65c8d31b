// Package capture makes checkpoints of agents' sessions, and gets them to a store through a durable spool.
package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/redact"
)

// Recorder captures with one user's settings.
type Recorder struct {
	*access.Opener
	Spool  Spool
	Agents agent.List

	checkouts agent.Checkouts
}

func (r *Recorder) checkoutAt(ctx context.Context, top string) *agent.Checkout {
	return r.checkouts.At(ctx, r.Git, top)
}

// Request asks for transcripts to be captured.
type Request struct {
	// Paths are files or folders. With none, the checkout's own transcripts are meant.
	Paths  []string
	Labels agent.Labels
	DryRun bool
}

func (r *Recorder) folder() string {
	top, _ := config.CheckoutTop(r.Settings)
	return top
}

// Destination says where a capture would go.
func (r *Recorder) Destination(ctx context.Context) (config.Destination, error) {
	choice, err := config.ChooseStore(r.Settings, r.folder())
	if err != nil {
		return config.Destination{}, err
	}
	return choice.Destination(ctx, r.Git, r.Settings.DataDir)
}

// Capture builds a checkpoint for each session, and delivers them in one commit.
// With an error, the report still says what is waiting in the spool.
func (r *Recorder) Capture(ctx context.Context, request Request) (*Report, error) {
	transcripts, parts, err := r.find(ctx, request)
	if err != nil {
		return nil, err
	}
	destination, err := r.Destination(ctx)
	if err != nil {
		return nil, err
	}
	report := &Report{Store: checkpoint.Label(destination.String()), DryRun: request.DryRun}
	var box outbox
	if !request.DryRun {
		box, err = r.Spool.outboxFor(destination)
		if err != nil {
			return nil, spoolError(err)
		}
	}
	j := r.newJob(ctx, request.Labels, destination, box)
	isPrivate := destination.IsLocal() && r.Settings.Store == ""
	j.named, j.isLocal = request.Paths, len(request.Paths) == 0
	j.isTeams = !r.Settings.StoreIsFlag && !destination.IsLocal()
	j.takesAll = len(request.Paths) > 0 && (r.Settings.StoreIsFlag || isPrivate)
	if request.Labels.Commit == "" && !request.DryRun {
		j.memory = r.remember(ctx, destination, len(transcripts))
	}
	if err := r.buildAll(ctx, transcripts, j, report); err != nil {
		return nil, err
	}
	j.memory.save()
	report.noteLeftOut(transcripts, parts)
	if request.DryRun {
		return report, r.pretend(ctx, destination, report)
	}
	if j.isLocal && request.Labels.Commit == "" {
		if err := r.noteUnread(report); err != nil {
			return nil, spoolError(err)
		}
	}
	// The user asked for these, so any that was refused before gets another try.
	return report, r.deliver(ctx, box, report, func(id string) bool {
		return slices.ContainsFunc(report.built, func(c Captured) bool { return c.ID == id })
	})
}

func spoolError(err error) error {
	return fault.WithNext(fmt.Errorf("cannot write the spool: %w", err),
		"Free some space in the data folder and run this again; the transcripts are untouched.")
}

// job is what all the checkpoints of one capture share. Without a box, they are not kept.
type job struct {
	labels agent.Labels
	repo   string
	box    outbox
	filing *filing
	// checkout is the one that the capture is for. It may be a plain folder, or gone.
	checkout *agent.Checkout
	// named are the paths that the user gave. isLocal says instead that the transcripts are of this machine's agents in the checkout.
	named   []string
	isLocal bool
	// isTeams is true of a store that is known to be shared. takesAll lets in sessions of other repositories.
	isTeams, takesAll bool
	person            func() string
	// memory is nil where every transcript must be read.
	memory *memory
	// preview, if set, is shown each checkpoint.
	preview func(*checkpoint.Checkpoint)
}

func (r *Recorder) newJob(ctx context.Context, labels agent.Labels, d config.Destination, box outbox) job {
	top := cmp.Or(d.Checkout, r.folder())
	return job{
		labels: labels, repo: d.SourceRepo, box: box, filing: &filing{box: box}, checkout: r.checkoutAt(ctx, top),
		isLocal: true, isTeams: d.Store == "", person: sync.OnceValue(func() string { return r.personAt(ctx, top) }),
	}
}

func (r *Recorder) buildAll(ctx context.Context, transcripts []agent.Transcript, j job, report *Report) error {
	results := make([]Report, len(transcripts))
	building, ctx := errgroup.WithContext(ctx)
	// Each holds a session in memory, and the disk is the limit well before many cores are. Two more work while others wait for it.
	building.SetLimit(min(runtime.GOMAXPROCS(0)+2, 4))
	var done atomic.Int64
	for i, transcript := range transcripts {
		building.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			defer func() { r.Progress(int(done.Add(1)), len(transcripts)) }()
			err := r.buildIfChanged(ctx, transcript, j, &results[i])
			if results[i].leftOut > 0 {
				j.memory.readAgain(transcript.Path)
			}
			if unreadable, ok := errors.AsType[agent.UnreadableError](err); ok {
				skipped := Skipped{Transcript: checkpoint.Label(transcript.Path), Reason: unreadable.Error(), Failed: true}
				results[i].Skipped = append(results[i].Skipped, skipped)
				if j.isLocal {
					results[i].doubts = append(results[i].doubts, agent.Doubt{Program: transcript.Agent.Name(), What: unreadFile})
				}
				return nil
			}
			return err
		})
	}
	err := building.Wait()
	for _, result := range results {
		if result.leftOut > 0 {
			result.doubts = nil
		}
		report.add(&result)
	}
	return err
}

// readAgain keeps the memory from passing over a transcript. One that was left out may be wanted by another repository with this store.
func (m *memory) readAgain(transcript string) {
	if m == nil {
		return
	}
	key, _ := filepath.Abs(transcript)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.read, key)
}

func (r *Recorder) build(ctx context.Context, reader agent.Agent, extent agent.Extent, j job, report *Report) error {
	reading, err := agent.Read(reader, extent, j.checkout, r.knownSecrets())
	if err != nil {
		return err
	}
	path, sessions := checkpoint.Label(extent.Path), reading.Sessions
	report.add(&Report{BadLines: reading.BadLines, parts: reading.Parts, origins: reading.Origins})
	if j.labels.Commit == "" {
		// A commit is made in the middle of a turn, whose tokens may not be written yet.
		report.doubts = append(report.doubts, reading.Doubts()...)
	}
	if len(sessions) == 0 {
		report.Skipped = append(report.Skipped, Skipped{Transcript: path, Reason: agent.ErrNoConversation.Error()})
	} else if j.labels.Commit != "" {
		sessions = []*agent.Session{reading.Latest()}
	}
	for _, session := range sessions {
		repo, whyNot, err := r.admit(ctx, session, extent, j)
		if err != nil {
			return err
		} else if whyNot != "" && !session.IsEmpty() {
			report.Skipped = append(report.Skipped, Skipped{Transcript: path, Session: session.StoredID(), Reason: whyNot})
			report.leftOut++
			continue
		}
		labels := j.labels
		if labels.Person == "" && wasRunByUser(session, j.checkout, j.isLocal) {
			labels.Person = j.person()
		}
		j.memory.keepLabels(session, &labels, &repo)
		c, content, err := session.Build(labels, repo)
		if err != nil {
			id, failed := session.StoredID(), !errors.Is(err, agent.ErrNoConversation)
			report.Skipped = append(report.Skipped, Skipped{Transcript: path, Session: id, Reason: err.Error(), Failed: failed})
			continue
		}
		if j.preview != nil {
			j.preview(c)
		}
		captured := Captured{Summary: c.Summarize(), Transcript: path, Redactions: c.Redactions}
		if j.box != "" {
			captured.basics = index.Deriver(c)(index.Basics)
			captured.file, err = j.filing.put(c.ID, content)
			if errors.Is(err, errDropped) {
				skipped := Skipped{Transcript: path, Session: checkpoint.Label(c.SessionID), ID: checkpoint.Label(c.ID), Reason: err.Error()}
				report.Skipped = append(report.Skipped, skipped)
				continue
			} else if err != nil {
				return spoolError(err)
			}
		}
		report.built, report.Cuts = append(report.built, captured), report.Cuts+session.Cuts
	}
	return nil
}

// knownSecrets returns the secrets that this process was given. They are taken out wherever they stand.
func (r *Recorder) knownSecrets() []string {
	return append(redact.InEnvironment(os.Environ()), r.Settings.GatewayToken, os.Getenv("GITHUB_TOKEN"), os.Getenv("ANTHROPIC_API_KEY"))
}
