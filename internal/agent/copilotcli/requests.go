package copilotcli

import (
	"database/sql"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent/sqlite"
)

const selectRequests = `
select id, model, coalesce(input_tokens, 0), coalesce(output_tokens, 0), coalesce(cache_read_tokens, 0), coalesce(cache_write_tokens, 0),
  coalesce(total_nano_aiu, 0), coalesce(agent_id, parent_tool_call_id, '') != '', coalesce(unixepoch(created_at, 'subsec'), 0) * 1000
from assistant_usage_events where session_id = ? order by unixepoch(created_at, 'subsec'), id`

// requestsOf lists a session's requests in session-store.db, which lies beside the folder of all sessions.
// It returns none if they cannot be read. The events then give what they can, and say what is missing.
func requestsOf(events, session string) (requests []use) {
	home := filepath.Dir(filepath.Dir(events))
	if filepath.Base(events) == eventsFile {
		home = filepath.Dir(home)
	}
	var (
		request      use
		row          int64
		milliseconds float64
	)
	n := &request.tokens
	columns := []any{
		&row, &request.model, &n.Input, &n.Output, &n.CacheRead, &n.CacheWrite,
		&request.cost, &request.isSubagents, &milliseconds,
	}
	err := sqlite.View(filepath.Join(home, "session-store.db"), func(tx *sql.Tx) error {
		return sqlite.Each(tx, selectRequests, []any{session}, columns, func() {
			request.id, request.at = fmt.Sprint("request ", row), checkpoint.At(time.UnixMilli(int64(math.Round(milliseconds))))
			requests = append(requests, request)
		})
	})
	if err != nil {
		return nil
	}
	return requests
}
