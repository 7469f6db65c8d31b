package tenant

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store/source"
)

// A store has room for each id once. When another tenant holds an id, the checkpoint is stored under an alias,
// and its own tenant goes on seeing it under the id that it sent.

// aliasPrefix starts every alias, so that a reader need open only those files to learn their first ids.
const aliasPrefix = "ckpt-a11a5000"

func isAlias(id string) bool { return strings.HasPrefix(id, aliasPrefix) }

// alias returns one of the ids that can stand for a repository's checkpoint. There are many, since any may be taken too.
func alias(sent *checkpoint.Header, attempt int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", strings.ToLower(string(sent.Repo)), sent.ID, attempt))
	return fmt.Sprintf("%s%x", aliasPrefix, sum[:4])
}

// Aliased returns a checkpoint's JSON as it is stored under an alias.
func Aliased(content []byte, sentID, storedID string) ([]byte, error) {
	return withKeys(content, map[string]string{idKey: storedID, deliveredAsKey: sentID})
}

// Restored is the inverse of Aliased.
func Restored(content []byte, sentID string) ([]byte, error) {
	return withKeys(content, map[string]string{idKey: sentID, deliveredAsKey: ""})
}

// SentID returns the id that a stored checkpoint was sent with, or "" if it is not under an alias.
func SentID(storedID string, content []byte) string {
	var m marks
	if !isAlias(storedID) || checkpoint.Decode(content, &m) != nil || !checkpoint.ValidID(m.DeliveredAs) {
		return ""
	}
	return m.DeliveredAs
}

// Register knows which repository holds each id at one state of a store.
type Register struct {
	from source.Source
	raw  source.Raw
	// listed is nil until an id is met that the index may have. Most deliveries have none.
	listed map[string]checkpoint.Label
	placed map[string]checkpoint.Label
}

// NewRegister returns the register of a store's state.
func NewRegister(from source.Source, raw source.Raw) *Register {
	return &Register{from: from, raw: raw, placed: map[string]checkpoint.Label{}}
}

// Place returns the id under which a checkpoint sent within a scope is stored, or is to be.
func (r *Register) Place(ctx context.Context, scope Scope, sent *checkpoint.Header) (string, error) {
	id, err := scope.Place(ctx, sent, r.holder)
	if err == nil {
		r.placed[id] = sent.Repo
	}
	return id, err
}

// Holder tells which repository's checkpoint has an id in a store.
type Holder func(ctx context.Context, id string) (repo checkpoint.Label, taken bool, err error)

// LikelyIDs returns the ids that Place nearly always looks up, so that a store can fetch them together.
func (s Scope) LikelyIDs(sent *checkpoint.Header) []string {
	if !s.Limited() {
		return []string{sent.ID}
	}
	return []string{sent.ID, alias(sent, 0)}
}

// Place is Register.Place for any kind of store.
func (s Scope) Place(ctx context.Context, sent *checkpoint.Header, holderOf Holder) (string, error) {
	if !s.Limited() {
		return sent.ID, nil
	}
	holder, taken, err := holderOf(ctx, sent.ID)
	// An id that looks like an alias is never stored as it is, or sending one would tell whether it is in use.
	usable := !isAlias(sent.ID) && (!taken || s.Sees(holder))
	if err != nil || usable && taken {
		return sent.ID, err
	}
	// Even a free id may have an alias already, from a time when it was taken.
	for attempt := 0; ; attempt++ {
		id := alias(sent, attempt)
		holder, taken, err := holderOf(ctx, id)
		switch {
		case err != nil:
			return "", err
		case !taken && usable:
			return sent.ID, nil
		case !taken || s.Sees(holder):
			return id, nil
		}
	}
}

// holder returns the repository whose checkpoint has an id. A file that the index lacks takes its id too.
func (r *Register) holder(ctx context.Context, id string) (repo checkpoint.Label, taken bool, err error) {
	repo, taken = r.placed[id]
	if taken {
		return repo, true, nil
	}
	inIndex := bytes.Contains(r.raw.Index, []byte(`"`+id+`"`))
	if inIndex {
		repo, taken = r.listedRepos()[id]
		if taken {
			return repo, true, nil
		}
	}
	at := slices.IndexFunc(r.raw.Files, func(file source.Ref) bool { return file.ID == id })
	if at < 0 {
		return "", false, nil
	}
	found, err := readMarks(ctx, r.from, r.raw.Files[at:at+1], false)
	return found[id].Repo, true, err
}

// listedRepos returns the repository of each id in the index. It is empty for an unreadable index, to which nothing is added.
func (r *Register) listedRepos() map[string]checkpoint.Label {
	if r.listed == nil {
		index, _ := checkpoint.ParseIndex(r.raw.Index)
		r.listed = make(map[string]checkpoint.Label, len(index.Summaries))
		for _, summary := range index.Summaries {
			r.listed[summary.ID] = summary.Repo
		}
	}
	return r.listed
}
