package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/forget"
	"egg-checkpoint/internal/store/publish"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/testkit"
)

const first, second = "ckpt-aaaa0001", "ckpt-aaaa0002"

func saying(id, words string) string {
	const start = `"2026-03-02T08:00:00Z"`
	return fmt.Sprintf(`{"id":%q,"session_id":%[1]q,"agent_type":"coder","session_started_at":%[3]s,
		"session":{"session_id":%[1]q,"started_at":%[3]s},"transcript":{"messages":[{"role":"user","content":%[2]q}]}}`, id, words, start)
}

func sample(t *testing.T) fstest.MapFS {
	return testkit.Store(t, saying(first, "zeppelin"), saying(second, "balloon"))
}

// folder is a store on disk.
type folder struct {
	WrittenFiles
	files fs.FS
}

func newFolder(t *testing.T) folder {
	dir := t.TempDir()
	return folder{WrittenFiles{publish.ToFolder(dir), source.Folder{Files: os.DirFS(dir)}}, os.DirFS(dir)}
}

func copyFiles(t *testing.T, from fs.FS, to Target) (*Report, error) {
	return Copy(t.Context(), &Files{Source: source.Folder{Files: from}}, to, func(int, int) {})
}

func expectCopy(t *testing.T, from fs.FS, to Target, want string) {
	t.Helper()
	report := testkit.Must(copyFiles(t, from, to))
	got := fmt.Sprintf("%d copied, %d present, %d forgotten, %v", report.Copied, report.Present, report.Forgotten, report.Problems)
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestACopyAddsOnlyWhatIsMissing(t *testing.T) {
	to := newFolder(t)
	expectCopy(t, testkit.Store(t, saying(first, "zeppelin")), to, "1 copied, 0 present, 0 forgotten, []")
	expectCopy(t, sample(t), to, "1 copied, 1 present, 0 forgotten, []")
	expectCopy(t, testkit.Store(t, saying(first, "other words")), to, "0 copied, 0 present, 0 forgotten, [{"+first+" the target has another")
	expectCopy(t, sample(t), to, "0 copied, 2 present, 0 forgotten, []")
}

func TestADamagedOrMissingFileIsNamedAndHoldsUpNoOther(t *testing.T) {
	damaged, missing := sample(t), sample(t)
	damaged[checkpoint.Path(first)].Data = []byte(`{"id":`)
	delete(missing, checkpoint.Path(first))
	for _, from := range []fs.FS{damaged, missing} {
		expectCopy(t, from, newFolder(t), "1 copied, 0 present, 0 forgotten, [{"+first+" it cannot be read")
	}
}

func TestWhatEitherStoreForgotIsForgottenInTheTarget(t *testing.T) {
	forgetful, other := newFolder(t), newFolder(t)
	testkit.Must(copyFiles(t, sample(t), forgetful))
	testkit.Must(copyFiles(t, sample(t), other))
	started := testkit.Must(checkpoint.Parse(sample(t)[checkpoint.Path(first)].Data)).Session.StartedAt
	testkit.Must(forgetful.Forget(t.Context(), forget.Runs{first: {{At: started}}}, started))

	expectCopy(t, other.files, forgetful, "0 copied, 1 present, 1 forgotten, []")
	expectCopy(t, forgetful.files, other, "0 copied, 1 present, 1 forgotten, []")
	expectCopy(t, forgetful.files, other, "0 copied, 2 present, 0 forgotten, []")
	for _, store := range []folder{forgetful, other} {
		for _, path := range []string{checkpoint.Path(first), checkpoint.IndexPath} {
			if content := string(testkit.Must(fs.ReadFile(store.files, path))); strings.Contains(content, "zeppelin") {
				t.Errorf("%s has %s", path, content)
			}
		}
	}
}

// lossy stores only the first checkpoint of a write, and then returns err.
type lossy struct {
	folder
	err error
}

func (l lossy) Append(ctx context.Context, additions []publish.Addition) ([]string, error) {
	return testkit.Must(l.folder.Append(ctx, additions[:1])), l.err
}

func TestWhatDidNotArriveIsSaidAndTheNextCopyGoesOn(t *testing.T) {
	expectCopy(t, sample(t), lossy{folder: newFolder(t)}, "1 copied, 0 present, 0 forgotten, [{"+second+" it was written, but is not there")

	to, full := newFolder(t), errors.New("the disk is full")
	_, err := copyFiles(t, sample(t), lossy{to, full})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	expectCopy(t, sample(t), to, "1 copied, 1 present, 0 forgotten, []")
}
