package serve

import (
	"os"
	"sync"
	"time"
)

// watched is a file that is read again whenever it changes. It is looked at on every use,
// which is cheap, and which holds where change notices do not: on mounts and behind replaced links.
type watched[T any] struct {
	path string
	read func(path string) (T, error)

	mutex  sync.Mutex
	seen   os.FileInfo
	readAt time.Time
	value  T
	err    error
}

// clockTick is how long a file may go on changing without its time doing so.
const clockTick = 50 * time.Millisecond

// current never falls back on an older content: a token that was taken out must stop working.
func (w *watched[T]) current() (T, error) {
	info, statErr := os.Stat(w.path)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	unchanged := statErr == nil && w.seen != nil && os.SameFile(info, w.seen) && info.Size() == w.seen.Size() &&
		info.ModTime().Equal(w.seen.ModTime()) && w.readAt.Sub(info.ModTime()).Abs() > clockTick
	if !unchanged || w.err != nil {
		w.seen, w.readAt = info, time.Now()
		w.value, w.err = w.read(w.path)
	}
	return w.value, w.err
}
