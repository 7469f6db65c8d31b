package capture

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/config"
)

// SpoolFolder is the spool's place in the data folder.
const SpoolFolder = "spool"

// spoolVersion is in every file of the spool that is not a checkpoint.
const spoolVersion = 1

// Spool keeps what has not reached its store. Every file appears whole, and goes only after the next step has lasted.
//
//	notes/*.json                    what a hook saw: no text, only where to find it
//	outbox/KEY/destination.json     one store
//	outbox/KEY/TIME-ID.json         a redacted checkpoint for that store
//	outbox/KEY/TIME-ID.json.refused why the store refused it; it is not sent again unless the user asks
//	outbox/KEY/ID.dropped           an empty file, which keeps a checkpoint that the user dropped from being spooled again
//	outbox/KEY/error.txt            why the last delivery failed, and the next step
//	outbox/KEY/warning.txt          what the last delivery learned about the store's room
//	ended/KEY                       a transcript's length when its session ended
//	unended/KEY                     a session that has started, so that it is stored even if its agent is killed
//	unread/KEY                      the programs of which a checkout's last capture could not read some transcript
type Spool struct{ Dir string }

// Note is a checkpoint that is yet to be built.
type Note struct {
	Version int    `json:"version"`
	Format  string `json:"format"`
	agent.Extent
	Labels agent.Labels  `json:"labels"`
	Choice config.Choice `json:"choice"`
	// Candidates is set if a commit's session is yet to be chosen. Format and Extent are then those of the first.
	Candidates *Candidates `json:"candidates,omitzero"`
}

// inOrder starts a file's name, so that a folder lists in the order of writing.
func inOrder() string { return fmt.Sprintf("%020d", time.Now().UnixNano()) }

func (s Spool) addNote(note Note) error {
	note.Version = spoolVersion
	return disk.KeepVersioned(filepath.Join(s.Dir, "notes", inOrder()+"-"+rand.Text()[:8]+".json"), note)
}

func jsonFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && name != destinationFile {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func (s Spool) notes() []string { return jsonFiles(filepath.Join(s.Dir, "notes")) }

const (
	destinationFile = "destination.json"
	errorFile       = "error.txt"
	warningFile     = "warning.txt"
	refusedSuffix   = ".refused"
	droppedSuffix   = ".dropped"
)

// addressee is the content of a destinationFile.
type addressee struct {
	Version int `json:"version"`
	config.Destination
}

// outbox is the folder of one destination.
type outbox string

func (s Spool) outboxAt(d config.Destination) outbox {
	return outbox(filepath.Join(s.Dir, "outbox", disk.NameFor(d.Identity())))
}

func (s Spool) outboxFor(d config.Destination) (outbox, error) {
	err := d.Claim()
	if err != nil {
		return "", err
	}
	box := s.outboxAt(d)
	return box, disk.KeepVersioned(box.path(destinationFile), addressee{spoolVersion, d})
}

func (s Spool) outboxes() (boxes []outbox) {
	entries, _ := os.ReadDir(filepath.Join(s.Dir, "outbox"))
	for _, entry := range entries {
		boxes = append(boxes, outbox(filepath.Join(s.Dir, "outbox", entry.Name())))
	}
	return boxes
}

func (o outbox) path(name string) string { return filepath.Join(string(o), name) }

func (o outbox) destination() (d config.Destination, err error) {
	err = disk.ReadVersioned(o.path(destinationFile), &d, spoolVersion)
	return d, err
}

// filing puts the checkpoints of one capture into an outbox. It lists that only once. It is safe for concurrent use.
type filing struct {
	box     outbox
	mutex   sync.Mutex
	waiting map[string]bool
}

// put returns "" if the checkpoint is waiting already: trying again while the store is out of reach must not pile up copies.
func (f *filing) put(id string, content []byte) (path string, err error) {
	if _, err := os.Stat(f.box.path(id + droppedSuffix)); err == nil {
		return "", errDropped
	}
	if !f.claim(id) {
		return "", nil
	}
	path = f.box.path(inOrder() + "-" + id + ".json")
	return path, disk.Keep(path, content)
}

func (f *filing) claim(id string) (isNew bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.waiting == nil {
		f.waiting = f.box.ids()
	}
	isNew, f.waiting[id] = !f.waiting[id], true
	return isNew
}

func (o outbox) checkpoints() []string { return jsonFiles(string(o)) }

var errDropped = errors.New("it was dropped from the spool")

// ids returns those of the checkpoints that wait.
func (o outbox) ids() map[string]bool {
	ids := map[string]bool{}
	for _, path := range o.checkpoints() {
		_, id, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".json"), "-")
		ids[id] = true
	}
	return ids
}

