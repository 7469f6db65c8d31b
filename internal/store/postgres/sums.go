package postgres

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
)

// egg_sums holds cost.Sums, a cell to a row. Each write keeps them in step, in its own transaction.

// cellID starts with the day, so that the cells that change lie together in the index, and are read in order.
func cellID(cell *cost.Cell) []byte {
	hash := sha256.Sum256(index.Encode(nil, cell))
	return append([]byte{byte(cell.Day >> 16), byte(cell.Day >> 8), byte(cell.Day)}, hash[:13]...)
}

func encodeSlots(slots cost.Slots) index.Encoder {
	e := index.Encoder{}
	for _, number := range slices.Sorted(maps.Keys(slots)) {
		e.Count(number)
		for _, count := range slots[number] {
			e.Int(count)
		}
	}
	return e
}

func appendSlots(slots []cost.Slot, encoded []byte) ([]cost.Slot, error) {
	d := index.NewDecoder(encoded)
	for d.More() {
		slot := cost.Slot{Number: d.Count()}
		for i := range slot.Numbers {
			slot.Numbers[i] = d.Int()
		}
		slots = append(slots, slot)
	}
	return slots, damagedSums(d.Err())
}

func damagedSums(err error) error {
	if err == nil {
		return nil
	}
	return errDamagedSums
}

var errDamagedSums = fault.WithNext(errors.New("its sums of spend are damaged"), repairAdvice)

// Sums implements store.View.
func (v *view) Sums(ctx context.Context, scope store.Scope, into *cost.Regrouper) (bool, error) {
	t, err := v.totalsOf(ctx, scope)
	if err != nil || t.outdated {
		return false, err
	}
	err = v.eachCell(ctx, scope, into.Kinds(), into.NeedsSlots(), into.Add)
	return !into.NeedsOtherRepos || !scope.Limited(), err
}

// eachCell passes on the cells of some kinds. Without slots, each has its total as slot 0.
func (v *view) eachCell(ctx context.Context, scope store.Scope, kinds []cost.Kind, withSlots bool, use func(*cost.Cell, []cost.Slot)) error {
	s := within(scope).and("kind = ANY(@kinds)", "kinds", kinds).and("version = @version", "version", derivation).with("slots", withSlots)
	var encodedCell, encodedSlots []byte
	var slots []cost.Slot
	rows, _ := v.tx.Query(ctx, "SELECT cell, CASE WHEN @slots THEN coalesce(slots, total) ELSE total END FROM egg_sums WHERE "+s.where, s.args)
	_, err := pgx.ForEachRow(rows, []any{&encodedCell, &encodedSlots}, func() error {
		var cell cost.Cell
		err := damagedSums(index.Decode(encodedCell, &cell))
		if err == nil {
			slots, err = appendSlots(slots[:0], encodedSlots)
		}
		if err == nil {
			use(&cell, slots)
		}
		return err
	})
	return err
}

// addSums adds changes to the stored sums. The caller has locked their repositories' rows in egg_counts.
func addSums(ctx context.Context, tx pgx.Tx, changes cost.Sums) error {
	var kinds []cost.Kind
	var repos []string
	var ids, cells, totals, details [][]byte
	var slots []cost.Slots
	for cell, changed := range changes {
		if len(changed) > 0 {
			kinds, repos, ids = append(kinds, cell.Kind), append(repos, repoLabel(cell.Repo)), append(ids, cellID(&cell))
			cells, slots = append(cells, index.Encode(nil, &cell)), append(slots, changed)
		}
	}
	stored, err := column[[]byte](ctx, tx, `SELECT (SELECT coalesce(slots, total) FROM egg_sums s
			WHERE (s.kind, s.version, s.repo, s.id) = (n.kind, $1, n.repo, n.id))
		FROM unnest($2::smallint[], $3::text[], $4::bytea[]) WITH ORDINALITY n (kind, repo, id, place) ORDER BY place`,
		derivation, kinds, repos, ids)
	if err != nil {
		return err
	}
	for i, encoded := range stored {
		total, detail, err := merge(slots[i], encoded)
		if err != nil {
			return err
		}
		totals, details = append(totals, total), append(details, detail)
	}
	_, err = tx.Exec(ctx, `WITH n AS (SELECT * FROM unnest($2::smallint[], $3::text[], $4::bytea[], $5::bytea[], $6::bytea[], $7::bytea[])
			n (kind, repo, id, cell, total, slots)),
		emptied AS (DELETE FROM egg_sums s USING n
			WHERE (s.kind, s.version, s.repo, s.id) = (n.kind, $1, n.repo, n.id) AND n.total = '' AND n.slots IS NULL)
		INSERT INTO egg_sums (version, kind, repo, id, cell, total, slots) SELECT $1, * FROM n WHERE total <> '' OR slots IS NOT NULL
		ON CONFLICT (kind, version, repo, id) DO UPDATE SET total = excluded.total, slots = excluded.slots`,
		derivation, kinds, repos, ids, cells, totals, details)
	return err
}

// merge adds a cell's stored slots to its changes. detail is nil where the total says the same.
func merge(changes cost.Slots, stored []byte) (total, detail []byte, err error) {
	old, err := appendSlots(nil, stored)
	for _, slot := range old {
		changes.Add(slot.Number, slot.Numbers, 1)
	}
	whole := cost.Slots{}
	for _, sum := range changes {
		whole.Add(0, sum, 1)
	}
	if !maps.Equal(whole, changes) {
		detail = encodeSlots(changes)
	}
	return encodeSlots(whole), detail, err
}
