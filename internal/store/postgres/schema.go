package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"

	"egg-checkpoint/internal/base/fault"
)

// migrations has one file for each version of the schema, in the order of their names. A released one never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

func migrationFiles() []string {
	files, _ := fs.Glob(migrations, "migrations/*.sql")
	return files
}

var errOlderSchema = errors.New("the database's tables are missing or out of date")

// The first halves of our advisory locks' keys.
const (
	schemaLock = 0x65676700 + iota
	sessionLock
)

const versionQuery = `SELECT coalesce(max(version), 0) FROM egg_migrations`

// checkSchema runs in every transaction, so that a server that has run for long notices a newer release's migration.
func checkSchema(ctx context.Context, tx pgx.Tx) error {
	var version int
	err := tx.QueryRow(ctx, versionQuery).Scan(&version)
	known := len(migrationFiles())
	switch {
	case hasCode(err, noSuchTable) || err == nil && version < known:
		return errOlderSchema
	case version > known:
		return fault.WithNext(fmt.Errorf("its schema is version %d, and this version of egg-checkpoint knows up to %d", version, known),
			"Upgrade egg-checkpoint.")
	}
	return err
}

// migrate brings the schema up to date, all at once or not at all. Of many that start together, one does the work and the rest wait.
// It then indexes a small store anew, which takes some seconds. A larger one is left to `fsck --repair`.
func (s *Store) migrate(ctx context.Context) error {
	const smallStore = 200 << 20
	var size int64
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, unhurried+fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d, 0);
			CREATE TABLE IF NOT EXISTS egg_migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`, schemaLock))
		if err != nil {
			return err
		}
		var version int
		err = tx.QueryRow(ctx, versionQuery).Scan(&version)
		if err != nil || version >= len(migrationFiles()) {
			return err
		}
		for i, file := range migrationFiles()[version:] {
			if err := apply(ctx, tx, file, version+i+1); err != nil {
				return err
			}
		}
		return tx.QueryRow(ctx, unhurried+`SELECT coalesce(sum(size), 0) FROM egg_checkpoints`).Scan(&size)
	})
	if err == nil && 0 < size && size <= smallStore {
		_, err = s.Check(ctx, true, func(int, int) {})
	}
	return err
}

func apply(ctx context.Context, tx pgx.Tx, file string, version int) error {
	statements, err := migrations.ReadFile(file)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, fmt.Sprintf("%s%s\nINSERT INTO egg_migrations (version) VALUES (%d)", unhurried, statements, version))
	return err
}
