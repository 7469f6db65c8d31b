package cache

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/source"
)

// The work index finds edits and commits by their keys. It is made from the segments when a lookup first needs it.
//
// It has two layers. The base covers most checkpoints, and lasts until an eighth of the store is newer.
// The top covers the rest at one state of the store, and names its base. So a new checkpoint costs little,
// and a lookup at a known state opens two files, whatever the size of the store.
//
// A view of some repositories has layers of its own, so what others wrote neither shows in it nor crowds anything out.
const workPrefix = "work-"

func (v *View) workFiles() string     { return workPrefix + disk.NameFor(v.scope) + "-" }
func (v *View) workBaseFiles() string { return v.workFiles() + "base-" }
func (v *View) workTopFiles() string  { return v.workFiles() + "top-" }

// workState names what the top layer covers. The count is part of it, since a scope gains the checkpoints that could not be placed before.
func (v *View) workState() string { return fmt.Sprint(v.catalog.head, " ", v.Len()) }

// Unreadable is a checkpoint that the work index lacks.
type Unreadable struct {
	Row
	Problem error
}

// Writers returns the work that is indexed under any of the keys, newest checkpoint first, and each edit once.
func (v *View) Writers(ctx context.Context, keys blame.Hashes) (writers []blame.Writer, unreadable []Unreadable, err error) {
	defer func() {
		if errors.Is(err, pagefile.ErrDamaged) {
			v.store.removeWorkIndex()
		}
	}()
	layers := v.workLayers()
	if layers == nil {
		layers, unreadable, err = v.indexWork(ctx)
		if err != nil {
			return nil, nil, err
		}
	}
	for _, layer := range layers {
		found, err := writersIn(layer, keys)
		if err != nil {
			return nil, nil, err
		}
		writers = append(writers, found...)
	}
	return blame.Distinct(writers), unreadable, nil
}

// UnindexedWork counts the checkpoints that Writers would have to get from the source.
func (v *View) UnindexedWork() (int, error) {
	if v.workLayers() != nil {
		return 0, nil
	}
	rows, err := v.All()
	return v.Unread(rows), err
}

func (v *View) workTopName() string { return v.workTopFiles() + disk.NameFor(v.workState()) }

// workLayers opens the index of the view's state. It returns nil if there is none that is whole.
func (v *View) workLayers() []*pagefile.Reader {
	dir := v.store.folder()
	if dir == "" {
		return nil
	}
	top, err := pagefile.Open(filepath.Join(dir, v.workTopName()))
	if err != nil {
		return nil
	}
	record, err := top.List(aboutList).Record(0)
	about := pagefile.Decode(record)
	if err != nil || about.String() != v.workState() {
		return nil
	}
	base, err := pagefile.Open(filepath.Join(dir, filepath.Base(about.String())))
	if err != nil {
		return nil
	}
	return []*pagefile.Reader{top, base}
}

// indexWork brings the index up to the view's state. A top that lacks a checkpoint is not kept, since the cause may pass.
func (v *View) indexWork(ctx context.Context) (layers []*pagefile.Reader, unreadable []Unreadable, err error) {
	if v.cachedOnly {
		return nil, nil, source.ErrNotCached
	}
	unlock, _ := v.store.lock(ctx, "work")
	defer unlock()
	layers = v.workLayers()
	if layers != nil {
		return layers, nil, nil
	}
	rows, err := v.All()
	if err != nil {
		return nil, nil, err
	}
	base, basePath, rest := v.usableWorkBase(rows)
	if base == nil {
		var content []byte
		content, unreadable, err = v.buildLayer(ctx, rows, nil)
		if err != nil {
			return nil, nil, err
		}
		v.store.removeFiles(v.workFiles())
		base, basePath, err = v.store.save(v.workBaseFiles()+rand.Text(), content)
		if err != nil {
			return nil, nil, err
		}
	}
	var about pagefile.Encoder
	about.String(v.workState())
	about.String(filepath.Base(basePath))
	content, unreadableInRest, err := v.buildLayer(ctx, rest, about)
	if err != nil {
		return nil, nil, err
	}
	unreadable = append(unreadable, unreadableInRest...)
	if len(unreadable) == 0 {
		v.store.removeFiles(v.workTopFiles())
		_, _, _ = v.store.save(v.workTopName(), content)
	}
	top, err := pagefile.FromBytes(content)
	return []*pagefile.Reader{top, base}, unreadable, err
}

// usableWorkBase returns the base on disk and the rows that it lacks. It returns nil if it lacks too many, or has any others.
func (v *View) usableWorkBase(rows []Row) (base *pagefile.Reader, path string, rest []Row) {
	const fewRows = 32
	for _, path := range v.store.files(v.workBaseFiles()) {
		base, err := pagefile.Open(path)
		if err != nil {
			continue
		}
		record, err := base.List(coveredList).Record(0)
		if err != nil {
			continue
		}
		covered := make(map[uint64]bool, len(record)/8)
		for ; len(record) >= 8; record = record[8:] {
			covered[binary.LittleEndian.Uint64(record)] = true
		}
		rest = slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return covered[row.key] })
		if len(rest)+len(covered) == len(rows) && len(rest) <= max(fewRows, len(rows)/8) {
			return base, path, rest
		}
	}
	return nil, "", nil
}

func (v *View) buildLayer(ctx context.Context, rows []Row, about []byte) (content []byte, unreadable []Unreadable, err error) {
	details, err := v.Load(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	builder := layerBuilder{seen: blame.Seen{}}
	for i, row := range rows {
		if problem := details.Problem(i); problem != nil {
			unreadable = append(unreadable, Unreadable{row, problem})
			continue
		}
		work, err := details.Work(i)
		if err != nil {
			return nil, nil, err
		}
		facts, err := details.Facts(i)
		if err != nil {
			return nil, nil, err
		}
		session := blame.SessionOf(&row.Header)
		session.Title = cmp.Or(session.Title, checkpoint.Label(facts.Title))
		builder.add(row.key, blame.Writer{Session: session, Work: work})
	}
	return builder.finish(about), unreadable, nil
}

func (s *Store) removeWorkIndex() { s.removeFiles(workPrefix) }

func (s *Store) removeFiles(prefix string) {
	for _, path := range s.files(prefix) {
		_ = os.Remove(path)
	}
}
