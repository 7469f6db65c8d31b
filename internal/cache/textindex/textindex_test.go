package textindex

import (
	"path/filepath"
	"slices"
	"testing"

	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/testkit"
)

func finish(t *testing.T, builder *Builder) *File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "words")
	testkit.WriteFile(t, path, string(builder.Finish()))
	return testkit.Must(Read(testkit.Must(pagefile.Open(path))))
}

func TestACopyKeepsOnlyThePostingsOfWhatIsKept(t *testing.T) {
	var builder Builder
	for key, text := range []string{"lock secret", "retry", "lock lock"} {
		builder.Add(uint64(key), []relevance.Passage{{Field: relevance.Answer, Text: text}})
	}
	whole := finish(t, &builder)
	twice := relevance.Counts{0, 2, 0}
	got := testkit.Must(whole.AppendPostings(nil, "lock", []int32{Unwanted, 8, 9}))
	if !slices.Equal(got, []relevance.Posting{{Document: 9, Counts: twice}}) {
		t.Errorf("got %v", got)
	}

	testkit.Check(t, builder.Copy(whole, func(key uint64) bool { return key != 0 }))
	copied := finish(t, &builder)
	for term, want := range map[string][]relevance.Posting{"lock": {{Document: 1, Counts: twice}}, "secret": nil} {
		if got := testkit.Must(copied.AppendPostings(nil, term, []int32{0, 1})); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", term, got)
		}
	}
}
