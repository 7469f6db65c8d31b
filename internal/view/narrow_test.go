package view

import (
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/output"
)

func TestATitleHasRoomAtEightyColumns(t *testing.T) {
	var rows []summary.Row
	for i, program := range []checkpoint.Label{"claude-code", "codex"} {
		row := summary.Row{Cost: new(cost.Dollars(12.5))}
		row.Header = checkpoint.Header{
			ID: "ckpt-0123456789abcdef", SessionID: string(program), AgentType: checkpoint.UnknownAgent, PR: 412, Program: program,
			Title: "Round the tax once for each order, and not for each line", Person: "Sample Annabelle <ana@example.com>",
			Branch: "sample/round-the-tax", Status: checkpoint.Label(checkpoint.Statuses()[i]), CreatedAt: checkpoint.At(time.Unix(1e9, 0)),
		}
		rows = append(rows, row)
	}
	for name, c := range map[string]struct {
		text func(*output.Page)
		want []string
	}{
		"list":     {List(rows, time.UTC).Text, []string{"Round the tax once for each ord", "(expired) Round", "#412", "$12.50"}},
		"timeline": {Timeline(summary.Runs(rows), time.UTC).Text, []string{"Round the tax once for each ord", "$12.50"}},
	} {
		shown := printed(t, 80, c.text)
		for _, want := range c.want {
			if !strings.Contains(shown, want) {
				t.Errorf("%s lacks %q:\n%s", name, want, shown)
			}
		}
	}
}
