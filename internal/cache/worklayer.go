package cache

import (
	"cmp"
	"encoding/binary"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/cache/pagefile"
)

// A layer of the work index is a page file that covers some checkpoints. Its items are single edits and commits,
// each with the number of its session's record. Its buckets are a hash table from keys to the numbers of items.
const (
	coveredList = "covered"
	sessionList = "sessions"
	itemList    = "items"
	bucketList  = "buckets"

	postingsPerBucket = 64
	// editsPerLine is how many edits are kept under the key of a line.
	editsPerLine = 16
)

type workItem struct {
	// order puts the edits of a file side by side, so that they are read from few pages.
	order   string
	session int
	record  []byte
	keys    blame.Hashes
}

// layerBuilder takes checkpoints newest first.
type layerBuilder struct {
	covered  []byte
	sessions []blame.Session
	items    []workItem
	seen     blame.Seen
}

func (b *layerBuilder) add(key uint64, writer blame.Writer) {
	b.covered = binary.LittleEndian.AppendUint64(b.covered, key)
	work, session := b.seen.New(writer), len(b.sessions)
	for i, edit := range work.Edits {
		b.items = append(b.items, workItem{edit.Path, session, encodeWork(blame.Work{Edits: work.Edits[i : i+1]}), edit.Keys()})
	}
	for i, made := range work.Commits {
		b.items = append(b.items, workItem{"", session, encodeWork(blame.Work{Commits: work.Commits[i : i+1]}), made.Keys()})
	}
	if len(work.Edits)+len(work.Commits) > 0 {
		b.sessions = append(b.sessions, writer.Session)
	}
}

func (b *layerBuilder) finish(about []byte) []byte {
	var writer pagefile.Writer
	writer.List(aboutList).Add(about)
	writer.List(coveredList).Add(b.covered)
	sessions, items := writer.List(sessionList), writer.List(itemList)
	for _, s := range b.sessions {
		var e pagefile.Encoder
		for _, text := range []string{s.SessionID, s.CheckpointID, string(s.Title), string(s.Person), string(s.Repo)} {
			e.String(text)
		}
		e.Int(int64(s.CreatedAt))
		sessions.Add(e)
	}
	slices.SortStableFunc(b.items, func(x, y workItem) int { return cmp.Compare(x.order, y.order) })
	var postings []posting
	for number, item := range b.items {
		var e pagefile.Encoder
		e.Count(item.session)
		e.Bytes(item.record)
		items.Add(e)
		for _, key := range item.keys {
			postings = append(postings, posting{key, int32(item.session), int32(number)})
		}
	}
	encodePostings(postings, writer.List(bucketList))
	return writer.Finish()
}

type posting struct {
	key           blame.Hash
	session, item int32
}

func bucketOf(key blame.Hash, buckets int) int { return int(uint64(uint32(key)) % uint64(buckets)) }

func encodePostings(postings []posting, list *pagefile.ListWriter) {
	slices.SortFunc(postings, func(x, y posting) int {
		return cmp.Or(cmp.Compare(x.key, y.key), int(x.session-y.session), int(x.item-y.item))
	})
	buckets := make([]pagefile.Encoder, len(postings)/postingsPerBucket+1)
	for start, end := 0, 0; start < len(postings); start = end {
		key := postings[start].key
		var numbers pagefile.Encoder
		for ; end < len(postings) && postings[end].key == key; end++ {
			if !key.IsLine() || end-start < editsPerLine {
				numbers.Count(int(postings[end].item))
			}
		}
		bucket := &buckets[bucketOf(key, len(buckets))]
		bucket.Int(int64(key))
		bucket.Bytes(numbers)
	}
	for _, bucket := range buckets {
		list.Add(bucket)
	}
}

// itemsUnder returns, in order, the numbers of a layer's items that have any of the keys.
func itemsUnder(layer *pagefile.Reader, keys blame.Hashes) (numbers []int, err error) {
	buckets := layer.List(bucketList)
	count := max(buckets.Len(), 1)
	// In this order, each page is read once.
	keys = slices.SortedFunc(slices.Values(keys), func(x, y blame.Hash) int { return bucketOf(x, count) - bucketOf(y, count) })
	for _, key := range keys {
		record, err := buckets.Record(bucketOf(key, count))
		if err != nil {
			return nil, err
		}
		for bucket := pagefile.Decode(record); bucket.More(); {
			found, items := blame.Hash(bucket.Int()), pagefile.Decode(bucket.Bytes())
			for found == key && items.More() {
				numbers = append(numbers, items.Count())
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}

// writersIn returns the work that a layer has under any of the keys, with one Writer for each checkpoint.
func writersIn(layer *pagefile.Reader, keys blame.Hashes) (writers []blame.Writer, err error) {
	numbers, err := itemsUnder(layer, keys)
	if err != nil {
		return nil, err
	}
	items, bySession := layer.List(itemList), map[int][]byte{}
	var order []int
	for _, number := range numbers {
		record, err := items.Record(number)
		if err != nil {
			return nil, err
		}
		item := pagefile.Decode(record)
		session := item.Count()
		bySession[session], order = append(bySession[session], item.Bytes()...), append(order, session)
	}
	slices.Sort(order)
	sessions := layer.List(sessionList)
	for _, number := range slices.Compact(order) {
		record, err := sessions.Record(number)
		if err != nil {
			return nil, err
		}
		work, err := decodeWork(bySession[number])
		if err != nil {
			return nil, err
		}
		d := pagefile.Decode(record)
		label := func() checkpoint.Label { return checkpoint.Label(d.String()) }
		writers = append(writers, blame.Writer{Work: work, Session: blame.Session{
			SessionID: d.String(), CheckpointID: d.String(), Title: label(), Person: label(), Repo: label(), CreatedAt: checkpoint.Time(d.Int()),
		}})
	}
	return writers, nil
}
