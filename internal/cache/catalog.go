package cache

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/pack"
	"egg-checkpoint/internal/source"
)

// Row is a checkpoint in the catalog.
type Row struct {
	checkpoint.Summary
	// Written is its place in the index, which breaks ties in time.
	Written int
	ref     source.Ref
	key     uint64
}

func keyOf(ref source.Ref) uint64 { return xxhash.Sum64String(ref.ID + "@" + ref.Version) }

// catalog is a pack of rows, newest first, with the row numbers of each term that a filter can ask for.
type catalog struct {
	pack *pack.Reader
	path string

	head, store, rebuilt string
	rejected             []checkpoint.Rejected
}

const (
	aboutList    = "about"
	rowList      = "rows"
	unlistedList = "unlisted"
	termList     = "terms"
)

func inCatalog(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w %w", err, errInCatalog)
}

func openCatalog(path string) (*catalog, error) {
	reader, err := pack.Open(path)
	if err != nil {
		return nil, err
	}
	return readCatalog(reader, path)
}

func readCatalog(reader *pack.Reader, path string) (*catalog, error) {
	// A catalog is small, and a server reads the same pages for every request.
	reader.Retain()
	record, err := reader.List(aboutList).Record(0)
	if err != nil {
		return nil, inCatalog(err)
	}
	about := pack.Decode(record)
	c := &catalog{pack: reader, path: path, head: about.String(), store: about.String(), rebuilt: about.String()}
	for range about.Items() {
		c.rejected = append(c.rejected, checkpoint.Rejected{Name: about.String(), Reason: about.String()})
	}
	return c, inCatalog(about.Err())
}

func encodeCatalog(store string, listing *source.Listing) []byte {
	var writer pack.Writer
	var record pack.Encoder
	record.String(listing.Head)
	record.String(store)
	record.String(listing.Rebuilt)
	record.Count(len(listing.Rejected))
	for _, rejected := range listing.Rejected {
		record.String(rejected.Name)
		record.String(rejected.Reason)
	}
	writer.List(aboutList).Add(record)

	order := make([]int, len(listing.Entries))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(listing.Entries[b].Summary.CreatedAt, listing.Entries[a].Summary.CreatedAt), a-b)
	})
	rows, postings := writer.List(rowList), map[Term][]int{}
	for number, written := range order {
		entry := &listing.Entries[written]
		rows.Add(encodeRow(record[:0], &Row{entry.Summary, written, entry.Ref, keyOf(entry.Ref)}))
		for _, term := range termsOf(&entry.Summary.Header) {
			if term.value != "" {
				postings[term] = append(postings[term], number)
			}
		}
	}
	unlisted := writer.List(unlistedList)
	for _, ref := range listing.Unlisted {
		row := Row{ref: ref, key: keyOf(ref)}
		row.ID = ref.ID
		unlisted.Add(encodeRow(record[:0], &row))
	}
	encodePostings(writer.List(termList), postings)
	return writer.Finish()
}

func encodeRow(e pack.Encoder, row *Row) []byte {
	for _, text := range []string{
		row.ID, row.Trigger, string(row.Status), row.SessionID, string(row.CommitSHA), string(row.Branch),
		row.AgentType, string(row.Phase), string(row.Pipeline), string(row.Repo), row.ref.Version,
	} {
		e.String(text)
	}
	for _, number := range []int64{
		int64(row.Issue), int64(row.PR), int64(row.CreatedAt), row.MessageCount, row.ToolCallCount, row.TotalTokens,
		row.FileCount, int64(row.Written), row.ref.Size, int64(row.key),
	} {
		e.Int(number)
	}
	return e
}

func decodeRow(cursor *pack.Cursor, number int, row *Row) error {
	record, err := cursor.Record(number)
	if err != nil {
		return inCatalog(err)
	}
	d := pack.Decode(record)
	label := func() checkpoint.Label { return checkpoint.Label(d.String()) }
	row.ID, row.Trigger, row.Status, row.SessionID, row.CommitSHA, row.Branch = d.String(), d.String(), label(), d.String(), label(), label()
	row.AgentType, row.Phase, row.Pipeline, row.Repo, row.ref.Version = d.String(), label(), label(), label(), d.String()
	row.Issue, row.PR, row.CreatedAt = checkpoint.Number(d.Int()), checkpoint.Number(d.Int()), checkpoint.Time(d.Int())
	row.MessageCount, row.ToolCallCount, row.TotalTokens, row.FileCount = d.Int(), d.Int(), d.Int(), d.Int()
	row.Written, row.ref.Size, row.key, row.ref.ID = int(d.Int()), d.Int(), uint64(d.Int()), row.ID
	return inCatalog(d.Err())
}

