//go:build unix

package gitobjects

import (
	"path/filepath"
	"testing"

	"egg-checkpoint/internal/testkit"
)

// peoplesSettings are made for people's own branches and repositories.
const peoplesSettings = `
[push]
pushOption = merge_request.create
negotiate = true
followTags = true
default = nothing
gpgSign = true
useForceIfIncludes = true
recurseSubmodules = only
[fetch]
prune = true
pruneTags = true
all = true
recurseSubmodules = yes
[transfer]
fsckObjects = true
[clone]
defaultRemoteName = upstream
[core]
autocrlf = true
fsmonitor = true
[color]
ui = always
[i18n]
commitEncoding = ISO-8859-1
`

func TestPeoplesSettingsDoNotStopAPush(t *testing.T) {
	hub := newHub(t)
	settings := filepath.Join(t.TempDir(), "gitconfig")
	testkit.WriteFile(t, settings, peoplesSettings)
	t.Setenv("GIT_CONFIG_GLOBAL", settings)
	testkit.Check(t, push(t, open(t, hub), "", "first", file("a", "one\n")))
	writer := open(t, hub)
	testkit.Check(t, push(t, writer, latest(t, writer).Commit, "second", file("b", "two\n")))
	replacement := Commit{Parent: latest(t, writer).Commit, Message: "third", Removed: []string{"a"}, ReplacesHistory: true}
	testkit.Must(writer.Push(t.Context(), replacement))
	reader := open(t, hub)
	if files := latest(t, reader).Files; len(files) != 1 || read(t, reader, files[0].Blob, false) != "two\n" {
		t.Errorf("the store has %v", files)
	}
}
