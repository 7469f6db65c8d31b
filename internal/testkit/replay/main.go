// Command replay shows what recall would have said in the sessions of a store, each knowing only what was recorded before.
// It prints each hint under the failure that it answers, with what that session went on to do, so that a reader can judge it.
//
//	go run ./internal/testkit/replay STORE.git
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/capture/hooks/recall"
	"egg-checkpoint/internal/query/local"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/store/source"
	"egg-checkpoint/output"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: replay STORE.git")
	}
	err := run(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
}

type replay struct {
	view            *cache.View
	failures, hints int
}

func run(ctx context.Context, store string) error {
	from := source.Git{Name: store, Local: true, Objects: gitobjects.Local{Git: gitinfo.Git{}, Dir: store}}
	view, err := cache.New(from, "").Refresh(ctx)
	if err != nil {
		return err
	}
	rows, err := view.All()
	if err != nil {
		return err
	}
	_, err = view.Load(ctx, rows)
	if err != nil {
		return err
	}
	r, sessions := &replay{view: view}, newestOfEachSession(rows)
	for _, row := range slices.Backward(sessions) {
		err = view.Checkpoints(ctx, []cache.Row{row}, func(stored cache.Stored) error {
			if stored.Problem != nil {
				return stored.Problem
			}
			return r.session(ctx, stored.Checkpoint)
		})
		if err != nil {
			return err
		}
	}
	fmt.Printf("%d sessions, %d failed commands, %d hints\n", len(sessions), r.failures, r.hints)
	return nil
}

func newestOfEachSession(rows []cache.Row) []cache.Row {
	seen := map[string]bool{}
	return slices.DeleteFunc(rows, func(row cache.Row) bool {
		repeated := seen[row.SessionID]
		seen[row.SessionID] = true
		return repeated
	})
}

func (r *replay) session(ctx context.Context, c *checkpoint.Checkpoint) error {
	told := map[string]bool{}
	isNew := func(key string) bool {
		known := told[key]
		told[key] = true
		return !known
	}
	entries, calls := conversation.Of(c), c.ToolCalls
	for i, entry := range entries {
		if entry.Role != conversation.Tool || len(calls) == 0 {
			continue
		}
		call := calls[0]
		calls = calls[1:]
		if !entry.Failed || !call.IsCommand() || entry.At == 0 {
			continue
		}
		r.failures++
		past := local.Past{
			View: r.view, Repo: string(c.Repo), InCheckout: func(string) bool { return true }, Session: c.SessionID, Until: entry.At,
		}
		event := recall.Event{Session: c.SessionID, Command: entry.Subject, Output: entry.Text, Failed: call.Failed()}
		hint, err := recall.Recaller{Past: past, IsNew: isNew}.Answer(ctx, event)
		if err != nil {
			return err
		}
		if hint != "" {
			r.hints++
			fmt.Printf("== %d: %s #%d\n$ %s\n%s\n", r.hints, c.ID, entry.Number, oneLine(entry.Subject), output.SafeLines(entry.Excerpt+"\n"+hint))
			printSequel(entries[i+1:])
		}
	}
	return nil
}

func printSequel(entries []conversation.Entry) {
	const shown = 6
	for _, entry := range entries[:min(len(entries), shown)] {
		if entry.Role == conversation.Tool {
			fmt.Printf("then %s %s %s\n", entry.Tool, oneLine(entry.Subject), entry.Outcome)
		} else {
			fmt.Printf("then %s %s\n", entry.Role, oneLine(entry.Text))
		}
	}
}

func oneLine(text string) string { return output.Safe(digest.Clip(text, 200)) }
