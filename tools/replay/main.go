// Command replay shows what recall would have said in the sessions of a store, each knowing only what was recorded before.
// It prints each hint under the failure that it answers, with what that session went on to do, so that a reader can judge it.
//
//	go run ./tools/replay STORE.git
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/capture/recall"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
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
	view            store.View
	failures, hints int
}

func run(ctx context.Context, dir string) error {
	from := source.Git{Name: dir, Local: true, Objects: gitobjects.Local{Git: gitinfo.Git{}, Dir: dir}}
	view, err := cache.New(from, "").Refresh(ctx)
	if err != nil {
		return err
	}
	if _, err := ask.From(view).Sync(ctx); err != nil {
		return err
	}
	records, err := store.All(ctx, view, store.Query{})
	if err != nil {
		return err
	}
	r, sessions := &replay{view: view}, newestOfEachSession(records)
	for _, record := range slices.Backward(sessions) {
		found, err := ask.From(view).Show(ctx, checkpoint.Reference{Digits: strings.TrimPrefix(record.ID, "ckpt-"), IDOnly: true})
		if err == nil {
			err = r.session(ctx, found.Checkpoint)
		}
		if err != nil {
			return err
		}
	}
	fmt.Printf("%d sessions, %d failed commands, %d hints\n", len(sessions), r.failures, r.hints)
	return nil
}

func newestOfEachSession(records []*store.Record) []*store.Record {
	seen := map[string]bool{}
	return slices.DeleteFunc(records, func(record *store.Record) bool {
		repeated := seen[record.SessionID]
		seen[record.SessionID] = true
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
	entries, calls := session.Entries(c), c.ToolCalls
	for i, entry := range entries {
		if entry.Role != session.RoleTool || len(calls) == 0 {
			continue
		}
		call := calls[0]
		calls = calls[1:]
		if !entry.Failed || !call.IsCommand() || entry.At == 0 {
			continue
		}
		r.failures++
		past := ask.Past{
			View: r.view, Repos: strings.Fields(string(c.Repo)), InCheckout: func(string) bool { return true }, Session: c.SessionID, Until: entry.At,
		}
		event := agent.Event{Session: c.SessionID, Command: entry.Subject, Output: entry.Text, Failed: call.Failed()}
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

func printSequel(entries []session.Entry) {
	const shown = 6
	for _, entry := range entries[:min(len(entries), shown)] {
		if entry.Role == session.RoleTool {
			fmt.Printf("then %s %s %s\n", entry.Tool, oneLine(entry.Subject), entry.Outcome)
		} else {
			fmt.Printf("then %s %s\n", entry.Role, oneLine(entry.Text))
		}
	}
}

func oneLine(content string) string { return output.Safe(text.Clip(content, 200)) }
