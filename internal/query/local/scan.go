package local

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/internal/analysis/conversation"
	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/cache"
	"egg-checkpoint/internal/query"
)

// scan reads candidates in waves until it has enough matches. Each wave is one download,
// sized by the share that has matched so far.
func (a Answerer) scan(
	ctx context.Context, numbers []int, request *query.ListRequest, enough int, skipped *skips,
) (matches []match, err error) {
	for read, size := 0, enough; read < len(numbers) && len(matches) < enough; {
		rows, err := a.View.Rows(numbers[read:min(read+size, len(numbers))])
		if err != nil {
			return nil, err
		}
		found, err := a.scanWave(ctx, rows, request, enough-len(matches), skipped)
		if err != nil {
			return nil, err
		}
		matches, read, size = append(matches, found...), read+len(rows), len(numbers)
		if len(matches) > 0 {
			size = (enough-len(matches))*read/len(matches)*5/4 + 4
		}
	}
	return matches, nil
}

func (a Answerer) scanWave(
	ctx context.Context, rows []cache.Row, request *query.ListRequest, enough int, skipped *skips,
) (matches []match, err error) {
	details, err := a.View.Load(ctx, rows)
	if err != nil {
		return nil, err
	}
	mayMatch, err := details.MayHave(phrase.NewNeedle(request.Text).Bits())
	if err != nil {
		return nil, err
	}
	workers := make([]matcher, runtime.GOMAXPROCS(0))
	for w := range workers {
		workers[w] = matcher{request, details.Fork(), phrase.NewNeedle(request.Text)}
	}
	// Small steps let a common word stop early, and keep every core busy for a rare one.
	const stepPerWorker = 32
	for next := 0; next < len(rows) && len(matches) < enough; {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		var step []int
		for ; next < len(rows) && len(step) < stepPerWorker*len(workers); next++ {
			if skipped.readable(rows[next].ID, details.Problem(next)) && mayMatch[next] {
				step = append(step, next)
			}
		}
		found := make([][]match, len(workers))
		var working errgroup.Group
		for w, worker := range workers {
			share := step[len(step)*w/len(workers) : len(step)*(w+1)/len(workers)]
			working.Go(func() (err error) {
				found[w], err = worker.matches(rows, share)
				return err
			})
		}
		if err := working.Wait(); err != nil {
			return nil, err
		}
		matches = append(matches, slices.Concat(found...)...)
	}
	return matches, nil
}

type matcher struct {
	request *query.ListRequest
	details *cache.Details
	needle  *phrase.Needle
}

func (m matcher) matches(rows []cache.Row, share []int) (matches []match, err error) {
	for _, i := range share {
		fits, err := fitsDetails(&m.request.Filter, &rows[i], m.details, i)
		var snippets []string
		if fits && m.request.Text != "" {
			snippets, err = m.snippets(i)
			fits = len(snippets) > 0
		}
		if err != nil {
			return nil, err
		}
		if fits {
			matches = append(matches, match{rows[i], snippets})
		}
	}
	return matches, nil
}

func (m matcher) snippets(i int) (snippets []string, err error) {
	texts, err := m.texts(i)
	for _, text := range texts {
		if snippet, found := m.needle.Snippet(text.Role, text.Text); found && !slices.Contains(snippets, snippet) {
			snippets = append(snippets, snippet)
		}
	}
	return snippets, err
}

// texts returns a row's messages, and then its tool calls' names, parameters and results if those are asked for.
func (m matcher) texts(i int) ([]cache.Text, error) {
	texts, err := m.details.Texts(i)
	if err != nil || !m.request.InCalls {
		return texts, err
	}
	others, err := m.details.OtherPassages(i)
	for _, passage := range others {
		if passage.InCall() {
			texts = append(texts, cache.Text{Role: conversation.Tool, Text: passage.Text})
		}
	}
	return texts, err
}
