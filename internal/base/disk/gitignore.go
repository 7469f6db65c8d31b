package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// GitIgnore adds to dir's own .gitignore the patterns that it lacks.
func GitIgnore(dir string, patterns ...string) error {
	path := filepath.Join(dir, ".gitignore")
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, lines := string(content), strings.Fields(string(content))
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	for _, pattern := range patterns {
		if !slices.Contains(lines, pattern) {
			text += pattern + "\n"
		}
	}
	if text == string(content) {
		return nil
	}
	return Edit(path, []byte(text), FileMode)
}
