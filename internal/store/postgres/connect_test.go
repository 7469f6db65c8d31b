//go:build unix

package postgres

import (
	"context"
	"crypto/tls"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/testkit"
)

func preparedStatements(t *testing.T, s *Store) (count int) {
	t.Helper()
	err := s.pool.QueryRow(t.Context(), `SELECT count(*) FROM pg_prepared_statements`, pgx.QueryExecModeExec).Scan(&count)
	if err != nil {
		t.Fatal(err)
	}
	return count
}

func sharedSession(t *testing.T, url string) {
	direct := open(t, url+"&pool_max_conns=1")
	testkit.Must(store.Add(t.Context(), direct, saying(1, "s1", "acme/shop")))
	if preparedStatements(t, direct) == 0 {
		t.Error("a direct connection prepares nothing")
	}

	// Each session comes as a pooler lends it, with what an earlier client prepared.
	pooled := open(t, url+"&pool_max_conns=1")
	config := pooled.pool.Config()
	check := config.AfterConnect
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		testkit.Must(conn.PgConn().Prepare(ctx, "left_behind", "SELECT 1", nil))
		return check(ctx, conn)
	}
	pooled.pool.Close()
	pooled.pool = testkit.Must(pgxpool.NewWithConfig(t.Context(), config))
	testkit.Must(store.Add(t.Context(), pooled, saying(2, "s2", "acme/shop")))
	expectSound(t, pooled, 2)
	if count := preparedStatements(t, pooled); count != 1 {
		t.Errorf("the shared session has %d named statements", count)
	}
}

func libpqOptions(t *testing.T, url string) {
	const options = "&keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000&gssencmode=prefer" +
		"&sslcompression=0&client_encoding=auto&load_balance_hosts=disable&fallback_application_name=ci&ssl_min_protocol_version=TLSv1.3" +
		"&hostaddr=127.0.0.1"
	s := open(t, strings.NewReplacer("127.0.0.1", "localhost", "sslmode=disable", "sslmode=prefer").Replace(url)+options)
	expectSound(t, s, 0)
	config := s.pool.Config().ConnConfig
	if config.RuntimeParams["application_name"] != "ci" || config.TLSConfig.MinVersion != tls.VersionTLS13 {
		t.Errorf("the settings are %v, and TLS starts at %x", config.RuntimeParams, config.TLSConfig.MinVersion)
	}
}

func TestAnOptionThatCannotBeHonouredIsRefusedByName(t *testing.T) {
	for _, option := range []string{"gssencmode=require", "sslcrl=revoked.pem", "keepalives_idle=soon", "hostaddr=127.0.0.1,127.0.0.2"} {
		name, _, _ := strings.Cut(option, "=")
		if _, err := Open(Config{URL: "postgres://localhost/egg?" + option}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gives %v", option, err)
		}
	}
}
