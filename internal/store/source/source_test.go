package source

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// place is one store, both as the folder `files` and on the branch of `hub`.
type place struct{ root, files, hub string }

func (p place) set(t *testing.T, files fstest.MapFS) {
	t.Helper()
	testkit.WriteFolder(t, p.files, files)
	testkit.Publish(t, p.hub, p.files)
	// Git sends packed objects as they are, and would compress loose ones again for every fetch.
	testkit.Git(t, p.hub, "repack", "--quiet", "-d")
}

func (p place) remote() *gitobjects.Remote {
	return &gitobjects.Remote{URL: "file://" + p.hub, Dir: filepath.Join(p.root, "mirror")}
}

var sources = map[string]func(*testing.T, place) Source{
	"folder":     func(_ *testing.T, p place) Source { return Folder{Files: os.DirFS(p.files)} },
	"repository": func(_ *testing.T, p place) Source { return Git{Objects: gitobjects.Local{Dir: p.hub}} },
	"mirror":     func(_ *testing.T, p place) Source { return Git{Objects: p.remote()} },
	"sandbox": func(t *testing.T, p place) Source {
		objects := p.remote()
		objects.Checkout = filepath.Join(p.root, "checkout")
		testkit.Git(t, p.root, "init", "--quiet", objects.Checkout)
		testkit.SandboxGit(t, filepath.Join(p.root, "bin"), p.root)
		t.Setenv("PATH", filepath.Join(p.root, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
		return Git{Objects: objects}
	},
	"gateway": func(t *testing.T, p place) Source {
		gateway := testkit.NewGateway(os.DirFS(p.files))
		t.Cleanup(gateway.Close)
		return gatewayAt(gateway.URL)
	},
}

func forEachSource(t *testing.T, files fstest.MapFS, test func(*testing.T, Source, place)) {
	t.Helper()
	// The sources share one store, so a test that changes it must set it first.
	store := t.TempDir()
	p := place{files: filepath.Join(store, "files"), hub: filepath.Join(store, "hub.git")}
	p.set(t, files)
	for name, open := range sources {
		t.Run(name, func(t *testing.T) {
			p.root = testkit.Isolate(t)
			test(t, open(t, p), p)
		})
	}
}

func list(t *testing.T, from Source) *Listing {
	t.Helper()
	return testkit.Must(from.List(t.Context(), testkit.Must(from.Head(t.Context()))))
}

func readAll(t *testing.T, from Source, listing *Listing) map[string]Item {
	t.Helper()
	var refs []Ref
	for _, entry := range listing.Entries {
		refs = append(refs, entry.Ref)
	}
	items := map[string]Item{}
	testkit.Check(t, from.Read(t.Context(), refs, false, func(item Item) error {
		if _, twice := items[item.ID]; twice {
			t.Errorf("%s came twice", item.ID)
		}
		items[item.ID] = item
		return nil
	}))
	return items
}

func TestEverySourceGivesTheStoreAsWritten(t *testing.T) {
	store := synth.Store{Count: 12, Turns: 2, TextBytes: 50}
	files := testkit.Synthetic(t, store)
	forEachSource(t, files, func(t *testing.T, from Source, _ place) {
		listing := list(t, from)
		items, i := readAll(t, from, listing), 0
		for record := range store.Records() {
			stored := files[checkpoint.Path(record.ID)].Data
			if listing.Entries[i].Summary != record.Summarize() || !bytes.Equal(items[record.ID].Data, stored) {
				t.Errorf("checkpoint %d differs: %v", i, items[record.ID].Err)
			}
			i++
		}
	})
}

func TestEverySourceKeepsTiesInOrderAndSurvivesLineEnds(t *testing.T) {
	files := testkit.Store(t, `{"id":"ckpt-cccc0001"}`, `{"id":"ckpt-aaaa0002"}`, `{"id":"ckpt-bbbb0003"}`)
	for _, file := range files {
		file.Data = append(file.Data, "\r\n\n"...)
	}
	forEachSource(t, files, func(t *testing.T, from Source, _ place) {
		listing := list(t, from)
		items := readAll(t, from, listing)
		for i, id := range []string{"ckpt-cccc0001", "ckpt-aaaa0002", "ckpt-bbbb0003"} {
			if _, err := items[id].Parse(); err != nil || listing.Entries[i].Ref.ID != id {
				t.Errorf("place %d has %s, want %s (%v)", i, listing.Entries[i].Ref.ID, id, err)
			}
		}
	})
}

func TestEverySourcesHeadMovesOnlyWithTheStore(t *testing.T) {
	first := testkit.Store(t, `{"id":"ckpt-aaaa0001"}`)
	forEachSource(t, first, func(t *testing.T, from Source, p place) {
		p.set(t, first)
		before := list(t, from)
		if head := testkit.Must(from.Head(t.Context())); head != before.Head {
			t.Errorf("the head moved by itself, from %s to %s", before.Head, head)
		}
		p.set(t, testkit.Store(t, `{"id":"ckpt-aaaa0001"}`, `{"id":"ckpt-aaaa0002"}`))
		if after := list(t, from); after.Head == before.Head || len(after.Entries) != 2 {
			t.Errorf("after a push: %+v", after)
		}
	})
}

func TestInEverySourceOneBadFileCostsOnlyItself(t *testing.T) {
	files := testkit.Store(t, `{"id":"ckpt-aaaa0001"}`, `{"id":"ckpt-aaaa0002"}`, `{"id":"ckpt-aaaa0003"}`, `{"id":"ckpt-aaaa0004"}`)
	delete(files, checkpoint.Path("ckpt-aaaa0001"))
	files[checkpoint.Path("ckpt-aaaa0002")].Data = []byte(`{"id":`)
	files[checkpoint.Path("ckpt-aaaa0003")].Data = files[checkpoint.Path("ckpt-aaaa0004")].Data
	forEachSource(t, files, func(t *testing.T, from Source, _ place) {
		items := readAll(t, from, list(t, from))
		for id, item := range items {
			if _, err := item.Parse(); (err == nil) != (id == "ckpt-aaaa0004") || len(items) != 4 {
				t.Errorf("%s of %d: %v", id, len(items), err)
			}
		}
	})
}

func TestEverySourceRefusesAFilePastTheLimit(t *testing.T) {
	files := testkit.Store(t, `{"id":"ckpt-aaaa0001"}`)
	huge := files[checkpoint.Path("ckpt-aaaa0001")]
	huge.Data = append(huge.Data, bytes.Repeat([]byte(" "), checkpoint.MaxCheckpointSize)...)
	forEachSource(t, files, func(t *testing.T, from Source, _ place) {
		if item := readAll(t, from, list(t, from))["ckpt-aaaa0001"]; !errors.Is(item.Err, disk.ErrTooLarge) {
			t.Errorf("got %d bytes, %v", len(item.Data), item.Err)
		}
	})
}

func TestEverySourceStopsWhenItsReceiverFails(t *testing.T) {
	refusal := errors.New("enough")
	forEachSource(t, testkit.Store(t, `{"id":"ckpt-aaaa0001"}`), func(t *testing.T, from Source, _ place) {
		err := from.Read(t.Context(), []Ref{list(t, from).Entries[0].Ref}, false, func(Item) error { return refusal })
		if !errors.Is(err, refusal) {
			t.Errorf("got %v", err)
		}
	})
}
