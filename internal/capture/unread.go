package capture

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
)

// A transcript that cannot be read leaves nothing in the store. So this machine remembers it, for `cost` to say.

// unreadFileOf names the file that lists the programs with such transcripts, for the checkout and the store of these settings.
func (r *Recorder) unreadFileOf() string {
	return filepath.Join(r.Spool.Dir, "unread", disk.NameFor(config.MainCheckout(r.folder()), r.Settings.Store))
}

// noteUnread takes the report of a capture of all the checkout's sessions.
func (r *Recorder) noteUnread(report *Report) error {
	var programs []string
	for _, doubt := range report.doubts {
		if doubt.What == unreadFile && !slices.Contains(programs, doubt.Program) {
			programs = append(programs, doubt.Program)
		}
	}
	return disk.Replace(r.unreadFileOf(), []byte(strings.Join(programs, "\n")))
}

// LastCapture returns when all the checkout's sessions were last captured into this store, or the zero time.
func (r *Recorder) LastCapture() time.Time { return agent.LastWritten(r.unreadFileOf()) }

// UnreadPrograms lists the programs of which the last capture here could not read some transcript.
func (r *Recorder) UnreadPrograms() []string {
	content, _ := os.ReadFile(r.unreadFileOf())
	return strings.Fields(string(content))
}
