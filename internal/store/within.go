package store

import (
	"cmp"
	"context"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store/layout"
)

// Within returns a view of only the checkpoints in a scope, each under the id that it was sent with.
// No record, count or warning of another repository can be had from it, whatever is asked.
func Within(view View, scope Scope) View {
	if !scope.Limited() {
		return view
	}
	return &within{whole: view, scope: scope}
}

type within struct {
	whole View
	scope Scope
	// sentIDs has the id that each alias stands for. It is nil until it is needed.
	sentIDs map[string]string
}

func (w *within) About(ctx context.Context, _ Scope) (About, error) {
	about, err := w.whole.About(ctx, w.scope)
	// That there is no store yet would tell when another repository first wrote.
	about.NoStore = false
	if err != nil || len(about.Rejected) == 0 {
		return about, err
	}
	hidden, err := w.hiddenFiles(ctx, about.Unlisted)
	about.Unlisted = slices.DeleteFunc(about.Unlisted, func(r *Record) bool { return hidden[r.ID] })
	// Damage that names no repository counts as a checkpoint that names none.
	about.Rejected = slices.DeleteFunc(slices.Clone(about.Rejected), func(rejected checkpoint.Rejected) bool {
		isHidden, hasFile := hidden[rejected.Name]
		return isHidden || !hasFile && !w.scope.Sees("")
	})
	return about, err
}

// hiddenFiles tells, for each file that the index lacks, whether it is another repository's. Offline, one that is not at hand is.
func (w *within) hiddenFiles(ctx context.Context, unlisted []*Record) (map[string]bool, error) {
	hidden := map[string]bool{}
	return hidden, EachContent(ctx, unlisted, func(r *Record) error {
		content, _ := r.Content()
		hidden[r.ID] = !w.scope.Sees(layout.RepoIn(content)) || r.IsNotCached()
		return nil
	})
}

func (w *within) Sums(ctx context.Context, scope Scope, into *cost.Regrouper) (bool, error) {
	if !scope.Limited() {
		scope = w.scope
	}
	if slices.ContainsFunc(scope, func(repo string) bool { return !w.scope.Sees(checkpoint.Label(repo)) }) {
		return false, nil
	}
	return w.whole.Sums(ctx, scope, into)
}

func (w *within) Candidates(ctx context.Context, query Query) (Cursor, error) {
	query.Scope = w.scope
	cursor, err := w.whole.Candidates(ctx, query)
	if err != nil {
		return nil, err
	}
	if query.Reference != nil || len(query.IDs) > 0 {
		// The store knows these by other ids than are asked for.
		aliased, err := w.aliased(ctx)
		if err != nil {
			return nil, err
		}
		cursor = changePages(cursor, func(_ context.Context, page []*Record) ([]*Record, error) {
			return slices.DeleteFunc(page, func(r *Record) bool { return isAlias(r.ID) }), nil
		})
		cursor = merge(cursor, aliased, false)
	}
	return changePages(cursor, func(ctx context.Context, page []*Record) ([]*Record, error) {
		page = slices.DeleteFunc(page, func(r *Record) bool { return !w.scope.Sees(r.Repo) })
		if err := w.restoreIDs(ctx, page); err != nil {
			return nil, err
		}
		return page, Load(ctx, page, query.Want)
	}), nil
}

func (w *within) aliased(ctx context.Context) ([]*Record, error) {
	return All(ctx, w.whole, Query{Scope: w.scope, Reference: &checkpoint.Reference{Digits: aliasDigits, IDOnly: true}})
}

func (w *within) restoreIDs(ctx context.Context, page []*Record) error {
	for _, r := range page {
		if !isAlias(r.ID) {
			continue
		}
		if err := w.readSentIDs(ctx); err != nil {
			return err
		}
		if sent := w.sentIDs[r.ID]; sent != "" {
			r.From = rewrittenFrom(r, func(content []byte) ([]byte, error) {
				return layout.Overwrite(content, idKeys{ID: sent}, deliveredAsKey)
			})
			r.ID = sent
		}
	}
	return nil
}

// readSentIDs leaves an alias as it is where the scope has the first id already.
func (w *within) readSentIDs(ctx context.Context) error {
	if w.sentIDs != nil {
		return nil
	}
	w.sentIDs = map[string]string{}
	aliased, err := w.aliased(ctx)
	if err == nil {
		err = Load(ctx, aliased, Want{Parts: index.WithFacts})
	}
	if err != nil {
		return err
	}
	aliased = slices.DeleteFunc(aliased, func(r *Record) bool { return r.Problem != nil || !checkpoint.ValidID(r.Facts.DeliveredAs) })
	slices.SortFunc(aliased, func(a, b *Record) int { return cmp.Compare(a.Written, b.Written) })
	sent := make([]string, len(aliased))
	for i, r := range aliased {
		sent[i] = r.Facts.DeliveredAs
	}
	if len(sent) == 0 {
		return nil
	}
	inUse, err := All(ctx, w.whole, Query{Scope: w.scope, IDs: sent})
	taken := setOf(idsOf(inUse))
	for i, r := range aliased {
		if !taken[sent[i]] {
			w.sentIDs[r.ID], taken[sent[i]] = sent[i], true
		}
	}
	return err
}
