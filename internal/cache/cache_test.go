package cache

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/demo"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

// counted counts the checkpoints read, and fails after the first `allowed` if that is set.
type counted struct {
	source.Folder
	read, allowed int
}

var errInterrupted = errors.New("interrupted")

func (c *counted) Read(ctx context.Context, refs []source.Ref, offline bool, receive func(source.Item) error) error {
	return c.Folder.Read(ctx, refs, offline, func(item source.Item) error {
		if c.read == c.allowed && c.allowed > 0 {
			return errInterrupted
		}
		c.read++
		return receive(item)
	})
}

func loadNewest(t *testing.T, from source.Source, folder string, count int) error {
	t.Helper()
	view := testkit.Must(New(from, folder).Refresh(t.Context()))
	_, err := view.Load(t.Context(), testkit.Must(view.All())[:count])
	return err
}

func TestEachCheckpointIsReadOnceEvenAcrossAnInterruption(t *testing.T) {
	files := testkit.Synthetic(t, synth.Store{Count: 40, Turns: 1, TextBytes: 20})
	from, folder := &counted{Folder: source.Folder{Files: files}, allowed: 15}, t.TempDir()
	if err := loadNewest(t, from, folder, 40); !errors.Is(err, errInterrupted) {
		t.Fatalf("got %v", err)
	}
	from.allowed = 0
	for count := 1; count <= 40; count++ {
		testkit.Check(t, loadNewest(t, from, folder, count))
	}
	if from.read != 40 {
		t.Errorf("40 checkpoints took %d reads", from.read)
	}
	if segments := New(from, folder).files(segmentPrefix); len(segments) > segmentsPerTier+2 {
		t.Errorf("%d segments were left unmerged", len(segments))
	}
}

func TestDetailsComeBackAsExtracted(t *testing.T) {
	view := testkit.Must(New(source.Folder{Files: testkit.Must(demo.Files())}, t.TempDir()).Refresh(t.Context()))
	rows := testkit.Must(view.All())
	details := testkit.Must(view.Load(t.Context(), rows))
	for i := range rows {
		testkit.Check(t, view.Checkpoints(t.Context(), rows[i:i+1], func(stored Stored) error {
			c := stored.Checkpoint
			want := digest.Of(c, c.DistinctMessages())
			if difference := cmp.Diff(want, testkit.Must(details.Digest(i)), cmpopts.EquateEmpty()); difference != "" {
				t.Error(difference)
			}
			if facts := testkit.Must(details.Facts(i)); rows[i].Summary != c.Summarize() || !cmp.Equal(facts.Usage, c.TokensByModel()) {
				t.Errorf("%s became %+v, %+v", c.ID, rows[i], facts)
			}
			return nil
		}))
	}
}

// Checksums stop damage before it gets here, but no record may cause a panic.
func FuzzRecords(f *testing.F) {
	f.Add([]byte(encodeDigest(digest.Digest{Task: "t", Failures: make([]digest.Failure, 1)})))
	f.Add(compress([]byte{1, 'r', 1, 't'}))
	f.Fuzz(func(t *testing.T, record []byte) {
		var writer pagefile.Writer
		for _, name := range []string{aboutList, rowList, termList, keyList, sliceList} {
			writer.List(name).Add(record)
		}
		reader := testkit.Must(pagefile.FromBytes(writer.Finish()))
		errs := make([]error, 8)
		_, errs[0] = decodeFacts(record)
		_, errs[1] = decodeFiles(record)
		_, errs[2] = decodeTexts(record)
		_, errs[3] = decodeDigest(record)
		_, errs[4] = readCatalog(reader, "")
		_, errs[5] = (&catalog{file: reader}).all(rowList)
		_, errs[6] = lookUp(reader.List(termList), SessionTerm("s"))
		found := testkit.Must(readSegment(reader, ""))
		found.find(1)
		_, errs[7] = found.groupsWith([]int{3, 9, 70})
		for _, err := range errs {
			if err != nil && !errors.Is(err, pagefile.ErrDamaged) {
				t.Errorf("got %v", err)
			}
		}
	})
}
