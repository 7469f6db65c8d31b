package cache

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
)

// saying returns a store whose checkpoints each have one message. Its index is stamped with a time that tells it from the others.
func saying(t *testing.T, texts ...string) fstest.MapFS {
	var checkpoints []string
	for i, text := range texts {
		checkpoints = append(checkpoints, fmt.Sprintf(`{"id":"ckpt-%08x","session_id":"s%[1]d","repo":"acme/shop","branch":"main",
			"issue_number":7,"transcript":{"messages":[{"role":"user","content":%q}]}}`, i, text))
	}
	files := testkit.Store(t, checkpoints...)
	files[checkpoint.IndexPath].ModTime = time.Unix(int64(len(texts)), 0)
	return files
}

// found uses every layer, from a new process's point of view. It returns how many checkpoints have a text, and how many a term.
func found(t *testing.T, files fstest.MapFS, dir, word string) (withText, withTerm int) {
	t.Helper()
	testkit.Check(t, New(source.Folder{Name: "the store", Files: files}, dir).Read(t.Context(), func(view store.View) error {
		withText, withTerm = 0, 0
		want := store.Want{Parts: index.Basics | index.Actions | index.Details | index.Words, Terms: []string{word}}
		records, err := store.All(t.Context(), view, store.Query{EveryText: []string{word}, Want: want})
		for i := 0; i < len(records) && err == nil; i++ {
			var texts []index.Text
			texts, err = records[i].Texts()
			if err == nil && strings.Contains(texts[0].Text, word) {
				withText++
			}
			if len(records[i].Counts) > 0 && records[i].Counts[0] != [len(records[i].Counts[0])]uint32{} {
				withTerm++
			}
		}
		return err
	}))
	return withText, withTerm
}

func expectFound(t *testing.T, files fstest.MapFS, dir, word string, want int) {
	t.Helper()
	if withText, withTerm := found(t, files, dir, word); withText != want || withTerm != want {
		t.Errorf("%d have the text %q and %d the term, want %d", withText, word, withTerm, want)
	}
}

func cachedFiles(dir string, prefixes ...string) (paths []string) {
	for _, prefix := range prefixes {
		paths = append(paths, filesIn(filepath.Join(dir, versionFolder), prefix)...)
	}
	return paths
}

var everyPrefix = []string{catalogPrefix, layers[basics].prefix, layers[actions].prefix, layers[details].prefix, layers[words].prefix}

func TestADamagedFileIsMadeAgain(t *testing.T) {
	files, dir := saying(t, "a refund", "the logo", "another refund"), t.TempDir()
	expectFound(t, files, dir, "refund", 2)
	for _, prefix := range everyPrefix {
		for _, share := range []float64{0, 0.5, 0.99} {
			path := cachedFiles(dir, prefix)[0]
			content := testkit.Must(os.ReadFile(path))
			content[int(share*float64(len(content)))] ^= 1
			testkit.WriteFile(t, path, string(content))
			expectFound(t, files, dir, "refund", 2)
			if now, _ := os.ReadFile(path); slices.Equal(now, content) {
				t.Errorf("%s is still damaged at %v of its length", path, share)
			}
		}
	}
}

func TestSmallSegmentsAreMergedAndLoseNothing(t *testing.T) {
	dir := t.TempDir()
	var texts []string
	for i := range 20 {
		// These are long enough for the merged segment to have signatures.
		texts = append(texts, []string{"a refund ", "the logo "}[i%2]+strings.Repeat("and so on ", 3500))
		expectFound(t, saying(t, texts...), dir, "refund", i/2+1)
	}
	for _, prefix := range everyPrefix {
		if count := len(cachedFiles(dir, prefix)); count > 9 {
			t.Errorf("there are %d files named %s", count, prefix)
		}
	}
	before := cachedFiles(dir, everyPrefix...)
	expectFound(t, saying(t, texts...), dir, "logo", 10)
	if after := cachedFiles(dir, everyPrefix...); !slices.Equal(before, after) {
		t.Errorf("what was merged is derived again: %v became %v", before, after)
	}
}

// Releases share a cache folder if they have the same version.
func TestTheEncodingChangesOnlyWithTheVersion(t *testing.T) {
	const want = "v701 0fc613616d615959"
	files, dir := saying(t, strings.Repeat("a refund and so on ", unindexedText/10)), t.TempDir()
	expectFound(t, files, dir, "refund", 1)
	sum := sha256.New()
	for _, path := range cachedFiles(dir, everyPrefix...) {
		sum.Write(testkit.Must(os.ReadFile(path)))
	}
	if got := fmt.Sprintf("%s %.8x", versionFolder, sum.Sum(nil)); got != want {
		t.Errorf("got %q, want %q: the files may change only with a higher versionFolder", got, want)
	}
}

func TestAQuestionDerivesOnlyTheLayersThatItReads(t *testing.T) {
	for part, want := range map[index.Parts][]layer{
		index.WithFacts: {basics}, index.WithWork: {basics, actions}, index.WithSightings: {basics, details},
		index.WithLength: {basics, details, words},
	} {
		dir := t.TempDir()
		testkit.Check(t, New(source.Folder{Name: "the store", Files: saying(t, "heron")}, dir).Read(t.Context(), func(view store.View) error {
			_, err := store.All(t.Context(), view, store.Query{Want: store.Want{Parts: part}})
			return err
		}))
		for l := range layerCount {
			if files := cachedFiles(dir, layers[l].prefix); len(files) > 0 != slices.Contains(want, l) {
				t.Errorf("part %d leaves %d files that begin with %s", part.Number(), len(files), layers[l].prefix)
			}
		}
	}
}
