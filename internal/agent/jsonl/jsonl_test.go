package jsonl

import (
	"errors"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/testkit"
)

func linesOf(t *testing.T, name, content string, length int64) (string, error) {
	path := t.TempDir() + "/" + name
	testkit.WriteFile(t, path, content)
	var lines []string
	err := Each(path, length, func(text []byte) error {
		lines = append(lines, strings.TrimSpace(string(text)))
		return nil
	})
	return strings.Join(lines, "|"), err
}

func TestALengthCountsUnpackedBytes(t *testing.T) {
	const content = "{1}\n\n{2}\n{3}"
	packed := string(testkit.Must(zstd.NewWriter(nil)).EncodeAll([]byte(content), nil))
	for name, file := range map[string]string{"a.jsonl": content, "a.jsonl.zst": packed} {
		if got := testkit.Must(linesOf(t, name, file, 0)) + " " + testkit.Must(linesOf(t, name, file, 7)); got != "{1}|{2}|{3} {1}|{2" {
			t.Errorf("%s gives %s", name, got)
		}
	}
	if _, err := linesOf(t, "cut.zst", packed[:len(packed)-6], 0); err == nil {
		t.Error("a cut archive passes for a whole one")
	}
}

func TestZeroBytesRefuseAFileOnlyIfEveryLineHasThem(t *testing.T) {
	_, crashed := linesOf(t, "a", "{1}\n\x00\x00{2}\n", 0)
	_, wide := linesOf(t, "a", "{\x001\x00}\x00\n\x00", 0)
	if crashed != nil || !errors.Is(wide, disk.ErrNotText) {
		t.Errorf("got %v and %v", crashed, wide)
	}
}
