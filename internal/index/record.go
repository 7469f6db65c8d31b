// Package index derives from a checkpoint all that questions need of it, and the keys by which it is found.
// Every kind of store keeps the same records, so a question means the same in each.
package index

import (
	"cmp"
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/cost"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/pull"
	"egg-checkpoint/internal/search"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
)

// Version names what is derived and how it is encoded. Raise it when either changes; a test fails until you do.
const Version = "v7"

// Parts is a set of the parts of a record. A question asks only for those that it reads.
type Parts uint16

// The parts of a record. Each gives the field or method of Record with that name.
const (
	WithFacts Parts = 1 << iota
	WithCharges
	WithDailyCharges
	WithFiles
	WithEntries
	WithTrail
	WithDigest
	WithTexts
	WithPassages
	WithSightings
	WithIncidents
	WithWork
	WithActivity
	WithLength
	// WithContent is the checkpoint's own file, which is not derived.
	WithContent

	// PartCount is the number of parts.
	PartCount = iota
)

// The derived parts, in groups that are made together. Basics take little work, so `list` and `cost` wait for no others.
const (
	Basics = WithFacts | Charges | WithFiles | WithEntries | WithTrail
	// Actions are what `brief`, `blame` and `review` read, and Details what `search` and `errors` do.
	Actions = WithDigest | WithWork | WithActivity
	Details = WithTexts | WithPassages | WithSightings | WithIncidents
	// Words also has the counts of the checkpoint's terms, for ranked search.
	Words = WithLength
)

// Charges are the parts that Record.Charges chooses from. They are asked for together.
const Charges = WithCharges | WithDailyCharges

// Has reports whether the set has any of some parts.
func (p Parts) Has(some Parts) bool { return p&some != 0 }

// Each yields the set's parts, in order.
func (p Parts) Each() iter.Seq[Parts] {
	return func(yield func(Parts) bool) {
		for rest := p; rest != 0; rest &= rest - 1 {
			if !yield(rest & -rest) {
				return
			}
		}
	}
}

// Number is the place of a single part among all.
func (p Parts) Number() int { return bits.TrailingZeros16(uint16(p)) }

// Record is a checkpoint's summary, with the parts that were asked for. Reading another part is an error, never an empty answer.
type Record struct {
	checkpoint.Summary
	// Facts is nil unless it was asked for.
	Facts *Facts
	// Counts says how often each of the terms that were asked for stands in the checkpoint. It is nil if none does.
	Counts []search.Counts
	// Problem is why the parts are missing, if they are.
	Problem error

	encoded *[PartCount][]byte
	// charges, if set, has the Charges.
	charges       Lender
	chargesNumber int32
	loaded        Parts
	length        search.Counts
}

// Facts are what filters and costs need of a checkpoint, beyond its summary.
type Facts struct {
	Role, Model string
	// Title, Person and Program are known here even where the summary lacks them.
	Title, Person, Program checkpoint.Label
	// Checkout is the folder that the agent worked in, which is all that places a repository without a name.
	Checkout string
	// DeliveredAs is the id that the checkpoint was sent with, if it is stored under another.
	DeliveredAs string
	// Commits are those that a captured session made. Only a checkpoint at its end has them, since one at a commit names that.
	Commits []session.Commit
	cost.Totals
}

// Entries is what tells a fork, and what was copied from where.
type Entries struct {
	Opening    string
	First, Own checkpoint.EntryHashes
	// Removed counts those that were taken out as copies from a forgotten run.
	Removed int
}

// Text is one distinct message.
type Text struct{ Role, Text string }

// Loaded returns the parts that the record has.
func (r *Record) Loaded() Parts { return r.loaded }

// Set gives the record one part, as Derive encoded it.
func (r *Record) Set(part Parts, data []byte) error {
	r.loaded |= part
	// These two are asked of every record of a store, and so are not worth the room of encoded.
	switch part {
	case WithFacts:
		r.Facts = new(Facts)
		return Decode(data, r.Facts)
	case WithLength:
		return Decode(data, &r.length)
	}
	if r.encoded == nil {
		r.encoded = new([PartCount][]byte)
	}
	r.encoded[part.Number()] = data
	return nil
}

