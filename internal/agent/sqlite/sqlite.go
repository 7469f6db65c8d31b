// Package sqlite reads an agent's database while the agent may be using it.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/internal/agent"

	// The driver is pure Go, so the program stays static.
	_ "modernc.org/sqlite"
)

// View gives read a database as it is at one moment, while its agent may go on writing. Nothing is changed or created.
func View(file string, read func(*sql.Tx) error) error {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return err
	}
	file, err = filepath.Abs(file)
	if err != nil {
		return err
	}
	options := "mode=ro&_pragma=busy_timeout(2000)"
	// With no log beside it, nobody has it open. SQLite would make one, unless it is told that the file stands still.
	_, err = os.Stat(file + "-wal")
	isClosed, before := err != nil, agent.StampFiles(file)
	if isClosed {
		options += "&immutable=1"
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"), RawQuery: options}
	err = transact(address.String(), read)
	switch {
	case isClosed && agent.StampFiles(file) != before:
		return &os.PathError{Op: "read", Path: file, Err: errors.New("its agent changed it meanwhile; capture again")}
	case err != nil:
		return &os.PathError{Op: "read", Path: file, Err: err}
	}
	return nil
}

func transact(address string, read func(*sql.Tx) error) error {
	db, err := sql.Open("sqlite", address)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	return read(tx)
}

// Each scans every row of a query into the same places, and calls visit after each.
func Each(tx *sql.Tx, query string, args, into []any, visit func()) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return fmt.Errorf("it is damaged, or of a layout that this version does not know: %w", err)
	}
	defer rows.Close()
	for rows.Next() {
		err := rows.Scan(into...)
		if err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
