package index

import (
	"slices"
	"sync"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/session"

	"egg-checkpoint/internal/incident"

	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/summary"
)

// Derived is some groups of a record's parts, encoded, with the keys under which a store finds them.
type Derived struct {
	Parts [PartCount][]byte
	// Keys are distinct. For Words, Counts says how often each stands.
	Keys   []Key
	Counts []search.Counts
	// Texts is all that an exact search looks in. Only Details has any.
	Texts []string
}

// buffers is a pool of room for the parts that are packed, which are large.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func put[T any](d *Derived, part Parts, value T) {
	if !compressedParts.Has(part) {
		d.Parts[part.Number()] = Encode(nil, &value)
		return
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = Encode((*buffer)[:0], &value)
	d.Parts[part.Number()] = pack(*buffer)
}

// Into gives a record the parts.
func (d *Derived) Into(r *Record, parts Parts) error {
	for part := range parts.Each() {
		if err := r.Set(part, d.Parts[part.Number()]); err != nil {
			return err
		}
	}
	return nil
}

// Deriver returns a function that derives those of the groups Basics, Actions and Details that have any of some parts.
// Its calls share their work.
func Deriver(c *checkpoint.Checkpoint) func(Parts) *Derived {
	header := sync.OnceValue(func() checkpoint.Header { return summary.Of(c).Header })
	conversation := sync.OnceValue(func() *session.Conversation { return session.ConversationOf(c) })
	return func(parts Parts) *Derived {
		d := &Derived{}
		if parts.Has(Basics) {
			d.addBasics(c, header())
		}
		if parts.Has(Actions) {
			d.addActions(conversation())
		}
		if parts.Has(Details) {
			d.addDetails(conversation(), header().Title)
		}
		slices.Sort(d.Keys)
		d.Keys = slices.Compact(d.Keys)
		return d
	}
}

func (d *Derived) addBasics(c *checkpoint.Checkpoint, header checkpoint.Header) {
	trail := pull.TrailOf(c)
	var commits []session.Commit
	if c.Program != "" && c.Trigger == checkpoint.TriggerSessionEnd {
		commits = trail.Commits()
	}
	put(d, WithFacts, Facts{
		Role: c.Role(), Model: string(c.Session.Model), Title: header.Title, Person: header.Person, Program: header.Program,
		Checkout: c.CheckoutPath, DeliveredAs: c.DeliveredAs, Commits: commits, Totals: cost.TotalsOf(c),
	})
	charges := cost.ChargesOf(c)
	d.Parts[WithCharges.Number()] = encodeCharges(charges, cost.Quarter)
	d.Parts[WithDailyCharges.Number()] = encodeCharges(charges, cost.Day)

	tops, files := session.CheckoutsOf(c), make([]summary.File, len(c.Files))
	for i, file := range c.Files {
		files[i] = summary.File{Path: file.Path, Operation: file.Operation, Relative: checkpoint.Label(tops.Relative(file.Path))}
	}
	put(d, WithFiles, files)
	put(d, WithTrail, trail)

	entries := EntriesOf(c)
	put(d, WithEntries, entries)
	if entries.Opening != "" {
		d.Keys = append(d.Keys, OpeningKey(entries.Opening))
	}
	if len(entries.First) > 0 {
		d.Keys = append(d.Keys, FirstMessageKey(entries.First[0]))
	}
}

// EntriesOf returns a checkpoint's Entries.
func EntriesOf(c *checkpoint.Checkpoint) Entries {
	return Entries{Opening: c.FindOpening(), First: c.FirstMessages(), Own: c.OwnEntries(), Removed: c.RemovedEntries}
}

func (d *Derived) addActions(c *session.Conversation) {
	put(d, WithDigest, session.DigestOf(c))
	written := blame.WorkOf(c)
	d.addActivity(c, written)
	work := storedWork(written)
	put(d, WithWork, work)
	for _, item := range work {
		d.Keys = append(d.Keys, WorkKeys(item.Keys)...)
	}
}

func (d *Derived) addDetails(c *session.Conversation, title checkpoint.Label) {
	texts := make([]Text, len(c.Messages))
	for i, message := range c.Messages {
		texts[i] = Text{message.Role, message.Text()}
	}
	passages := storedPassages(search.PassagesOf(c, title), texts)
	put(d, WithTexts, texts)
	put(d, WithPassages, passages)

	sightings, incidents := incident.IncidentsOf(c)
	put(d, WithSightings, sightings)
	put(d, WithIncidents, incidents)
	for _, sighting := range sightings {
		d.Keys = append(d.Keys, AnyFailureKey)
		for _, symptom := range sighting.Symptoms {
			d.Keys = append(d.Keys, SymptomKey(symptom))
		}
	}
	d.Texts = searchedTexts(texts, passages, sightings)
}

// counters is a pool of term counters, which are quicker for the words that they have met.
var counters = sync.Pool{New: func() any { return new(search.Counter) }}

// DeriveWords derives the group Words from a record that has its texts and passages.
func DeriveWords(r *Record) (*Derived, error) {
	passages, err := r.Passages()
	if err != nil {
		return nil, err
	}
	counter := counters.Get().(*search.Counter)
	defer counters.Put(counter)
	d := &Derived{}
	length := counter.Count(passages, func(term string, counts search.Counts) {
		d.Keys, d.Counts = append(d.Keys, TermKey(term)), append(d.Counts, counts)
	})
	put(d, WithLength, length)
	return d, nil
}

// Derive gives a record some parts from its checkpoint, and counts some terms in it. It is for parts that no store has kept.
func (r *Record) Derive(c *checkpoint.Checkpoint, parts Parts, terms []string) error {
	var groups Parts
	for _, group := range []Parts{Basics, Actions, Details} {
		if parts.Has(group) || group == Details && parts.Has(Words) {
			groups |= group
		}
	}
	if err := Deriver(c)(groups).Into(r, groups); err != nil || !parts.Has(Words) {
		return err
	}
	words, err := DeriveWords(r)
	if err != nil {
		return err
	}
	r.Counts = make([]search.Counts, len(terms))
	for i, term := range terms {
		if at := slices.Index(words.Keys, TermKey(term)); at >= 0 {
			r.Counts[i] = words.Counts[at]
		}
	}
	return words.Into(r, Words)
}
