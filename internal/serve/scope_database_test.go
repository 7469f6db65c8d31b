//go:build unix

package serve

import (
	"testing"

	"egg-checkpoint/internal/testkit/pgtest"
)

func TestNoReplyFromADatabaseDependsOnAnotherTenant(t *testing.T) {
	server := pgtest.For(t)
	checkTenantsApart(t, 1, func() string { return server.Database(t) })
}
