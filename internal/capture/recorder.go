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
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store/access"
	"egg-checkpoint/internal/store/locate"
)

// Recorder captures with one user's settings.
type Recorder struct {
	*access.Opener
	Spool  Spool
	Format Format

	mutex sync.Mutex
	repos map[string]string
}

// Request asks for transcripts to be captured.
type Request struct {
	// Paths are files or folders. With none, the checkout's own transcripts are meant.
	Paths  []string
	Labels Labels
	DryRun bool
}

func (r *Recorder) folder() string {
	top, _ := locate.CheckoutTop(r.Settings)
	return top
}

// Destination says where a capture would go.
func (r *Recorder) Destination(ctx context.Context) (locate.Destination, error) {
	choice, err := locate.Choose(r.Settings, r.folder())
	if err != nil {
		return locate.Destination{}, err
	}
	return choice.Destination(ctx, r.Git, r.Settings.DataDir)
}

// Capture builds a checkpoint for each session, and delivers them in one commit.
// With an error, the report still says what is waiting in the spool.
func (r *Recorder) Capture(ctx context.Context, request Request) (*Report, error) {
	transcripts, parts, err := r.find(request)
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
		if box, err = r.Spool.outboxFor(destination); err != nil {
			return nil, spoolError(err)
		}
	}
	if err := r.buildAll(ctx, transcripts, job{request.Labels, destination.SourceRepo, box}, report); err != nil {
		return nil, err
	}
	report.noteLeftOut(transcripts, parts)
	if request.DryRun {
		return report, r.pretend(ctx, destination, report)
	}
	return report, r.deliver(ctx, box, report)
}

func spoolError(err error) error {
	return fault.WithNext(fmt.Errorf("cannot write the spool: %w", err), "Free some space in the data folder and run this again; the transcripts are untouched.")
}

// ErrNoSession says that a commit has no session to belong to.
var ErrNoSession = errors.New("no session is going in this checkout")

func (r *Recorder) find(request Request) (transcripts, parts []string, err error) {
	for _, path := range request.Paths {
		found, foundParts, err := r.Format.TranscriptsAt(path)
		if err == nil && len(found)+len(foundParts) == 0 {
			err = fmt.Errorf("%s holds no transcript", path)
		}
		if err != nil {
			return nil, nil, fault.WithNext(err, "Give transcripts (.jsonl), or folders that hold them.")
		}
		transcripts, parts = append(transcripts, found...), append(parts, foundParts...)
	}
	switch {
	case request.Labels.Commit != "" && len(transcripts) > 1:
		return nil, nil, fault.Usagef("a commit belongs to one session: give --commit one transcript, or none")
	case len(request.Paths) > 0:
		return slices.Compact(slices.Sorted(slices.Values(transcripts))), parts, nil
	case request.Labels.Commit != "":
		going, err := r.goingSession(r.folder())
		return []string{going}, nil, err
	}
	own, searched := r.Format.OfCheckout(r.folder())
	for transcript := range own {
		transcripts = append(transcripts, transcript.Path)
	}
	if len(transcripts) == 0 {
		return nil, nil, fault.WithNext(fmt.Errorf("there are no transcripts of %s in %s", r.folder(), searched), "Run this in a checkout where you have used Claude Code, or give the transcripts' path.")
	}
	return transcripts, nil, nil
}

// job is what all the checkpoints of one capture share. Without a box, they are not kept.
type job struct {
	labels Labels
	repo   string
	box    outbox
}

func (r *Recorder) buildAll(ctx context.Context, transcripts []string, j job, report *Report) error {
	results := make([]Report, len(transcripts))
	building, ctx := errgroup.WithContext(ctx)
	// Each holds a session in memory, and the disk is the limit well before many cores are.
	building.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	var done atomic.Int64
	for i, path := range transcripts {
		building.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			defer func() { r.Progress(int(done.Add(1)), len(transcripts)) }()
			err := r.build(ctx, Extent{Path: path}, j, &results[i])
			if unreadable, ok := errors.AsType[unreadableError](err); ok {
				results[i].Skipped = append(results[i].Skipped, Skipped{Transcript: checkpoint.Label(path), Reason: unreadable.Error(), Failed: true})
				return nil
			}
			return err
		})
	}
	err := building.Wait()
	for _, result := range results {
		report.built, report.parts, report.Skipped = append(report.built, result.built...), append(report.parts, result.parts...), append(report.Skipped, result.Skipped...)
		report.Cuts, report.BadLines, report.origins = report.Cuts+result.Cuts, report.BadLines+result.BadLines, append(report.origins, result.origins...)
	}
	return err
}

// unreadableError concerns one transcript, and need not stop the others.
type unreadableError struct{ error }

func (e unreadableError) Unwrap() error { return e.error }

func (r *Recorder) build(ctx context.Context, extent Extent, j job, report *Report) error {
	reading, err := NewReading(r.Settings.GatewayToken, os.Getenv("GITHUB_TOKEN"), os.Getenv("ANTHROPIC_API_KEY"))
	if err != nil {
		return err
	}
	if err := r.Format.Read(extent, reading); err != nil {
		return unreadableError{err}
	}
	path, sessions := checkpoint.Label(extent.Path), reading.Sessions
	report.BadLines, report.parts, report.origins = report.BadLines+reading.BadLines, append(report.parts, reading.Parts...), append(report.origins, reading.Origins...)
	if len(sessions) == 0 {
		report.Skipped = append(report.Skipped, Skipped{Transcript: path, Reason: errNoConversation.Error()})
	} else if j.labels.Commit != "" {
		sessions = []*Session{slices.MaxFunc(sessions, func(a, b *Session) int { return cmp.Compare(a.last, b.last) })}
	}
	for _, session := range sessions {
		c, content, err := session.Build(j.labels, r.repoOf(ctx, session.Folder, j.repo))
		if err != nil {
			report.Skipped = append(report.Skipped, Skipped{Transcript: path, Session: checkpoint.Label(session.label(session.id)), Reason: err.Error(), Failed: !errors.Is(err, errNoConversation)})
			continue
		}
		var file string
		if j.box != "" {
			if file, err = j.box.put(c.ID, content); err != nil {
				return spoolError(err)
			}
		}
		report.built, report.Cuts = append(report.built, Captured{c.Summarize(), path, c.Redactions, file}), report.Cuts+session.cuts
	}
	return nil
}

// repoOf keeps a session from another checkout from being labelled as this one's.
func (r *Recorder) repoOf(ctx context.Context, folder, own string) string {
	top, inCheckout := gitinfo.TopFolder(folder)
	_, gone := os.Stat(folder)
	switch name := filepath.Base(folder); {
	case folder == "" || top == r.folder():
		return own
	case gone != nil && (name == filepath.Base(own) || name == filepath.Base(r.folder()) || checkpoint.InSandboxRoot(folder)):
		// It ran on another machine, in a checkout that looks like this one.
		return own
	case gone != nil || !inCheckout:
		return ""
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if _, known := r.repos[top]; !known {
		if r.repos == nil {
			r.repos = map[string]string{}
		}
		r.repos[top] = locate.RepoOf(ctx, r.Git, top)
	}
	return r.repos[top]
}
