package database

import (
	"context"
	"fmt"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache"
)

// startingWith keeps the checkpoints in which a column starts with some label. The last condition is that of the column's index.
func (s Selection) startingWith(name, start string) Selection {
	s = s.and(name+" >= @start", "start", start)
	return s.and(name+" < @end AND "+name+" <> ''", "end", start+afterLabels)
}

// SessionsStartingWith returns a row of each session whose id is long and starts that way, but not more than most.
func (s *Snapshot) SessionsStartingWith(ctx context.Context, start string, most int) ([]Row, error) {
	similar := s.All().startingWith("session_id", label(start)).and("length(session_id) >= @long", "long", cache.LongSessionID)
	return s.firstOfEach(ctx, similar, "session_id", most)
}

// firstOfEach returns the last written row for each value of a column, but not more than most.
func (s *Snapshot) firstOfEach(ctx context.Context, selection Selection, name string, most int) ([]Row, error) {
	sql := fmt.Sprintf("SELECT max(seq) %s GROUP BY %s ORDER BY %[2]s LIMIT %d", selection.sql(), name, most)
	seqs, err := column[int64](ctx, s.tx, sql, selection.args)
	if err != nil || len(seqs) == 0 {
		return nil, err
	}
	return s.rows(ctx, s.All().Numbered(seqs), cache.FactsBundle, "")
}

// Similar returns the rows that a reference may mean: at most so many by each of id, first id and commit.
// A row with exactly that id is always among them.
func (s *Snapshot) Similar(ctx context.Context, reference checkpoint.Reference, most int) (similar []Row, err error) {
	names := []string{"id"}
	if s.scope.Limited() {
		names = append(names, "sent_id")
	}
	for _, name := range names {
		starting := s.All().startingWith(name, "ckpt-"+reference.Digits)
		rows, err := s.rows(ctx, starting, cache.FactsBundle, fmt.Sprintf("ORDER BY %s LIMIT %d", name, most))
		if err != nil {
			return nil, err
		}
		similar = append(similar, rows...)
	}
	if !reference.IDOnly {
		rows, err := s.ofCommit(ctx, reference.Digits, most)
		if err != nil {
			return nil, err
		}
		similar = append(similar, rows...)
	}
	slices.SortFunc(similar, inListOrder)
	return slices.CompactFunc(similar, func(a, b Row) bool { return a.Written == b.Written }), nil
}

// ofCommit returns the last checkpoint of each commit that starts with some digits, or that was stored as their start.
func (s *Snapshot) ofCommit(ctx context.Context, digits string, most int) ([]Row, error) {
	const shortest = 7
	longer, err := s.firstOfEach(ctx, s.All().startingWith("commit_sha", digits), "commit_sha", most)
	if err != nil || len(digits) <= shortest {
		return longer, err
	}
	var starts []string
	for length := shortest; length < len(digits); length++ {
		starts = append(starts, digits[:length])
	}
	shorter, err := s.firstOfEach(ctx, s.All().and("commit_sha = ANY(@starts) AND commit_sha <> ''", "starts", starts), "commit_sha", most)
	return append(longer, shorter...), err
}
