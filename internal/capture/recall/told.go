package recall

import (
	"os"
	"path/filepath"
	"time"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
)

// Told is a folder with an empty file for each thing that a session was told. Making the file is the test,
// so of two hooks that run at once only one speaks, and none does where the folder cannot be written.
type Told string

// IsNew returns a Recaller's IsNew for the session of an event.
func (t Told) IsNew(event agent.Event) func(key string) bool {
	return func(key string) bool {
		if os.MkdirAll(string(t), disk.DirMode) != nil {
			return false
		}
		path := filepath.Join(string(t), disk.NameFor(event.Session, event.Subagent, key))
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
