package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/layout"
	"egg-checkpoint/internal/store/source"
)

// write pushes each file as its difference from an earlier version, where there is one.
func (b *branch) write(ctx context.Context, on source.Raw, planned change) error {
	d := &draft{
		branch: b, on: on, toKeep: map[string]bool{},
		commit: gitobjects.Commit{Parent: on.Head, Message: planned.message, ReplacesHistory: planned.erases},
	}
	var hinted []string
	if planned.adds && on.Head != "" {
		var err error
		hinted, err = d.addHints(planned)
		if err != nil {
			return err
		}
	} else {
		d.commit.Removed = append(d.commit.Removed, layout.HintsFolder)
	}
	for _, id := range planned.removed {
		d.commit.Removed = append(d.commit.Removed, checkpoint.Path(id))
	}
	d.addCheckpoints(planned.files, hinted)
	index := newFile(checkpoint.IndexPath, planned.index, on.Index)
	index.Name, index.BaseName = d.index, on.IndexVersion()
	d.commit.Files = append(d.commit.Files, index)
	pushed, err := b.remote.Push(ctx, d.commit)
	if err == nil && planned.pushed != nil {
		planned.pushed(pushed)
	}
	b.discard = b.discard || planned.erases
	if err == nil && !b.discard {
		if d.index == "" {
			d.index = gitobjects.BlobName(pushed, planned.index)
		}
		d.keep(d.index, planned.index)
		b.kept.only(d.toKeep)
		return nil
	}
	for _, oid := range d.unconfirmed {
		b.kept.remove(oid)
	}
	return blameIndex(err)
}

// blameIndex keeps a host's objection to the size of the index from being taken for a refusal of the checkpoints.
func blameIndex(err error) error {
	refusal, refused := errors.AsType[*gitobjects.Refusal](err)
	if !refused {
		return err
	}
	for line := range strings.Lines(strings.ToLower(refusal.Reason)) {
		if strings.Contains(line, checkpoint.IndexPath) && (strings.Contains(line, "size") || strings.Contains(line, "large")) {
			return fault.WithNext(fmt.Errorf("%w: %s", ErrFull, refusal.Error()), moveAdvice)
		}
	}
	return err
}

// draft is a commit in the making.
type draft struct {
	*branch
	on     source.Raw
	commit gitobjects.Commit
	// index is the new index's name, if it is known yet.
	index string
	// toKeep are the files that the next write may start from. unconfirmed are those of them that are not in the store yet.
	toKeep      map[string]bool
	unconfirmed []string
}

func newFile(path string, content, base []byte) gitobjects.NewFile {
	return gitobjects.NewFile{Path: path, Content: given(content), Base: func() []byte { return base }}
}

func (d *draft) keep(oid string, content []byte) {
	d.kept.put(oid, content)
	d.toKeep[oid], d.unconfirmed = true, append(d.unconfirmed, oid)
}

func latestPath(session string) string { return layout.LatestFolder + disk.NameFor(session) }

// addHints records the change as a step, and returns the paths in layout.LatestFolder of the sessions that the steps cover.
func (d *draft) addHints(planned change) (hinted []string, err error) {
	d.index = gitobjects.BlobName(d.on.Head, planned.index)
	recent := d.recent.After(layout.RecentWrite{From: d.on.IndexVersion(), Summaries: planned.added}, d.index, planned.updated)
	text, err := recent.Encode()
	if err != nil {
		return nil, err
	}
	d.commit.Files = append(d.commit.Files, newFile(layout.RecentPath, text, d.recentText))
	d.keep(gitobjects.BlobName(d.on.Head, text), text)
	for _, session := range recent.Sessions() {
		hinted = append(hinted, latestPath(session))
	}
	for path, blob := range d.on.Others {
		if slices.Contains(hinted, path) {
			d.toKeep[blob.OID] = true
		} else if name, isLatest := strings.CutPrefix(path, layout.LatestFolder); isLatest && disk.IsName(name) {
			d.commit.Removed = append(d.commit.Removed, path)
		}
	}
	return hinted, nil
}

// addCheckpoints bases each file on the one before it in its session, which holds most of its text. files are oldest first.
func (d *draft) addCheckpoints(files []checkpointFile, hinted []string) {
	newest := map[string]int{}
	for _, file := range files {
		added := gitobjects.NewFile{Path: checkpoint.Path(file.id), Content: file.content}
		latest := latestPath(file.session)
		if previous, inCommit := newest[latest]; inCommit {
			content := d.commit.Files[previous].Content
			added.Base = func() []byte {
				base, _ := content()
				return base
			}
		} else if slices.Contains(hinted, latest) {
			added.Base = func() []byte { return d.kept.read(d.on.Others[latest].OID) }
		}
		newest[latest] = len(d.commit.Files)
		d.commit.Files = append(d.commit.Files, added)
	}
	for latest, i := range newest {
		if !slices.Contains(hinted, latest) {
			continue
		}
		delete(d.toKeep, d.on.Others[latest].OID)
		file := &d.commit.Files[i]
		content := file.Content
		file.Alias = latest
		file.Content = func() ([]byte, error) {
			data, err := content()
			if err == nil {
				d.keep(gitobjects.BlobName(d.on.Head, data), data)
			}
			return data, err
		}
	}
}
