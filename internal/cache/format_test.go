package cache

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/cache/textindex"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
)

// fingerprints has, for each version of the format, a hash of the files that it makes from sampleStore.
var fingerprints = map[string]string{
	"v2": "0516291384a48d99",
	"v3": "57ca7a61ce802a65",
}

const sampleID = "ckpt-aaaa0001"

// sampleStore has the recorded store's checkpoints and testdata/sample.json. It also has a checkpoint
// with enough text to get signatures, one that the index lacks, and a line of the index that is rejected.
func sampleStore(t *testing.T) fstest.MapFS {
	t.Helper()
	checkpoints := []string{string(testkit.Must(os.ReadFile("testdata/sample.json")))}
	recorded := os.DirFS(testkit.Data("store"))
	for _, path := range testkit.Must(fs.Glob(recorded, "checkpoints/*/*.json")) {
		checkpoints = append(checkpoints, string(testkit.Must(fs.ReadFile(recorded, path))))
	}
	long := strings.Repeat("A long message. ", 20_000)
	checkpoints = append(checkpoints,
		`{"id":"ckpt-aaaa0002","transcript":{"messages":[{"role":"user","content":"`+long+`"}]},
			"tool_calls":[{"name":"Bash","parameters":{"command":"`+long[:999]+`"},"success":false,"result_summary":"`+long[:999]+`"}]}`,
		`{"id":"ckpt-aaaa0003"}`)
	files := testkit.Store(t, checkpoints...)
	index := files[checkpoint.IndexPath]
	index.Data = []byte(strings.Replace(string(index.Data), "ckpt-aaaa0003", "not an id", 1))
	return files
}

// fingerprint hashes a catalog, a segment and an index of words. Compressed parts count by their frame's magic number and their content,
// so that a new release of the compressor changes nothing.
func fingerprint(t *testing.T, from source.Source) string {
	t.Helper()
	listing := testkit.Must(from.List(t.Context(), "head"))
	var refs []source.Ref
	for _, entry := range listing.Entries {
		refs = append(refs, entry.Ref)
	}
	builder := newSegmentBuilder(0)
	var words textindex.Builder
	testkit.Check(t, from.Read(t.Context(), refs, false, func(item source.Item) error {
		item.Costly = true
		x := newExtract(item, testkit.Must(item.Parse()))
		for _, part := range []int{textPart, passagesPart, incidentsPart, rawPart} {
			if packed := x.parts[part]; len(packed) > 0 {
				x.parts[part] = slices.Concat(packed[:4], testkit.Must(decompress(packed)))
			}
		}
		builder.add(x)
		words.Add(x.key, relevance.PassagesOf(testkit.Must(item.Parse())))
		return nil
	}))
	sum := sha256.Sum256(slices.Concat(encodeCatalog("store", listing), builder.finish(), words.Finish()))
	return fmt.Sprintf("%x", sum[:8])
}

func TestTheVersionChangesWithTheFormat(t *testing.T) {
	got := fingerprint(t, source.Folder{Files: sampleStore(t)})
	switch want, known := fingerprints[formatFolder]; {
	case !known:
		t.Errorf("Add this line to fingerprints in format_test.go:\n\t%q: %q,", formatFolder, got)
	case got != want:
		t.Errorf("The cache's encoding, or what is extracted into it, has changed, and its version is still %s. "+
			"Users would get wrong answers from the files that they already have.\n"+
			"Raise formatFolder in store.go, and add the new version to fingerprints in format_test.go with %q.\n"+
			"Replace the fingerprint of %[1]s only if no release has that version, or if only the sample changed.",
			formatFolder, got)
	}
}

// A value that is zero in the sample could change its meaning, or be left out of the encoding, unnoticed.
func TestEveryFieldOfTheSampleIsSetAndComesBack(t *testing.T) {
	files := sampleStore(t)
	view := testkit.Must(New(source.Folder{Files: files}, t.TempDir()).Refresh(t.Context()))
	rows := slices.DeleteFunc(testkit.Must(view.All()), func(row Row) bool { return row.ID != sampleID })
	details := testkit.Must(view.Load(t.Context(), rows))
	gist := testkit.Must(details.Digest(0))
	cached := []any{rows[0].Summary, gist, testkit.Must(details.Facts(0)), testkit.Must(details.Files(0)), testkit.Must(details.Texts(0))}
	for _, value := range cached {
		for _, name := range zeroFields(fmt.Sprintf("%T", value), reflect.ValueOf(value)) {
			t.Errorf("%s comes back from the cache as zero: encode and decode it, and give it a value in testdata/sample.json", name)
		}
	}
	c := testkit.Must(checkpoint.Parse(files[checkpoint.Path(sampleID)].Data))
	if difference := cmp.Diff(digest.Of(c, c.DistinctMessages()), gist, cmpopts.EquateEmpty()); difference != "" {
		t.Error(difference)
	}
	if rows[0].Summary != c.Summarize() {
		t.Errorf("the summary comes back as %+v", rows[0].Summary)
	}
}

// zeroFields names the parts of a value that are zero. Of a slice, it looks at the first item.
func zeroFields(name string, value reflect.Value) (names []string) {
	switch {
	case value.Kind() == reflect.Struct:
		for field, member := range value.Fields() {
			names = append(names, zeroFields(name+"."+field.Name, member)...)
		}
	case value.Kind() == reflect.Slice && value.Len() > 0:
		return zeroFields(name+"[0]", value.Index(0))
	case value.Kind() == reflect.Slice || value.IsZero():
		return []string{name}
	}
	return names
}
