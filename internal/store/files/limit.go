package files

import (
	"errors"
	"fmt"
	"regexp"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/text"
)

// ErrFull is wrapped by the error of a write for which the index has no room.
var ErrFull = errors.New("the store is full")

// indexLimit is how large an index may grow.
type indexLimit struct {
	// most is in bytes, and who accepts no more.
	most int
	who  string
	// usual is what hosts commonly accept, which the warning goes by where the real limit is not known.
	usual int
}

const (
	gitHubFileLimit = 100 << 20
	// roomToForget is kept free by additions, since a marker's summary may be longer than the one that it replaces.
	roomToForget = 1 << 20
	moveAdvice   = "Move it to PostgreSQL with `egg-checkpoint store copy`, or start a new checkpoint repository."
)

func readersLimit() indexLimit {
	return indexLimit{checkpoint.MaxIndexSize, "readers accept", checkpoint.MaxIndexSize}
}

func limitAt(url string) indexLimit {
	limit := readersLimit()
	if gitinfo.IsLocalPath(url) {
		return limit
	}
	limit.usual = gitHubFileLimit
	if regexp.MustCompile(`(?i)^([a-z+]+://)?([^/]*@)?((ssh\.|www\.)?github\.com|[a-z0-9-]+\.ghe\.com)[:/]`).MatchString(url) {
		limit.most, limit.who = gitHubFileLimit, "GitHub accepts"
	}
	return limit
}

func (l indexLimit) check(planned change) error {
	size := len(planned.index)
	if size > l.most || planned.adds && size > l.most-roomToForget {
		err := fmt.Errorf("%w: %s would be %s, and %s %s",
			ErrFull, checkpoint.IndexPath, text.Size(int64(size)), l.who, text.Size(int64(l.most)))
		return fault.WithNext(err, moveAdvice)
	}
	return nil
}

// warning is "" until an index has used three fifths of its room.
func (l indexLimit) warning(size int) string {
	if size < l.usual/5*3 {
		return ""
	}
	who := l.who
	if l.usual < l.most {
		who = "many hosts accept"
	}
	return fmt.Sprintf("the store's %s has grown to %s, and %s %s. %s",
		checkpoint.IndexPath, text.Size(int64(size)), who, text.Size(int64(l.usual)), moveAdvice)
}
