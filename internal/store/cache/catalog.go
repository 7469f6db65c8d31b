package cache

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store/source"
)

// catalog is a page file of a store's summaries at one state. Its rows are numbered from the newest.
type catalog struct {
	file *pageReader
	path string
	catalogHead
	// allKeys has every row's key, which each question by keys goes through.
	allKeys func() ([]contentKey, error)
	// longLists has what rowsWith has kept, by key.
	longLists sync.Map
}

type catalogHead struct {
	Head, Store, Reader   string
	Rebuilt, IndexVersion string
	Rejected              []checkpoint.Rejected
	Unlisted              []source.Ref
	Markers               int
	// KeySum adds up the rows' keys. Segments with the same sum have every row.
	KeySum contentKey
}

// row is a checkpoint in the catalog.
type row struct {
	checkpoint.Summary
	Written int64
	Version string
	Size    int64
}

// contentKey is the key under which segments hold a checkpoint. It changes with the checkpoint's content.
type contentKey uint64

func keyOf(ref source.Ref) contentKey {
	var room [128]byte
	return contentKey(xxhash.Sum64(append(append(append(room[:0], ref.ID...), '@'), ref.Version...)))
}

const (
	headList = "head"
	rowList  = "rows"
	keyList  = "keys"
	// keysPerRecord is how many rows' keys fill a page.
	keysPerRecord = 1000
)

var errInCatalog = errors.New("in the catalog")

// inCatalog marks an error as the catalog's, which tells RetryIfDamaged what to remove.
func inCatalog(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w %w", err, errInCatalog)
}

func openCatalog(path string) (*catalog, error) {
	file, err := openPageFile(path)
	if err != nil {
		return nil, err
	}
	return readCatalog(file, path)
}

func readCatalog(file *pageReader, path string) (*catalog, error) {
	// A catalog is small, and a server reads the same pages for every request.
	file.Retain()
	c := &catalog{file: file, path: path}
	c.allKeys = sync.OnceValues(func() ([]contentKey, error) { return c.readKeys(upTo(0, c.len())) })
	record, err := file.List(headList).Record(0)
	if err == nil {
		err = index.Decode(record, &c.catalogHead)
	}
	if err != nil || int64(c.len()) > file.Size() {
		return nil, inCatalog(cmp.Or(err, index.ErrDamaged))
	}
	return c, nil
}

func encodeCatalog(info source.Info, listing *source.Listing) []byte {
	entries, order := listing.Entries, upTo(0, len(listing.Entries))
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(entries[b].Summary.CreatedAt, entries[a].Summary.CreatedAt), a-b)
	})
	var labels postingsWriter
	var indexing sync.WaitGroup
	indexing.Go(func() {
		var keys []index.Key
		for number, written := range order {
			keys = appendLabelKeys(keys[:0], &entries[written].Summary.Header)
			for _, key := range keys {
				labels.add(key, posting{number: number})
			}
		}
	})

	const usualRowBytes = 320
	var file pageWriter
	file.Grow(usualRowBytes * len(entries))
	head := catalogHead{
		Head: listing.Head, Store: info.Store, Reader: info.Reader, Rebuilt: listing.Rebuilt, IndexVersion: listing.IndexVersion,
		Rejected: listing.Rejected, Unlisted: listing.Unlisted,
	}
	rows, keys := file.List(rowList), make([]byte, 0, 8*len(entries))
	var record []byte
	var one row
	for _, written := range order {
		entry := &entries[written]
		one = row{entry.Summary, int64(written), entry.Ref.Version, entry.Ref.Size}
		record = index.Encode(record[:0], &one)
		rows.Add(record)
		key := keyOf(entry.Ref)
		keys, head.KeySum = binary.LittleEndian.AppendUint64(keys, uint64(key)), head.KeySum+key
		if entry.Summary.IsMarker() {
			head.Markers++
		}
	}
	head.Markers = max(head.Markers, listing.Markers)
	keyRecords := file.List(keyList)
	for some := range slices.Chunk(keys, 8*keysPerRecord) {
		keyRecords.Add(some)
	}
	file.List(headList).Add(index.Encode(nil, &head))
	indexing.Wait()
	labels.writeTo(&file)
	return file.Finish()
}

func (c *catalog) len() int { return c.file.List(rowList).Len() }

func upTo(start, end int) []int {
	numbers := make([]int, end-start)
	for i := range numbers {
		numbers[i] = start + i
	}
	return numbers
}

