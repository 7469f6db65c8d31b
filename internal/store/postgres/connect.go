package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pooler finds out whether connections share their sessions, as behind PgBouncer. Named prepared statements are then
// missing or there already, so they are used only on a direct connection, where they are faster.
type pooler struct{ isFound atomic.Bool }

var errPooled = errors.New("the connection goes through a pooler")

func (p *pooler) beforeConnect(_ context.Context, config *pgx.ConnConfig) error {
	if p.isFound.Load() && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return nil
}

// afterConnect refuses a connection that would name its statements in a shared session. The next one will not.
// A session of one's own has the process id that it announced, and starts with nothing prepared.
func (p *pooler) afterConnect(ctx context.Context, conn *pgx.Conn) error {
	if conn.Config().DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return nil
	}
	var isShared bool
	err := conn.QueryRow(ctx, `SELECT pg_backend_pid() <> $1::bigint OR EXISTS (SELECT FROM pg_prepared_statements)`,
		pgx.QueryExecModeExec, int64(conn.PgConn().PID())).Scan(&isShared)
	if isShared {
		p.isFound.Store(true)
		return errPooled
	}
	return err
}

// clientOptions are the options of a URL that the driver does not know. It would send them to the server as settings,
// which refuses those that libpq keeps for itself.
type clientOptions map[string]string

func (o clientOptions) take(name string) string {
	value := o[name]
	delete(o, name)
	return value
}

// applyClientOptions does what libpq does with its own options. One that would protect the connection is never just dropped.
func applyClientOptions(config *pgconn.Config) error {
	options := clientOptions(config.RuntimeParams)
	// These change no answer. Text is always UTF-8, and each statement has a deadline of its own.
	for name := range strings.FieldsSeq(`sslcompression sslkeylogfile gsslib gssdelegation load_balance_hosts tcp_user_timeout
		client_encoding`) {
		options.take(name)
	}
	options["application_name"] = cmp.Or(options["application_name"], options.take("fallback_application_name"), "egg-checkpoint")
	if options.take("gssencmode") == "require" || options.take("requiressl") == "1" {
		return errors.New("gssencmode=require and requiressl=1 are not supported, so ask for encryption with sslmode")
	}
	for name := range strings.FieldsSeq(`sslcrl sslcrldir requirepeer scram_client_key scram_server_key
		oauth_issuer oauth_client_id oauth_client_secret oauth_scope`) {
		if options.take(name) != "" {
			return fmt.Errorf("%s is not supported", name)
		}
	}
	return errors.Join(options.applyKeepalives(config), options.applyTLSVersions(config), options.applyHostAddresses(config))
}

func (o clientOptions) applyKeepalives(config *pgconn.Config) error {
	var numbers [4]int
	for i, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		unset := "0"
		if name == "keepalives" {
			unset = "1"
		}
		number, err := strconv.Atoi(cmp.Or(o.take(name), unset))
		if err != nil {
			return fmt.Errorf("%s is not a whole number", name)
		}
		numbers[i] = number
	}
	dialer := &net.Dialer{Timeout: config.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable: numbers[0] != 0, Idle: time.Duration(numbers[1]) * time.Second, Interval: time.Duration(numbers[2]) * time.Second,
		Count: numbers[3],
	}}
	config.DialFunc = dialer.DialContext
	return nil
}

func (o clientOptions) applyTLSVersions(config *pgconn.Config) error {
	versions := map[string]uint16{
		"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
	}
	least, knowsLeast := versions[strings.ToLower(o.take("ssl_min_protocol_version"))]
	most, knowsMost := versions[strings.ToLower(o.take("ssl_max_protocol_version"))]
	if !knowsLeast || !knowsMost {
		return errors.New("a version of TLS is written as TLSv1.2 or TLSv1.3")
	}
	for _, way := range waysOf(config) {
		if way.TLSConfig != nil {
			way.TLSConfig.MinVersion, way.TLSConfig.MaxVersion = least, most
		}
	}
	return nil
}

// applyHostAddresses has each host reached at its hostaddr. Its name still serves for its certificate and its password.
func (o clientOptions) applyHostAddresses(config *pgconn.Config) error {
	listed := o.take("hostaddr")
	if listed == "" {
		return nil
	}
	ways := slices.CompactFunc(waysOf(config), func(a, b *pgconn.FallbackConfig) bool { return a.Host == b.Host && a.Port == b.Port })
	addresses := strings.Split(listed, ",")
	if network, _ := pgconn.NetworkAddress(config.Host, config.Port); network != "tcp" || len(addresses) != len(ways) {
		return errors.New("hostaddr needs a host's name for each of its addresses")
	}
	lookUp := config.LookupFunc
	config.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		if at := slices.IndexFunc(ways, func(way *pgconn.FallbackConfig) bool { return way.Host == host }); at >= 0 {
			host = cmp.Or(addresses[at], host)
		}
		return lookUp(ctx, host)
	}
	return nil
}

// waysOf lists each host, with TLS and without, in the order in which they are tried.
func waysOf(config *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
}