// SetContent gives the record its checkpoint's file, or with nil frees it.
func (r *Record) SetContent(content []byte) {
	if r.encoded == nil {
		r.encoded = new([PartCount][]byte)
	}
	r.encoded[WithContent.Number()] = content
}

func (r *Record) lacks(part Parts) error {
	if r.loaded.Has(part) {
		return nil
	}
	return cmp.Or(r.Problem, fmt.Errorf("part %d of %s was not asked for", part.Number(), r.ID))
}

func (r *Record) part(part Parts) ([]byte, error) {
	if err := r.lacks(part); err != nil {
		return nil, err
	}
	if compressedParts.Has(part) {
		return unpack(r.encoded[part.Number()])
	}
	return r.encoded[part.Number()], nil
}

const compressedParts = WithTexts | WithPassages | WithIncidents

func decodePart[T any](r *Record, part Parts) (value T, err error) {
	data, err := r.part(part)
	if err != nil {
		return value, err
	}
	return value, Decode(data, &value)
}

// Files returns the files that the agent had touched.
func (r *Record) Files() ([]summary.File, error) { return decodePart[[]summary.File](r, WithFiles) }

// Entries returns the hashes of the checkpoint's messages and tool calls.
func (r *Record) Entries() (Entries, error) { return decodePart[Entries](r, WithEntries) }

// Trail returns where the run has worked, and what it left there.
func (r *Record) Trail() (pull.Trail, error) { return decodePart[pull.Trail](r, WithTrail) }

// Digest returns the gist of the checkpoint.
func (r *Record) Digest() (session.Digest, error) { return decodePart[session.Digest](r, WithDigest) }

// Texts returns the distinct messages.
func (r *Record) Texts() ([]Text, error) { return decodePart[[]Text](r, WithTexts) }

// Sightings returns what grouping needs of the failed calls.
func (r *Record) Sightings() ([]incident.Sighting, error) {
	return decodePart[[]incident.Sighting](r, WithSightings)
}

// Incidents returns the failed calls, in the order of the Sightings.
func (r *Record) Incidents() ([]incident.Incident, error) {
	return decodePart[[]incident.Incident](r, WithIncidents)
}

// Length returns how many words the checkpoint has.
func (r *Record) Length() (search.Counts, error) {
	return r.length, r.lacks(WithLength)
}

// Content returns the checkpoint's file.
func (r *Record) Content() ([]byte, error) {
	if r.encoded == nil {
		return nil, r.Problem
	}
	return r.encoded[WithContent.Number()], r.Problem
}

// Checkpoint returns the whole checkpoint. It needs the Content.
func (r *Record) Checkpoint() (*checkpoint.Checkpoint, error) {
	content, err := r.Content()
	if err != nil {
		return nil, err
	}
	return checkpoint.ParseAs(r.ID, content)
}

// PartsFor returns the parts that Match needs for a filter.
func PartsFor(filter *checkpoint.Filter) (parts Parts) {
	if _, isFiner := filter.FinerRole(); isFiner || filter.Person != "" || filter.Program != "" {
		parts |= WithFacts
	}
	if filter.File != "" {
		parts |= WithFiles
	}
	return parts
}

// Match reports whether the record fits a filter. One with a Problem fits unless its summary rules it out.
func (r *Record) Match(filter *checkpoint.Filter) (bool, error) {
	header, role := &r.Header, filter.Agent
	if r.Facts != nil {
		role = r.Facts.Role
	}
	// A summary without a program was written by egg or by an older server. Only its checkpoint can tell.
	if r.Program == "" && (filter.Person != "" || filter.Program != "") {
		header = new(r.Header)
		header.Person, header.Program = checkpoint.Label(filter.Person), checkpoint.Label(filter.Program)
		if r.Facts != nil {
			header.Person, header.Program = r.Facts.Person, r.Facts.Program
		}
	}
	fits := filter.Match(header, role)
	if !fits || filter.File == "" || r.Problem != nil {
		return fits, nil //nolint:nilerr // What cannot be read may fit, and the caller reports it.
	}
	files, err := r.Files()
	placed := r.Program != ""
	return slices.ContainsFunc(files, func(file summary.File) bool { return file.Matches(filter, r.Repo, placed) }), err
}