// eachRow passes on the rows with some numbers. Ascending order is fastest. A row lasts only until use returns.
func (c *catalog) eachRow(numbers []int, use func(place int, r *row)) error {
	rows := c.file.List(rowList)
	var r row
	for place, number := range numbers {
		record, err := rows.Record(number)
		if err == nil {
			err = index.Decode(record, &r)
		}
		if err != nil {
			return inCatalog(err)
		}
		use(place, &r)
	}
	return nil
}

func (r *row) ref() source.Ref { return source.Ref{ID: r.ID, Version: r.Version, Size: r.Size} }

// refsOf also takes the negative numbers by which unlisted files go.
func (c *catalog) refsOf(numbers []int) ([]source.Ref, error) {
	refs := make([]source.Ref, len(numbers))
	for i, number := range numbers {
		if number < 0 {
			refs[i] = c.Unlisted[^number]
		} else if err := c.eachRow(numbers[i:i+1], func(_ int, r *row) { refs[i] = r.ref() }); err != nil {
			return nil, err
		}
	}
	return refs, nil
}

// keysOf returns the keys of some rows, which must not be changed.
func (c *catalog) keysOf(numbers []int) ([]contentKey, error) {
	isAll := len(numbers) == c.len()
	for i := 0; i < len(numbers) && isAll; i++ {
		isAll = numbers[i] == i
	}
	if isAll {
		return c.allKeys()
	}
	return c.readKeys(numbers)
}

func (c *catalog) readKeys(numbers []int) ([]contentKey, error) {
	records, keys := c.file.List(keyList), make([]contentKey, len(numbers))
	for i, number := range numbers {
		if number < 0 {
			keys[i] = keyOf(c.Unlisted[^number])
			continue
		}
		record, err := records.Record(number / keysPerRecord)
		at := 8 * (number % keysPerRecord)
		if err != nil || at+8 > len(record) {
			return nil, inCatalog(cmp.Or(err, index.ErrDamaged))
		}
		keys[i] = contentKey(binary.LittleEndian.Uint64(record[at:]))
	}
	return keys, nil
}

// find returns, in order, the numbers of the rows that have any of the keys.
func (c *catalog) find(keys ...index.Key) (numbers []int, err error) {
	slices.Sort(keys)
	keys = slices.Compact(keys)
	err = eachPosting(c.file, keys, c.len(), func(_ index.Key, p posting) { numbers = append(numbers, p.number) })
	if len(keys) > 1 {
		slices.Sort(numbers)
	}
	return slices.Compact(numbers), inCatalog(err)
}

// rowsWith is find for one key. The result must not be changed, since a long one is kept for a server's next request.
func (c *catalog) rowsWith(key index.Key) ([]int, error) {
	if known, found := c.longLists.Load(key); found {
		return known.([]int), nil
	}
	const long = 100
	numbers, err := c.find(key)
	if err == nil && len(numbers) >= long {
		c.longLists.Store(key, numbers)
	}
	return numbers, err
}

// between returns the range of row numbers, without its end, that were created in a period. A zero bound is open.
func (c *catalog) between(since, until checkpoint.Time) (start, end int, err error) {
	firstBefore := func(instant checkpoint.Time) int {
		return sort.Search(c.len(), func(number int) (isBefore bool) {
			err = cmp.Or(err, c.eachRow([]int{number}, func(_ int, r *row) { isBefore = r.CreatedAt < instant }))
			return isBefore
		})
	}
	end = c.len()
	if until != 0 {
		start = firstBefore(until + 1)
	}
	if since != 0 {
		end = max(start, firstBefore(since))
	}
	return start, end, err
}

// listing returns what the catalog was made from.
func (c *catalog) listing() (*source.Listing, error) {
	// There is room for what a later state adds.
	entries := make([]source.Entry, c.len(), c.len()+256)
	damaged := false
	err := c.eachRow(upTo(0, c.len()), func(_ int, r *row) {
		if r.Written < 0 || r.Written >= int64(len(entries)) {
			damaged = true
			return
		}
		entries[r.Written] = source.Entry{Summary: r.Summary, Ref: r.ref()}
	})
	if damaged {
		return nil, inCatalog(index.ErrDamaged)
	}
	return &source.Listing{Head: c.Head, Rejected: slices.Clone(c.Rejected), Entries: entries, Unlisted: c.Unlisted}, err
}