func (c *catalog) all(list string) ([]Row, error) {
	cursor := c.pack.List(list)
	if int64(cursor.Len()) > c.pack.Size() {
		return nil, inCatalog(pack.ErrDamaged)
	}
	rows := make([]Row, cursor.Len())
	for number := range rows {
		if err := decodeRow(cursor, number, &rows[number]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Term is one value of one field, which the catalog can look up.
type Term struct {
	field byte
	value string
}

// PrefixDigits is how much of an id or commit the catalog can look up.
const PrefixDigits = 4

// SessionTerm finds the checkpoints of a session.
func SessionTerm(session string) Term { return Term{'s', session} }

// AgentTerm finds the checkpoints of a stored agent type.
func AgentTerm(agent string) Term { return Term{'a', checkpoint.Keyword(agent)} }

// RepoTerm finds the checkpoints of a repository, or with "", those that name none.
func RepoTerm(repo string) Term { return Term{'r', cmp.Or(strings.ToLower(repo), "/")} }

// IDTerm finds the ids whose digits start like these.
func IDTerm(digits string) Term { return Term{'I', digits[:min(len(digits), PrefixDigits)]} }

// CommitTerm finds the commits that start like these digits.
func CommitTerm(digits string) Term {
	return Term{'C', strings.ToLower(digits[:min(len(digits), PrefixDigits)])}
}

func termsOf(h *checkpoint.Header) [12]Term {
	return [...]Term{
		SessionTerm(h.SessionID),
		AgentTerm(h.AgentType),
		IDTerm(strings.TrimPrefix(h.ID, "ckpt-")),
		CommitTerm(string(h.CommitSHA)),
		{'b', string(h.Branch)},
		{'t', checkpoint.Keyword(h.Trigger)},
		{'e', checkpoint.Keyword(string(h.Status))},
		{'h', checkpoint.Keyword(string(h.Phase))},
		{'p', string(h.Pipeline)},
		RepoTerm(string(h.Repo)),
		{'i', h.Issue.String()},
		{'n', h.PR.String()},
	}
}

// FilterTerms returns what a filter asks of summaries, apart from the agent and the period.
func FilterTerms(f *checkpoint.Filter) []Term {
	terms := termsOf(&checkpoint.Header{
		SessionID: f.Session, Branch: checkpoint.Label(f.Branch), Trigger: f.Trigger, Status: checkpoint.Label(f.Status),
		Phase: checkpoint.Label(f.Phase), Pipeline: checkpoint.Label(f.Pipeline), Repo: checkpoint.Label(f.Repo), Issue: f.Issue, PR: f.PR,
	})
	return slices.DeleteFunc(terms[:], func(term Term) bool { return term.value == "" || term == RepoTerm("") })
}

func (t Term) bucket(buckets int) int {
	return int((xxhash.Sum64String(t.value) + uint64(t.field)) % uint64(buckets))
}

// encodePostings writes a hash table with a record for each bucket, so a look-up reads one page.
func encodePostings(list *pack.ListWriter, postings map[Term][]int) {
	buckets := make([]pack.Encoder, len(postings)/8+1)
	var gaps pack.Encoder
	for term, numbers := range postings {
		gaps = gaps[:0]
		previous := 0
		for _, number := range numbers {
			gaps.Count(number - previous)
			previous = number
		}
		bucket := &buckets[term.bucket(len(buckets))]
		bucket.Count(int(term.field))
		bucket.String(term.value)
		bucket.Bytes(gaps)
	}
	for _, bucket := range buckets {
		list.Add(bucket)
	}
}

func lookUp(buckets *pack.Cursor, term Term) ([]int, error) {
	record, err := buckets.Record(term.bucket(max(buckets.Len(), 1)))
	if err != nil {
		return nil, inCatalog(err)
	}
	bucket := pack.Decode(record)
	for bucket.More() {
		if found, encoded := (Term{byte(bucket.Count()), bucket.String()}), bucket.Bytes(); found == term {
			numbers, number := make([]int, 0, len(encoded)), 0
			gaps := pack.Decode(encoded)
			for gaps.More() {
				number += gaps.Count()
				numbers = append(numbers, number)
			}
			return numbers, inCatalog(gaps.Err())
		}
	}
	return nil, inCatalog(bucket.Err())
}
