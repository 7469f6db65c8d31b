package postgres

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"egg-checkpoint/internal/store"
)

// stored is a checkpoint as it lasts, without what is derived from it.
type stored struct {
	store.Stored
	seq     int64
	version string
}

// storedAfter returns the next few checkpoints of a selection, in the order written.
func (v *view) storedAfter(ctx context.Context, s selection, after int64) (page []*stored, err error) {
	type listed struct {
		Seq, Size   int64
		ID, Version string
		Summary     []byte
	}
	s = s.and("seq > @written", "written", after)
	rows, err := structs[listed](ctx, v.tx, `SELECT seq, size, id, extracted_by, summary `+s.sql()+` ORDER BY seq LIMIT 500`, s.args)
	if err != nil {
		return nil, err
	}
	var seqs []int64
	bySeq := map[int64]*stored{}
	for size := int64(0); len(page) < len(rows) && size < bytesAtOnce; {
		row := rows[len(page)]
		bySeq[row.Seq] = &stored{store.Stored{ID: row.ID, Summary: row.Summary}, row.Seq, row.Version}
		page, seqs, size = append(page, bySeq[row.Seq]), append(seqs, row.Seq), size+row.Size
	}
	return page, eachBody(ctx, v.tx, seqs, func(seq int64, content []byte, problem error) error {
		bySeq[seq].Content, bySeq[seq].Problem = content, problem
		return nil
	})
}

// eachPage passes on all checkpoints, a few at a time. It holds no transaction while use runs, so it may take days.
func (s *Store) eachPage(ctx context.Context, use func([]*stored) error) error {
	for after := int64(0); ; {
		var page []*stored
		err := s.read(ctx, func(v *view) (err error) {
			page, err = v.storedAfter(ctx, within(nil), after)
			return err
		})
		if err != nil || len(page) == 0 {
			return err
		}
		if err := use(page); err != nil {
			return err
		}
		after = page[len(page)-1].seq
	}
}

// Export implements store.Store.
func (s *Store) Export(ctx context.Context, receive func(store.Stored) error) error {
	return s.eachPage(ctx, func(page []*stored) (err error) {
		for i := 0; i < len(page) && err == nil; i++ {
			err = receive(page[i].Stored)
		}
		return err
	})
}

// IndexKeys implements store.Store.
func (s *Store) IndexKeys(ctx context.Context) (keys map[string]jsontext.Value, err error) {
	err = s.read(ctx, func(v *view) error {
		found, err := structs[struct{ Name, Value []byte }](ctx, v.tx, `SELECT name, value FROM egg_index_keys`)
		keys = map[string]jsontext.Value{}
		for _, key := range found {
			keys[string(key.Name)] = key.Value
		}
		return err
	})
	return keys, err
}

// KeepIndexKeys implements store.Store.
func (s *Store) KeepIndexKeys(ctx context.Context, keys map[string]jsontext.Value) error {
	var names, values [][]byte
	for name, value := range keys {
		names, values = append(names, []byte(name)), append(values, value)
	}
	return s.transact(ctx, writing, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO egg_index_keys SELECT * FROM unnest($1::bytea[], $2::bytea[]) ON CONFLICT DO NOTHING`, names, values)
		return err
	})
}

// Analyze has PostgreSQL look at its tables again after many writes, which it would do by itself some minutes later.
func (s *Store) Analyze(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, unhurried+`VACUUM (ANALYZE) egg_checkpoints, egg_contents, egg_keys, egg_counts, egg_sums`)
	return explain(ctx, err)
}
