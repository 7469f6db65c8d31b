package cache

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cache/pagefile"
)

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

// SessionPrefixTerm finds the sessions with a long id that starts like this one.
func SessionPrefixTerm(start string) Term { return Term{'S', start[:min(len(start), PrefixDigits)]} }

// PersonTerm finds the checkpoints whose summaries name a person, by any of checkpoint.PersonKeys.
func PersonTerm(key string) Term { return Term{'w', strings.ToLower(key)} }

// ProgramTerm finds the checkpoints whose summaries name a program, or with "", those that name none.
func ProgramTerm(program string) Term { return Term{'g', cmp.Or(program, "/")} }

// LongSessionID is the length from which a session's id is taken for a generated one, whose start names it too.
const LongSessionID = 20

// addLooserTerms adds the terms of the filters that take more than one spelling.
func addLooserTerms(terms []Term, h *checkpoint.Header) []Term {
	terms = append(terms, ProgramTerm(string(h.Program)))
	if len(h.SessionID) >= LongSessionID {
		terms = append(terms, SessionPrefixTerm(h.SessionID))
	}
	if h.Person != "" {
		for _, key := range checkpoint.PersonKeys(h.Person) {
			terms = append(terms, PersonTerm(key))
		}
	}
	return terms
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

// FilterTerms returns the terms that a row must all have to match a filter. The rest is left to the caller:
// the session, agent, person, program, file and period.
func FilterTerms(f *checkpoint.Filter) []Term {
	terms := termsOf(&checkpoint.Header{
		Branch: checkpoint.Label(f.Branch), Trigger: f.Trigger, Status: checkpoint.Label(f.Status),
		Phase: checkpoint.Label(f.Phase), Pipeline: checkpoint.Label(f.Pipeline), Repo: checkpoint.Label(f.Repo),
		Issue: f.Issue, PR: f.PR,
	})
	return slices.DeleteFunc(terms[:], func(term Term) bool { return term.value == "" || term == RepoTerm("") })
}

func (t Term) bucket(buckets int) int {
	return int((xxhash.Sum64String(t.value) + uint64(t.field)) % uint64(buckets))
}

// postings collects the row numbers of each term. Terms keep the order in which they came,
// so that the same listing always gives the same bytes.
type postings struct {
	places map[Term]int
	lists  []postingList
	// lastOf has, for each field, the place of the term that was added last. Neighbouring rows share most of theirs.
	lastOf [256]int
}

// postingList has the gaps between the numbers of a term's rows.
type postingList struct {
	Term
	gaps pagefile.Encoder
	last int
}

// newPostings reserves room for a store's usual two terms a row.
func newPostings(rows int) *postings {
	return &postings{places: make(map[Term]int, 2*rows), lists: make([]postingList, 0, 2*rows)}
}

// add takes the rows in ascending order.
func (p *postings) add(term Term, number int) {
	place := p.lastOf[term.field]
	if place >= len(p.lists) || p.lists[place].Term != term {
		place = p.placeOf(term)
		p.lastOf[term.field] = place
	}
	list := &p.lists[place]
	list.gaps.Count(number - list.last)
	list.last = number
}

func (p *postings) placeOf(term Term) int {
	place, known := p.places[term]
	if !known {
		place = len(p.lists)
		p.places[term], p.lists = place, append(p.lists, postingList{Term: term})
	}
	return place
}

// encode writes a hash table with a record for each bucket, so a look-up reads one page.
func (p *postings) encode(to *pagefile.ListWriter) {
	// Each bucket is a chain through next. Both hold a place plus one, and 0 ends a chain.
	first, next := make([]int, len(p.lists)/8+1), make([]int, len(p.lists))
	for place := len(p.lists) - 1; place >= 0; place-- {
		bucket := p.lists[place].bucket(len(first))
		first[bucket], next[place] = place+1, first[bucket]
	}
	var record pagefile.Encoder
	for _, link := range first {
		for record = record[:0]; link > 0; link = next[link-1] {
			list := &p.lists[link-1]
			record.Count(int(list.field))
			record.String(list.value)
			record.Bytes(list.gaps)
		}
		to.Add(record)
	}
}

func lookUp(buckets *pagefile.Cursor, term Term) ([]int, error) {
	record, err := buckets.Record(term.bucket(max(buckets.Len(), 1)))
	if err != nil {
		return nil, inCatalog(err)
	}
	bucket := pagefile.Decode(record)
	for bucket.More() {
		found := Term{byte(bucket.Count()), bucket.String()}
		gaps := bucket.Bytes()
		if found == term {
			return decodeGaps(gaps)
		}
	}
	return nil, inCatalog(bucket.Err())
}

// decodeGaps turns the gaps between row numbers back into the numbers. It is faster than a pagefile.Decoder,
// which matters because a common term has thousands, and a server reads them for every request.
func decodeGaps(encoded []byte) ([]int, error) {
	numbers, number := make([]int, 0, len(encoded)), 0
	for len(encoded) > 0 {
		gap, width := binary.Uvarint(encoded)
		if width <= 0 || gap > math.MaxInt32 {
			return nil, inCatalog(pagefile.ErrDamaged)
		}
		number, encoded = number+int(gap), encoded[width:]
		numbers = append(numbers, number)
	}
	return numbers, nil
}
