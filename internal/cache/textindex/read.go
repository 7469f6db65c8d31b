package textindex

import (
	"fmt"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/cache/pagefile"
)

// File is one file of the index. It is safe for concurrent use.
type File struct {
	Documents []Document
	reader    *pagefile.Reader
}

// Unwanted is the place of a document whose postings are left out.
const Unwanted = -1

// Read reads the list of a file's documents.
func Read(reader *pagefile.Reader) (*File, error) {
	record, err := reader.List(documentList).Record(0)
	if err != nil {
		return nil, err
	}
	d := pagefile.Decode(record)
	file := &File{make([]Document, d.Items()), reader}
	for i := range file.Documents {
		document := &file.Documents[i]
		document.Key = uint64(d.Int())
		for tier := range document.Length {
			document.Length[tier] = uint32(d.Count())
		}
	}
	return file, d.Err()
}

// Size is the file's size in bytes.
func (f *File) Size() int64 { return f.reader.Size() }

// AppendPostings appends a term's postings. places gives each of the file's Documents the number that they should have for it.
func (f *File) AppendPostings(postings []relevance.Posting, term string, places []int32) ([]relevance.Posting, error) {
	buckets, wanted := f.reader.List(bucketList), xxhash.Sum64String(term)
	err := eachTerm(buckets, bucketOf(wanted, buckets.Len()), func(hash uint64, encoded []byte) (err error) {
		if hash == wanted {
			postings, err = appendPostings(postings, encoded, places)
		}
		return err
	})
	return postings, err
}

func eachTerm(buckets *pagefile.Cursor, number int, each func(hash uint64, postings []byte) error) error {
	record, err := buckets.Record(number)
	if err != nil {
		return err
	}
	d := pagefile.Decode(record)
	for d.More() {
		if err := each(uint64(d.Int()), d.Bytes()); err != nil {
			return err
		}
	}
	return d.Err()
}

func appendPostings(postings []relevance.Posting, encoded []byte, places []int32) ([]relevance.Posting, error) {
	d := pagefile.Decode(encoded)
	for document := 0; d.More(); {
		head := d.Count()
		var counts relevance.Counts
		for tier := range counts {
			if head&(1<<tier) != 0 {
				counts[tier] = uint32(d.Count())
			}
		}
		document += head >> relevance.TierCount
		if document >= len(places) {
			return nil, fmt.Errorf("%w: a posting names no checkpoint", pagefile.ErrDamaged)
		}
		if places[document] != Unwanted {
			postings = append(postings, relevance.Posting{Document: places[document], Counts: counts})
		}
	}
	return postings, d.Err()
}
