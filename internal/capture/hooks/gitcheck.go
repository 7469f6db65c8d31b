package hooks

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
)

const installAgain = "Run `egg-checkpoint capture install`, with --recall if you gave it before."

// CheckGit returns the file through which a commit in the checkout is recorded. It is "" if the hook was never installed.
// The error says why one that was installed no longer runs.
func CheckGit(ctx context.Context, git gitinfo.Git, top string) (path string, problem error) {
	c, err := findCheckout(ctx, git, top)
	if err != nil || !c.wasInstalled() {
		return "", nil //nolint:nilerr // Where git allows no hook, none can have been erased.
	}
	at := c.place()
	info, err := os.Stat(c.hook())
	switch {
	case err != nil && c.usesHusky():
		return "", fault.WithNext(fmt.Errorf("git runs no hook here, as husky has not made %s", c.hooks), "Run `npx husky` in this checkout.")
	case !c.isReached() && at.shared != "":
		return "", fault.WithNext(fmt.Errorf("commits are not recorded: %s", at.shared), "%s", addByHand)
	case !c.isReached():
		return "", fault.WithNext(fmt.Errorf("commits are not recorded: git runs %s, which does not lead to our hook", c.hook()), installAgain)
	case err == nil && !isExecutable(info):
		return "", fault.WithNext(fmt.Errorf("git skips the hook %s, which is not executable", c.hook()), "Run `chmod +x` on it.")
	}
	path, command := c.reach()
	name := programOf(command)
	if _, err := exec.LookPath(name); err != nil {
		return "", fault.WithNext(fmt.Errorf("commits are not recorded: the hook runs %s, which is gone", name), installAgain)
	}
	return path, nil
}

// wasInstalled also knows the traces of earlier releases, which wrote no script. A relay is none: it may have come with a clone.
func (c checkout) wasInstalled() bool {
	holdsCommand := func(path string) bool { return isCommand(ourLineIn(contentOf(path))) }
	return exists(c.script()) || slices.ContainsFunc(c.everyPlace(), holdsCommand) ||
		strings.Contains(contentOf(filepath.Join(c.top, ".claude", "settings.local.json")), " capture hook ")
}

func isCommand(line string) bool { return strings.Contains(line, " capture hook "+PostCommit) }

func (c checkout) isReached() bool {
	path, _ := c.reach()
	return path != ""
}

// reach returns the file that leads from git's hook to our command, and that command. A line that was added by hand counts too.
func (c checkout) reach() (path, command string) {
	for _, path := range []string{c.place().path, c.hook()} {
		for line := range strings.Lines(contentOf(path)) {
			switch {
			case isComment(line):
			case isCommand(line):
				return path, line
			case strings.Contains(line, scriptName) && exists(c.script()):
				return path, ourLineIn(contentOf(c.script()))
			}
		}
	}
	return "", ""
}

// programOf undoes the quoting that Command gave the program's path.
func programOf(command string) string {
	word, _, _ := strings.Cut(strings.TrimSpace(command), " capture hook ")
	if quoted, isQuoted := strings.CutPrefix(word, "'"); isQuoted {
		return strings.ReplaceAll(strings.TrimSuffix(quoted, "'"), `'\''`, "'")
	}
	return word[strings.LastIndexByte(word, ' ')+1:]
}
