package cache

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/source"
)

// Row is a checkpoint in the catalog.
type Row struct {
	checkpoint.Summary
	// Written is its place in the index, which breaks ties in time.
	Written int
	ref     source.Ref
	key     uint64
}

// keyOf returns the key under which segments hold a checkpoint's extract. It changes with the checkpoint's content.
func keyOf(ref source.Ref) uint64 {
	var room [128]byte
	return xxhash.Sum64(append(append(append(room[:0], ref.ID...), '@'), ref.Version...))
}

// catalog is a page file of a store's rows, newest first. For each term that a filter can ask for, it lists the row numbers.
type catalog struct {
	file *pagefile.Reader
	path string

	head, store, rebuilt string
	indexVersion         string
	rejected             []checkpoint.Rejected
	// parts holds the catalogs that Within has made from this one, by their scope's key.
	parts sync.Map
}

const (
	aboutList    = "about"
	rowList      = "rows"
	unlistedList = "unlisted"
	termList     = "terms"
)

// inCatalog marks an error as the catalog's, which tells RetryIfDamaged what to remove.
func inCatalog(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w %w", err, errInCatalog)
}

func openCatalog(path string) (*catalog, error) {
	reader, err := pagefile.Open(path)
	if err != nil {
		return nil, err
	}
	return readCatalog(reader, path)
}

func readCatalog(reader *pagefile.Reader, path string) (*catalog, error) {
	// A catalog is small, and a server reads the same pages for every request.
	reader.Retain()
	record, err := reader.List(aboutList).Record(0)
	if err != nil {
		return nil, inCatalog(err)
	}
	about := pagefile.Decode(record)
	c := &catalog{file: reader, path: path, head: about.String(), store: about.String(), rebuilt: about.String()}
	for range about.Items() {
		c.rejected = append(c.rejected, checkpoint.Rejected{Name: about.String(), Reason: about.String()})
	}
	if about.More() {
		c.indexVersion = about.String()
	}
	return c, inCatalog(about.Err())
}

func encodeCatalog(store string, listing *source.Listing) []byte {
	const usualRowBytes = 320
	var writer pagefile.Writer
	writer.Grow(usualRowBytes * len(listing.Entries))
	var record pagefile.Encoder
	record.String(listing.Head)
	record.String(store)
	record.String(listing.Rebuilt)
	record.Count(len(listing.Rejected))
	for _, rejected := range listing.Rejected {
		record.String(rejected.Name)
		record.String(rejected.Reason)
	}
	if listing.IndexVersion != "" {
		record.String(listing.IndexVersion)
	}
	writer.List(aboutList).Add(record)

	order := make([]int, len(listing.Entries))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(listing.Entries[b].Summary.CreatedAt, listing.Entries[a].Summary.CreatedAt), a-b)
	})
	var terms *postings
	var indexing sync.WaitGroup
	indexing.Go(func() { terms = postingsOf(listing.Entries, order) })
	rows := writer.List(rowList)
	for _, written := range order {
		entry := &listing.Entries[written]
		record = encodeRow(record[:0], &Row{entry.Summary, written, entry.Ref, keyOf(entry.Ref)})
		rows.Add(record)
	}
	unlisted := writer.List(unlistedList)
	for _, ref := range listing.Unlisted {
		row := Row{ref: ref, key: keyOf(ref)}
		row.ID = ref.ID
		unlisted.Add(encodeRow(record[:0], &row))
	}
	indexing.Wait()
	terms.encode(writer.List(termList))
	return writer.Finish()
}

// postingsOf takes the entries' places in the order of their rows.
func postingsOf(entries []source.Entry, order []int) *postings {
	terms := newPostings(len(entries))
	var ofRow []Term
	for number, written := range order {
		header := &entries[written].Summary.Header
		exact := termsOf(header)
		ofRow = addLooserTerms(append(ofRow[:0], exact[:]...), header)
		for _, term := range ofRow {
			if term.value != "" {
				terms.add(term, number)
			}
		}
	}
	return terms
}

func encodeRow(e pagefile.Encoder, row *Row) []byte {
	for _, text := range []string{
		row.ID, row.Trigger, string(row.Status), row.SessionID, string(row.CommitSHA), string(row.Branch),
		row.AgentType, string(row.Phase), string(row.Pipeline), string(row.Repo), row.ref.Version,
		string(row.Title), string(row.Person), string(row.Program),
	} {
		e.String(text)
	}
	for _, number := range []int64{
		int64(row.Issue), int64(row.PR), int64(row.CreatedAt), row.MessageCount, row.ToolCallCount, row.TotalTokens,
		row.FileCount, int64(row.Written), row.ref.Size, int64(row.key), int64(row.ForgottenAt),
	} {
		e.Int(number)
	}
	return e
}

func decodeRow(cursor *pagefile.Cursor, number int, row *Row) error {
	record, err := cursor.Record(number)
	if err != nil {
		return inCatalog(err)
	}
	d := pagefile.Decode(record)
	label := func() checkpoint.Label { return checkpoint.Label(d.String()) }
	row.ID, row.Trigger, row.Status = d.String(), d.String(), label()
	row.SessionID, row.CommitSHA, row.Branch = d.String(), label(), label()
	row.AgentType, row.Phase, row.Pipeline, row.Repo, row.ref.Version = d.String(), label(), label(), label(), d.String()
	row.Title, row.Person, row.Program = label(), label(), label()
	row.Issue, row.PR, row.CreatedAt = checkpoint.Number(d.Int()), checkpoint.Number(d.Int()), checkpoint.Time(d.Int())
	row.MessageCount, row.ToolCallCount, row.TotalTokens, row.FileCount = d.Int(), d.Int(), d.Int(), d.Int()
	row.Written, row.ref.Size, row.key, row.ref.ID = int(d.Int()), d.Int(), uint64(d.Int()), row.ID
	row.ForgottenAt = checkpoint.Time(d.Int())
	return inCatalog(d.Err())
}

func (c *catalog) all(list string) ([]Row, error) {
	cursor := c.file.List(list)
	if int64(cursor.Len()) > c.file.Size() {
		return nil, inCatalog(pagefile.ErrDamaged)
	}
	rows := make([]Row, cursor.Len())
	for number := range rows {
		if err := decodeRow(cursor, number, &rows[number]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// each passes every row to visit, which must not keep it.
func (c *catalog) each(visit func(*Row) error) error {
	cursor := c.file.List(rowList)
	var row Row
	for number := range cursor.Len() {
		err := decodeRow(cursor, number, &row)
		if err == nil {
			err = visit(&row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