// lockPatience is how long a delivery waits for another, which may have stalled. Two at once only repeat work.
const lockPatience = 8 * time.Second

func (o outbox) lock(ctx context.Context) (unlock func(), err error) {
	disk.SweepPartials(string(o))
	waiting, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	unlock, err = disk.Lock(waiting, o.path("lock"))
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return func() {}, nil
	}
	return unlock, err
}

func (o outbox) recordWarning(warning string) {
	if warning == "" {
		_ = os.Remove(o.path(warningFile))
	} else {
		_ = disk.Replace(o.path(warningFile), []byte(warning))
	}
}

// Warnings returns what the last deliveries learned about their stores' room.
func (s Spool) Warnings() (warnings []string) {
	for _, box := range s.outboxes() {
		warning, err := os.ReadFile(box.path(warningFile))
		if err == nil {
			d, _ := box.destination()
			warnings = append(warnings, fmt.Sprintf("%s: %s", d, warning))
		}
	}
	return warnings
}

// recordError leaves word for doctor, since nobody sees what a delivery in the background prints.
func recordError(dir string, err error) {
	if err == nil {
		_ = os.Remove(filepath.Join(dir, errorFile))
	} else {
		_ = disk.Replace(filepath.Join(dir, errorFile), []byte(err.Error()+nextStepMark+fault.Next(err)))
	}
}

// nextStepMark parts an error from its next step in an errorFile.
const nextStepMark = "\nNext step: "

// lastError returns what recordError left in a folder.
func lastError(dir string) (message, next string) {
	content, _ := os.ReadFile(filepath.Join(dir, errorFile))
	message, next, _ = strings.Cut(string(content), nextStepMark)
	return message, next
}

// Waiting is what has not reached one store.
type Waiting struct {
	Store     string
	Count     int
	LastError string
	// Next is the step that LastError asks for, if any.
	Next string
	// Refused counts those of them that are set aside.
	Refused int
}

// Undelivered lists what is in the spool.
func (s Spool) Undelivered() (all []Waiting) {
	add := func(dir, store string) {
		paths := jsonFiles(dir)
		if len(paths) == 0 {
			return
		}
		waiting := Waiting{Store: store, Count: len(paths)}
		waiting.LastError, waiting.Next = lastError(dir)
		for _, path := range paths {
			if refusalOf(path) != "" {
				waiting.Refused++
			}
		}
		if waiting.Refused == waiting.Count && waiting.LastError == "" {
			waiting.LastError = store + " refused what is left"
		}
		all = append(all, waiting)
	}
	add(filepath.Join(s.Dir, "notes"), "")
	for _, box := range s.outboxes() {
		d, _ := box.destination()
		add(string(box), d.String())
	}
	return all
}

// AwaitDelivery gives a delivery in the background a few seconds, and reports whether the spool is then empty.
func (s Spool) AwaitDelivery(ctx context.Context) bool {
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		waiting := s.Undelivered()
		if !slices.ContainsFunc(waiting, func(w Waiting) bool { return w.LastError == "" }) || ctx.Err() != nil || time.Now().After(deadline) {
			return len(waiting) == 0
		}
	}
}

func (s Spool) endMark(transcript string) string {
	if resolved, err := filepath.EvalSymlinks(transcript); err == nil {
		transcript = resolved
	}
	return filepath.Join(s.Dir, "ended", disk.NameFor(transcript))
}

func (s Spool) markEnded(extent agent.Extent) error {
	return disk.Replace(s.endMark(extent.Path), fmt.Append(nil, extent.Length))
}

func (s Spool) endedAt(transcript string) (length int64, ended bool) {
	content, _ := os.ReadFile(s.endMark(transcript))
	_, err := fmt.Sscan(string(content), &length)
	return length, err == nil
}

// sweepEndMarks removes those of transcripts that have been quiet for too long to count as going anyway.
func (s Spool) sweepEndMarks() {
	_ = filepath.WalkDir(filepath.Join(s.Dir, "ended"), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
				_ = os.Remove(path)
			}
		}
		return nil
	})
}
