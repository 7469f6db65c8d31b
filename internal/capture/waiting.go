package capture

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/store/layout"
)

// The states of an Item.
const (
	StateNoted   = "noted"
	StateWaiting = "waiting"
	StateRefused = "refused"
	StateDamaged = "damaged"
)

// Item is one thing in the spool: a checkpoint, or a hook's note of one that is yet to be built.
type Item struct {
	// ID is the checkpoint's, or else the name of the file.
	ID      string           `json:"id"`
	State   string           `json:"state"`
	Store   checkpoint.Label `json:"store"`
	Session checkpoint.Label `json:"session_id"`
	Repo    checkpoint.Label `json:"repo"`
	Title   checkpoint.Label `json:"title"`
	Created checkpoint.Time  `json:"created_at"`
	// Reason is why it has not been delivered, as far as that is known.
	Reason checkpoint.Label `json:"reason"`
	Path   string           `json:"path"`

	// box is "" for a note.
	box outbox
}

// Items lists the spool: the notes, and then each store's checkpoints, oldest first.
func (s Spool) Items() (items []Item) {
	for _, path := range s.notes() {
		var note Note
		item := itemAt(path, StateNoted)
		if err := disk.ReadVersioned(path, &note, spoolVersion); err != nil {
			item.State, item.Reason = StateDamaged, checkpoint.Label(err.Error())
		}
		item.Title = checkpoint.Label(note.Path)
		items = append(items, item)
	}
	for _, box := range s.outboxes() {
		for _, path := range box.checkpoints() {
			items = append(items, box.item(path))
		}
	}
	return items
}

func itemAt(path, state string) Item {
	reason, _ := lastError(filepath.Dir(path))
	return Item{ID: strings.TrimSuffix(filepath.Base(path), ".json"), State: state, Path: path, Reason: checkpoint.Label(reason)}
}

func (o outbox) item(path string) Item {
	item := itemAt(path, StateWaiting)
	d, _ := o.destination()
	item.box, item.Store = o, checkpoint.Label(d.String())
	c, err := readCheckpoint(path)
	if err != nil {
		item.State, item.Reason = StateDamaged, checkpoint.Label(err.Error())
		return item
	}
	item.ID, item.Session, item.Repo, item.Title, item.Created = c.ID, checkpoint.Label(c.SessionID), c.Repo, c.Title, c.CreatedAt
	if reason := refusalOf(path); reason != "" {
		item.State, item.Reason = StateRefused, checkpoint.Label(reason)
	}
	return item
}

// Find returns the items that the names stand for: each is an id, the start of one, or a session's id.
func (s Spool) Find(names []string) (found []Item, err error) {
	all := s.Items()
	for _, name := range names {
		named, err := itemsNamed(all, name)
		if err != nil {
			return nil, fault.WithNext(err, "`egg-checkpoint capture spool list` shows what waits.")
		}
		for _, item := range named {
			if !slices.Contains(found, item) {
				found = append(found, item)
			}
		}
	}
	return found, nil
}

func itemsNamed(all []Item, name string) (named []Item, err error) {
	const shortest = 4
	for _, item := range all {
		if item.ID == name || name != "" && string(item.Session) == name {
			named = append(named, item)
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	start := strings.TrimPrefix(name, "ckpt-")
	for _, item := range all {
		if len(start) < shortest || !strings.HasPrefix(strings.TrimPrefix(item.ID, "ckpt-"), start) {
			continue
		}
		if len(named) > 0 && named[0].ID != item.ID {
			return nil, fmt.Errorf("%.80q starts both %s and %s", name, named[0].ID, item.ID)
		}
		named = append(named, item)
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("nothing in the spool is called %.80q", name)
	}
	return named, nil
}

// Drop gives up on items. Later captures pass over a dropped checkpoint, until Undrop.
func (s Spool) Drop(items []Item) error {
	for _, item := range items {
		if item.box != "" && item.State != StateDamaged {
			if err := disk.Keep(item.box.path(item.ID+droppedSuffix), nil); err != nil {
				return spoolError(err)
			}
		}
		if err := removeWaiting(item.Path); err != nil {
			return spoolError(err)
		}
		recordError(filepath.Dir(item.Path), nil)
	}
	return nil
}

// Undrop lets the next capture make a dropped checkpoint again, and reports whether there was one with that id.
func (s Spool) Undrop(id string) (found bool) {
	for _, box := range s.outboxes() {
		found = checkpoint.ValidID(id) && os.Remove(box.path(id+droppedSuffix)) == nil || found
	}
	return found
}

// Retry delivers what waits for the items' stores, the items included even if they were refused.
func (r *Recorder) Retry(ctx context.Context, items []Item) (*Report, error) {
	report := &Report{}
	var err error
	if slices.ContainsFunc(items, func(item Item) bool { return item.box == "" }) {
		report, err = r.Flush(ctx, false)
		report.Undelivered = len(r.Spool.notes())
	}
	for _, box := range r.Spool.outboxes() {
		picked := func(id string) bool {
			return slices.ContainsFunc(items, func(item Item) bool { return item.box == box && item.ID == id })
		}
		if slices.ContainsFunc(items, func(item Item) bool { return item.box == box }) {
			err = cmp.Or(err, r.deliver(ctx, box, report, picked))
		}
	}
	return report, err
}

// Relabel gives waiting checkpoints the labels that are set, and the repository unless it is "". Their ids stay.
func (s Spool) Relabel(items []Item, labels agent.Labels, repo string) error {
	for _, item := range items {
		if item.State == StateNoted || item.State == StateDamaged {
			return fault.WithNext(fmt.Errorf("%s is %s, and has no labels yet", item.ID, item.State), "Retry it, or drop it.")
		}
	}
	for _, item := range items {
		content, err := os.ReadFile(item.Path)
		if err == nil {
			content, err = relabelled(content, labels, repo)
		}
		if err == nil {
			err = disk.Keep(item.Path, content)
		}
		if err != nil {
			return fmt.Errorf("cannot relabel %s: %w", item.ID, err)
		}
	}
	return nil
}

// relabelled edits the JSON itself, which keeps the keys of a later release.
func relabelled(content []byte, labels agent.Labels, repo string) ([]byte, error) {
	c, err := checkpoint.Parse(content)
	if err != nil {
		return nil, err
	}
	h := c.Header
	h.Repo, h.Issue, h.PR = cmp.Or(checkpoint.Label(repo), h.Repo), cmp.Or(labels.Issue, h.Issue), cmp.Or(labels.PR, h.PR)
	h.Pipeline, h.Phase = cmp.Or(checkpoint.Label(labels.Pipeline), h.Pipeline), cmp.Or(checkpoint.Label(labels.Phase), h.Phase)
	h.Person = cmp.Or(checkpoint.Label(labels.Person), h.Person)
	if h.Trigger == checkpoint.TriggerSessionEnd {
		h.Status = cmp.Or(checkpoint.Label(labels.Status), h.Status)
	}
	if labels.Role != "" {
		h.AgentType, _ = checkpoint.StoredType(labels.Role)
		c.Session.Role = checkpoint.Label(labels.Role)
	}
	return layout.Overwrite(content, struct {
		checkpoint.Header
		Session checkpoint.Session `json:"session"`
	}{h, c.Session})
}
