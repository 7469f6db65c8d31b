package claudecode

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"egg-checkpoint/internal/text"
)

// spillNotice is how a result starts whose whole output is in a file beside the transcript.
var spillNotice = text.LazyRegexp(`^<persisted-output>\s+[^\n]*saved to: ([^\n]+)`)

// largestSpill bounds what is read of such a file. Its end is kept, since that is where errors are.
const largestSpill = 32 << 20

// outputOf returns a tool's whole output. Of a long one, the transcript has only the start, and the path of a file with all of it.
// Only that file's name is used, inside the session's own folder: a transcript may have been moved, and must not lead us elsewhere.
func (r *fileReader) outputOf(b block) string {
	preview := b.Content.text()
	if !strings.HasPrefix(preview, "<persisted-output>") {
		return preview
	}
	notice := spillNotice().FindStringSubmatch(preview[:min(len(preview), 2000)])
	if notice == nil {
		return preview
	}
	name := path.Base(strings.ReplaceAll(strings.TrimSpace(notice[1]), `\`, "/"))
	for _, folder := range []string{r.session, stem(r.transcript)} {
		whole, err := readSpill(filepath.Dir(r.transcript), filepath.Join(folder, "tool-results", name))
		if err == nil && whole != "" {
			return whole
		}
	}
	return preview
}

func readSpill(dir, name string) (string, error) {
	if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || !info.Mode().IsRegular() {
		return "", fs.ErrNotExist
	}
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(io.NewSectionReader(file, max(size-largestSpill, 0), largestSpill))
	return string(content), err
}
