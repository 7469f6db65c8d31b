package recall

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
)

// Told is a folder with an empty file for each thing that a session was told. Making the file is the test,
// so of two hooks that run at once only one speaks, and none does where the folder cannot be written.
type Told string

// IsNew returns a Recaller's IsNew for the session of an event. After a compaction, all is new again.
func (t Told) IsNew(event agent.Event) func(key string) bool {
	// This file has a name for the session's present context, unless that is its first.
	context := filepath.Join(string(t), disk.NameFor(event.Session, event.Subagent)+".context")
	if event.Compacted {
		_ = disk.Replace(context, []byte(rand.Text()))
	}
	return func(key string) bool {
		if os.MkdirAll(string(t), disk.DirMode) != nil {
			return false
		}
		present, _ := os.ReadFile(context)
		path := filepath.Join(string(t), disk.NameFor(event.Session, event.Subagent, key+string(present)))
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, disk.FileMode)
		return err == nil && file.Close() == nil
	}
}

// remembered is how long a session may lie idle and still not be told a thing again.
const remembered = 30 * 24 * time.Hour

// Sweep removes the old files.
func (t Told) Sweep(now time.Time) {
	entries, _ := os.ReadDir(string(t))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && now.Sub(info.ModTime()) > remembered {
			_ = os.Remove(filepath.Join(string(t), entry.Name()))
		}
	}
}
