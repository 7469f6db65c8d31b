package cache

import (
	"slices"
	"sort"
	"time"

	"egg-checkpoint/checkpoint"
)

// View is a store at one state. Rows are numbered from the newest. It is safe for concurrent use.
type View struct {
	store   *Store
	catalog *catalog
	// CheckedAt is when the source last said that this is the present state.
	CheckedAt time.Time
	offline   bool
	// cachedOnly is stricter than offline: not even a checkpoint that the git mirror has is read.
	cachedOnly bool
	// scope is the key of the repositories that the view is limited to, or "".
	scope string
}

// CachedOnly returns the same view, on which any question that would add to the cache fails at once.
func (v *View) CachedOnly() *View {
	limited := v.Offline()
	limited.cachedOnly = true
	return limited
}

// SameState reports whether two views show the same state of a store.
func (v *View) SameState(other *View) bool { return v.catalog.head == other.catalog.head }

// Offline returns the same view, which will not download what it lacks.
func (v *View) Offline() *View {
	offline := *v
	offline.offline = true
	return &offline
}

// Store returns the store's name, as people are shown it.
func (v *View) Store() string { return v.store.Info().Store }

// IsLocal reports whether the store is on this machine.
func (v *View) IsLocal() bool { return v.store.Info().Local }

// Len is the number of rows.
func (v *View) Len() int { return v.catalog.file.List(rowList).Len() }

// Rejected lists the checkpoints that have no row, and why.
func (v *View) Rejected() []checkpoint.Rejected { return v.catalog.rejected }

// Rebuilt says why the rows came from the files instead of the index, if they did.
func (v *View) Rebuilt() string { return v.catalog.rebuilt }

// Unlisted returns a row, with only its ID set, for each file that the index lacks.
func (v *View) Unlisted() ([]Row, error) { return v.catalog.all(unlistedList) }

// All returns every row.
func (v *View) All() ([]Row, error) { return v.catalog.all(rowList) }

// Rows returns the rows with these numbers. Ascending order is fastest.
func (v *View) Rows(numbers []int) ([]Row, error) {
	cursor, rows := v.catalog.file.List(rowList), make([]Row, len(numbers))
	for i, number := range numbers {
		if err := decodeRow(cursor, number, &rows[i]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Find returns, in order, the numbers of the rows that have any of the terms.
func (v *View) Find(terms ...Term) ([]int, error) {
	buckets := v.catalog.file.List(termList)
	if len(terms) == 1 {
		return lookUp(buckets, terms[0])
	}
	var union []int
	for _, term := range terms {
		numbers, err := lookUp(buckets, term)
		if err != nil {
			return nil, err
		}
		union = append(union, numbers...)
	}
	slices.Sort(union)
	return slices.Compact(union), nil
}

// Between returns the range of row numbers, without its end, that were created in a period. A zero bound is open.
func (v *View) Between(since, until checkpoint.Time) (start, end int, err error) {
	cursor := v.catalog.file.List(rowList)
	firstBefore := func(instant checkpoint.Time) int {
		return sort.Search(cursor.Len(), func(number int) bool {
			var row Row
			if readErr := decodeRow(cursor, number, &row); readErr != nil {
				err = readErr
			}
			return row.CreatedAt < instant
		})
	}
	end = cursor.Len()
	if until != 0 {
		start = firstBefore(until + 1)
	}
	if since != 0 {
		end = max(start, firstBefore(since))
	}
	return start, end, err
}
