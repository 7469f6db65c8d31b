// Package postgres keeps a store in PostgreSQL. It has all the SQL: the schema, the writes, and the lookups by index.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"egg-checkpoint/internal/base/fault"
)

const (
	connectTimeout   = 10 * time.Second
	statementTimeout = time.Minute
	// connections is the most that one process opens, unless the URL has pool_max_conns.
	connections = 10
)

// Config says how to reach a database.
type Config struct {
	// URL may hold a password. Name is for people, and does not.
	URL, Name string
	// Timeout, if set, replaces the time allowed to connecting and to each statement.
	Timeout time.Duration
	// Trace, if set, is called after each statement.
	Trace func(call string, took time.Duration, err error)
}

// Store is a store in a database. It is safe for concurrent use, and keeps nothing but connections.
type Store struct {
	name string
	pool *pgxpool.Pool
}

// Open returns a store that has not connected yet. Close it afterwards.
func Open(config Config) (*Store, error) {
	parsed, err := pgxpool.ParseConfig(config.URL)
	if err != nil {
		// The library's message quotes the URL.
		return nil, fault.WithNext(fmt.Errorf("cannot use the options of %s%s", config.Name, causeOfBadURL(err)),
			"Check them, and any variables that start with PG, against PostgreSQL's rules for connection URIs.")
	}
	connection := parsed.ConnConfig
	connection.ConnectTimeout = cmp.Or(config.Timeout, connection.ConnectTimeout, connectTimeout)
	err = applyClientOptions(&connection.Config)
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot use the options of %s: %w", config.Name, err), "Correct the URL.")
	}
	sharing := &pooler{}
	parsed.BeforeConnect, parsed.AfterConnect = sharing.beforeConnect, sharing.afterConnect
	connection.Tracer = watch{cmp.Or(config.Timeout, statementTimeout), config.Trace}
	parsed.PingTimeout = connection.ConnectTimeout
	if !strings.Contains(config.URL, "pool_max_conns=") {
		parsed.MaxConns = connections
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), parsed)
	return &Store{config.Name, pool}, err
}

func causeOfBadURL(err error) string {
	cause := errors.Unwrap(err)
	if cause == nil || strings.Contains(cause.Error(), "://") {
		return ""
	}
	return ": " + cause.Error()
}

// Close ends the connections.
func (s *Store) Close() { s.pool.Close() }

// Name returns the store's name, as people are shown it.
func (s *Store) Name() string { return s.name }

// Every statement is written for an index, whatever the planner believes of a table that has grown since it last looked.
const byIndex = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off;"

const (
	reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan; " + byIndex
	// A write is acknowledged once it returns, so it must wait for the disk. It must not hold its locks for a client that is gone.
	writing = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '1min'; ` + byIndex +
		` SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';`
)

// transact runs work in one transaction, on a schema that is up to date. work may run more than once.
func (s *Store) transact(ctx context.Context, begin string, work func(pgx.Tx) error) error {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
			err := checkSchema(ctx, tx)
			if err != nil {
				return err
			}
			return work(tx)
		})
		switch {
		case err == nil || attempt == attempts || ctx.Err() != nil:
			return explain(ctx, err)
		case errors.Is(err, errPooled):
			// Connections that were taken for direct ones go too.
			s.pool.Reset()
		case errors.Is(err, errOlderSchema):
			err = s.migrate(ctx)
			if err != nil {
				return explain(ctx, err)
			}
		case hasCode(err, uniqueViolation, deadlock):
			time.Sleep(rand.N(20 * time.Millisecond))
		case hasCode(err, serverStopped) && !isConnecting(err):
			// The server has restarted, which ended the pool's other connections too.
			s.pool.Reset()
		default:
			return explain(ctx, err)
		}
	}
}

// PostgreSQL's codes for errors.
const (
	uniqueViolation = "23505"
	deadlock        = "40P01"
	serverStopped   = "57P01"
	noSuchTable     = "42P01"
	noSuchDatabase  = "3D000"
	notPermitted    = "42501"
	readOnly        = "25006"
	wrongPassword   = "28P01"
	unknownUser     = "28000"
)

func hasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, refusal.Code)
}

func isConnecting(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return connecting
}

// explain gives the library's errors one line and a next step.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		err = fmt.Errorf("the database says: %w", refusal)
	}
	switch {
	case hasCode(err, wrongPassword, unknownUser):
		return fault.WithNext(err, "Check the user, and give the password in PGPASSWORD, in ~/.pgpass or in the URL.")
	case hasCode(err, noSuchDatabase):
		return fault.WithNext(err, "Make it with `createdb`, or correct its name.")
	case hasCode(err, notPermitted, readOnly):
		return fault.WithNext(err, "Connect to the primary server, as the database's owner.")
	case errors.Is(err, context.DeadlineExceeded):
		return fault.WithNext(errors.New("the database gave no answer in time"), "Check the connection, or allow more time with --timeout.")
	case isConnecting(err):
		// There is a line for each try, with TLS and without.
		causes := strings.Split(errors.Unwrap(err).Error(), "\n")
		return fault.WithNext(fmt.Errorf("the database cannot be reached: %s", strings.TrimSpace(causes[len(causes)-1])),
			"Check that it is running, and its address.")
	}
	return err
}

// watch gives each statement its deadline, and reports it to --verbose.
type watch struct {
	timeout time.Duration
	trace   func(call string, took time.Duration, err error)
}

type endKey struct{}

func (w watch) start(ctx context.Context, statement string) context.Context {
	started := time.Now()
	timeout := w.timeout
	if strings.HasPrefix(statement, unhurried) {
		timeout = 24 * time.Hour
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	return context.WithValue(ctx, endKey{}, func(err error) {
		cancel()
		if w.trace != nil {
			w.trace(fmt.Sprintf("sql %.200s", strings.Join(strings.Fields(statement), " ")), time.Since(started), err)
		}
	})
}

// unhurried starts a statement whose time grows with the store.
const unhurried = "/* unhurried */ "

func end(ctx context.Context, err error) {
	if finish, ok := ctx.Value(endKey{}).(func(error)); ok {
		finish(err)
	}
}

func (w watch) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	return w.start(ctx, data.SQL)
}

func (watch) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryEndData) {
	end(ctx, data.Err)
}

func (w watch) TraceCopyFromStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceCopyFromStartData) context.Context {
	return w.start(ctx, "COPY "+data.TableName[0])
}

func (watch) TraceCopyFromEnd(ctx context.Context, _ *pgx.Conn, data pgx.TraceCopyFromEndData) {
	end(ctx, data.Err)
}

// column runs a query of one column.
func column[T any](ctx context.Context, tx pgx.Tx, sql string, args ...any) ([]T, error) {
	rows, _ := tx.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// structs runs a query whose columns are the fields of T, in order.
func structs[T any](ctx context.Context, tx pgx.Tx, sql string, args ...any) ([]T, error) {
	rows, _ := tx.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}
