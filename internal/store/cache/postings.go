package cache

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/search"
)

// Catalogs and segments both list, for each key, the numbers of the records that have it. That is a hash table
// with a record for each bucket, so a look-up reads one page.
const (
	bucketList    = "buckets"
	keysPerBucket = 16
)

// posting says that a record has a key. For a term, it also says how often.
type posting struct {
	number int
	counts search.Counts
}

// postingsWriter collects postings. The zero value is ready to use.
type postingsWriter struct {
	places map[index.Key]int
	lists  []postingList
	// size is about the memory that it takes.
	size int
}

type postingList struct {
	key     index.Key
	last    int
	encoded index.Encoder
}

// add takes the records in ascending order. It writes the gap since the key's last record,
// with a bit for each count that is not zero, and then those counts.
func (w *postingsWriter) add(key index.Key, p posting) {
	const listOverhead = 80
	place, known := w.places[key]
	if !known {
		if w.places == nil {
			w.places = map[index.Key]int{}
		}
		place = len(w.lists)
		w.places[key], w.lists, w.size = place, append(w.lists, postingList{key: key}), w.size+listOverhead
	}
	list := &w.lists[place]
	before, head := len(list.encoded), (p.number-list.last)<<search.TierCount
	for tier, count := range p.counts {
		head |= int(min(count, 1)) << tier
	}
	list.encoded.Count(head)
	for _, count := range p.counts {
		if count > 0 {
			list.encoded.Count(int(count))
		}
	}
	list.last, w.size = p.number, w.size+len(list.encoded)-before
}

func bucketOf(key index.Key, buckets int) int {
	bucket, _ := bits.Mul64(spread(key), uint64(buckets))
	return int(bucket)
}

// spread is needed since not every key uses all of its bits.
func spread(key index.Key) uint64 { return uint64(key) * 0x9e3779b97f4a7c15 }

// inBucketOrder returns keys in the order in which each page of any file is read once.
func inBucketOrder(keys []index.Key) []index.Key {
	compare := func(a, b index.Key) int { return cmp.Compare(spread(a), spread(b)) }
	if slices.IsSortedFunc(keys, compare) {
		return keys
	}
	return slices.SortedFunc(slices.Values(keys), compare)
}

func (w *postingsWriter) writeTo(file *pageWriter) {
	// Each bucket is a chain through next. Both hold a place plus one, and 0 ends a chain.
	first, next := make([]int, len(w.lists)/keysPerBucket+1), make([]int, len(w.lists))
	for place := range w.lists {
		bucket := bucketOf(w.lists[place].key, len(first))
		first[bucket], next[place] = place+1, first[bucket]
	}
	buckets := file.List(bucketList)
	var record index.Encoder
	for _, link := range first {
		for record = record[:0]; link > 0; link = next[link-1] {
			record.Int(int64(w.lists[link-1].key))
			record.Bytes(w.lists[link-1].encoded)
		}
		buckets.Add(record)
	}
}

// eachPosting passes on the postings of some keys, each key's in order. records is how many the file has.
func eachPosting(file *pageReader, keys []index.Key, records int, use func(index.Key, posting)) error {
	buckets := file.List(bucketList)
	count := max(buckets.Len(), 1)
	for _, wanted := range inBucketOrder(keys) {
		err := eachInBucket(buckets, bucketOf(wanted, count), records, func(key index.Key) bool { return key == wanted }, use)
		if err != nil {
			return err
		}
	}
	return nil
}

// allPostings passes on the postings of every key.
func allPostings(file *pageReader, records int, use func(index.Key, posting)) error {
	buckets := file.List(bucketList)
	for bucket := range buckets.Len() {
		if err := eachInBucket(buckets, bucket, records, func(index.Key) bool { return true }, use); err != nil {
			return err
		}
	}
	return nil
}

func eachInBucket(buckets *listReader, bucket, records int, isWanted func(index.Key) bool, use func(index.Key, posting)) error {
	record, err := buckets.Record(bucket)
	if err != nil {
		return err
	}
	lists := index.NewDecoder(record)
	for lists.More() {
		key, list := index.Key(lists.Int()), index.NewDecoder(lists.Bytes())
		if !isWanted(key) {
			continue
		}
		for p := (posting{}); list.More(); {
			head := list.Count()
			p = posting{number: p.number + head>>search.TierCount}
			for tier := 0; head&(1<<search.TierCount-1)>>tier != 0; tier++ {
				if head&(1<<tier) != 0 {
					p.counts[tier] = uint32(list.Count())
				}
			}
			if p.number >= records {
				return fmt.Errorf("%w: a key names no checkpoint", index.ErrDamaged)
			}
			use(key, p)
		}
	}
	return lists.Err()
}
