package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits for exclusive use of a file or a folder, among processes and goroutines alike.
// The system releases it when its holder dies, so it is never stale.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	return acquire(path, func(lock *flock.Flock) (bool, error) { return lock.TryLockContext(ctx, retry) })
}

// Share waits for a shared lock. Any number may hold one at once, but not while anyone holds Lock.
func Share(ctx context.Context, path string) (unlock func(), err error) {
	return acquire(path, func(lock *flock.Flock) (bool, error) { return lock.TryRLockContext(ctx, retry) })
}

// TryLock is Lock that does not wait. It returns ErrBusy instead.
func TryLock(path string) (unlock func(), err error) { return acquire(path, (*flock.Flock).TryLock) }

// ErrBusy says that someone else holds the lock.
var ErrBusy = errors.New("it is in use")

const retry = 5 * time.Millisecond

func acquire(path string, take func(*flock.Flock) (bool, error)) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(FileMode))
	switch info, err := os.Stat(path); {
	case err != nil || !info.IsDir():
	case runtime.GOOS == "windows":
		lock = flock.New(filepath.Join(path, ".lock"))
	default:
		lock = flock.New(path, flock.SetFlag(os.O_RDONLY))
	}
	taken, err := take(lock)
	if !taken {
		return nil, fmt.Errorf("waiting for %s: %w", path, cmp.Or(err, ErrBusy))
	}
	return func() { _ = lock.Unlock() }, nil
}
