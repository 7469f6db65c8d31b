package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"egg-checkpoint/internal/base/disk"
)

const (
	// mark is the comment that ends the one line that we add to a file, by which we find it again.
	mark    = " # added by `egg-checkpoint capture install`"
	shebang = "#!/bin/sh\n"
	// A hook that we cannot add a line to is moved aside under this suffix, and run after ours.
	movedSuffix = ".before-egg-checkpoint"
	runMoved    = `[ ! -x "$0` + movedSuffix + `" ] || exec "$0` + movedSuffix + `" "$@"` + "\n"
)

// contentOf is "" for a file that cannot be read. It is for looking: whatever then writes the file reads it with splitOff.
func contentOf(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func isOurLine(line string) bool { return strings.HasSuffix(strings.TrimRight(line, " \t\r\n"), mark) }

// isComment reports whether someone has switched a line off.
func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

// ourLineIn returns our line without its mark, or "".
func ourLineIn(content string) string {
	for line := range strings.Lines(content) {
		if isOurLine(line) && !isComment(line) {
			return strings.TrimSuffix(strings.TrimSpace(line), mark)
		}
	}
	return ""
}

// splitOff returns a file without our line. One that does not exist is empty.
func splitOff(path string) (others string, hadOurs bool, err error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", false, err
	}
	others = strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(string(content))), isOurLine), "")
	return others, len(others) < len(content), nil
}

// addToProgram puts a line into a hook that is run as a program.
func addToProgram(hook, others, line string) error {
	if others == "" {
		_ = os.Remove(hook)
		return addToScript(hook, shebang, line)
	}
	info, err := os.Stat(hook)
	if err != nil {
		return err
	}
	if isShellScript(others) && isExecutable(info) {
		return addToScript(hook, others, line)
	}
	if _, err := os.Lstat(hook + movedSuffix); err == nil {
		return fmt.Errorf("cannot move %s aside: %s is in the way", hook, hook+movedSuffix)
	}
	if err := os.Rename(hook, hook+movedSuffix); err != nil {
		return err
	}
	return addToScript(hook, shebang+runMoved, line)
}

// addToScript puts a line first, where no `exit` or `exec` of the user's can skip it.
func addToScript(path, others, line string) error {
	first, rest := "", others
	if strings.HasPrefix(others, "#!") {
		first, rest, _ = strings.Cut(others, "\n")
		first += "\n"
	}
	return disk.Edit(path, []byte(first+line+mark+"\n"+rest), 0o755)
}

func isExecutable(info fs.FileInfo) bool { return info.Mode()&0o100 != 0 || runtime.GOOS == "windows" }

func isShellScript(content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	return strings.HasPrefix(first, "#!") && slices.ContainsFunc(strings.Split(first[2:], " "), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, path.Base(word))
	})
}

// removeLine takes our line out of a file, and the file too if we made it.
func removeLine(path string) (removed bool, err error) {
	others, hadOurs, err := splitOff(path)
	switch {
	case !hadOurs:
		return false, err
	case others == "" || others == shebang:
		return true, os.Remove(path)
	case others == shebang+runMoved:
		hook := strings.TrimSuffix(strings.TrimSuffix(path, movedByLefthook), keptByPreCommit)
		return true, os.Rename(hook+movedSuffix, path)
	}
	return true, disk.Edit(path, []byte(others), 0o755)
}
