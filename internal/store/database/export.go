package database

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/internal/store/transfer"
)

// Size counts the checkpoints.
func (s *Store) Size(ctx context.Context) (count int, err error) {
	err = s.Read(ctx, nil, func(snapshot *Snapshot) error {
		count, err = snapshot.Size(ctx)
		return err
	})
	return count, err
}

// Listed returns those of some ids that the store has.
func (s *Store) Listed(ctx context.Context, among []checkpoint.Summary) (listed map[string]bool, err error) {
	ids := make([]string, len(among))
	for i := range among {
		ids[i] = among[i].ID
	}
	err = s.Read(ctx, nil, func(snapshot *Snapshot) error {
		found, err := column[string](ctx, snapshot.tx, `SELECT id FROM egg_checkpoints WHERE id = ANY($1)`, ids)
		listed = map[string]bool{}
		for _, id := range found {
			listed[id] = true
		}
		return err
	})
	return listed, err
}

// Export implements transfer.Origin.
func (s *Store) Export(ctx context.Context, receive func(transfer.Stored) error) error {
	for _, condition := range []string{"NOT forgotten", "forgotten"} {
		err := s.eachPage(ctx, condition, func(page []stored) (err error) {
			for i := 0; i < len(page) && err == nil; i++ {
				err = receive(transfer.Stored{Item: page[i].item(), Summary: page[i].Summary})
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Fetch implements transfer.Target.
func (s *Store) Fetch(ctx context.Context, ids []string, receive func(source.Item) error) error {
	return s.Read(ctx, nil, func(snapshot *Snapshot) error {
		type named struct {
			Seq int64
			ID  string
		}
		found, err := records[named](ctx, snapshot.tx, `SELECT seq, id FROM egg_checkpoints WHERE id = ANY($1)`, ids)
		if err != nil {
			return err
		}
		seqs, idOf := make([]int64, len(found)), map[int64]string{}
		for i, row := range found {
			seqs[i], idOf[row.Seq] = row.Seq, row.ID
		}
		return eachBody(ctx, snapshot.tx, seqs, func(seq int64, content []byte, problem error) error {
			return receive(source.Item{Ref: source.Ref{ID: idOf[seq]}, Data: content, Err: problem})
		})
	})
}

// IndexKeys implements transfer.Origin.
func (s *Store) IndexKeys(ctx context.Context) (keys map[string]jsontext.Value, err error) {
	err = s.Read(ctx, nil, func(snapshot *Snapshot) error {
		found, err := records[struct{ Name, Value []byte }](ctx, snapshot.tx, `SELECT name, value FROM egg_index_keys`)
		keys = map[string]jsontext.Value{}
		for _, key := range found {
			keys[string(key.Name)] = key.Value
		}
		return err
	})
	return keys, err
}

// KeepIndexKeys implements transfer.Target.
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
