// Package textindex reads and writes the files of the inverted index that ranked search uses.
//
// A file covers some checkpoints, which it knows by their keys in the cache. It is a page file, so it is immutable and checksummed.
// Terms are kept as 64-bit hashes, in a table whose buckets are records: a look-up reads one page.
package textindex

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/cache/pagefile"
)

const (
	documentList = "documents"
	bucketList   = "buckets"
	// FullSize is about the size at which a file is closed, since it is built in memory.
	FullSize       = 16 << 20
	termsPerBucket = 16
	// termOverhead is what a term costs a builder besides its postings.
	termOverhead = 64
)

// Document is a checkpoint in a file.
type Document struct {
	Key    uint64
	Length relevance.Counts
}

// Builder makes one file. The zero value is ready to use.
type Builder struct {
	documents []Document
	terms     map[uint64]*termBuilder
	size      int
	counter   relevance.Counter
}

type termBuilder struct {
	hash     uint64
	last     int32
	postings pagefile.Encoder
}

// Add indexes a checkpoint.
func (b *Builder) Add(key uint64, passages []relevance.Passage) {
	length := b.counter.Count(passages, func(term string, counts relevance.Counts) {
		b.post(xxhash.Sum64String(term), relevance.Posting{Document: int32(len(b.documents)), Counts: counts})
	})
	b.documents = append(b.documents, Document{key, length})
}

// Copy adds the checkpoints of another file that keep selects.
func (b *Builder) Copy(from *File, keep func(key uint64) bool) error {
	places, documents := make([]int32, len(from.Documents)), b.documents
	for i, document := range from.Documents {
		places[i] = Unwanted
		if keep(document.Key) {
			places[i], documents = int32(len(documents)), append(documents, document)
		}
	}
	b.documents = documents
	var postings []relevance.Posting
	buckets := from.reader.List(bucketList)
	for number := range buckets.Len() {
		err := eachTerm(buckets, number, func(hash uint64, encoded []byte) (err error) {
			postings, err = appendPostings(postings[:0], encoded, places)
			for _, posting := range postings {
				b.post(hash, posting)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// post writes the gap since the term's last document, with a bit for each tier that has the term, and then those tiers' counts.
func (b *Builder) post(hash uint64, posting relevance.Posting) {
	term := b.terms[hash]
	if term == nil {
		if b.terms == nil {
			b.terms = map[uint64]*termBuilder{}
		}
		term = &termBuilder{hash: hash}
		b.terms[hash], b.size = term, b.size+termOverhead
	}
	before, head := len(term.postings), int(posting.Document-term.last)<<relevance.TierCount
	for tier, count := range posting.Counts {
		head |= int(min(count, 1)) << tier
	}
	term.postings.Count(head)
	for _, count := range posting.Counts {
		if count > 0 {
			term.postings.Count(int(count))
		}
	}
	term.last, b.size = posting.Document, b.size+len(term.postings)-before
}

// Len is the number of checkpoints so far.
func (b *Builder) Len() int { return len(b.documents) }

// Full reports whether it is time to Finish.
func (b *Builder) Full() bool { return b.size >= FullSize }

// Finish returns the file's content, and starts a new file.
func (b *Builder) Finish() []byte {
	var writer pagefile.Writer
	writer.Grow(b.size)
	var record pagefile.Encoder
	record.Count(len(b.documents))
	for _, document := range b.documents {
		record.Int(int64(document.Key))
		for _, length := range document.Length {
			record.Count(int(length))
		}
	}
	writer.List(documentList).Add(record)

	terms := make([]*termBuilder, 0, len(b.terms))
	for _, term := range b.terms {
		terms = append(terms, term)
	}
	slices.SortFunc(terms, func(x, y *termBuilder) int { return cmp.Compare(x.hash, y.hash) })
	buckets, bucketCount := writer.List(bucketList), len(terms)/termsPerBucket+1
	for number := range bucketCount {
		for record = record[:0]; len(terms) > 0 && bucketOf(terms[0].hash, bucketCount) == number; terms = terms[1:] {
			record.Int(int64(terms[0].hash))
			record.Bytes(terms[0].postings)
		}
		buckets.Add(record)
	}
	*b = Builder{counter: b.counter}
	return writer.Finish()
}

// bucketOf grows with the hash, so sorted terms fill the buckets in order.
func bucketOf(hash uint64, bucketCount int) int {
	bucket, _ := bits.Mul64(hash, uint64(bucketCount))
	return int(bucket)
}
