package incident

import (
	"cmp"
	"maps"
	"slices"

	"egg-checkpoint/checkpoint"
)

// Group is all the failed calls that printed one error.
type Group struct {
	// Error is as Passed printed it, or else Last.
	Error string `json:"error"`
	// Symptom is the error's key. It is not sent to clients.
	Symptom string `json:"-"`
	Count   int    `json:"count"`
	// PassedCount is how many of them a pass followed.
	PassedCount int `json:"passed_count"`
	// SessionIDs and People start with the one that met it last.
	SessionIDs []string        `json:"session_ids"`
	People     []string        `json:"people"`
	LastAt     checkpoint.Time `json:"last_at"`
	// Last is the latest failure, without its Pass.
	Last Incident `json:"last"`
	// Passed is a failure that has a Pass, if any has. It is the clearest of the few with the fewest steps.
	Passed *Incident `json:"passed"`
}

// Source is a checkpoint with its sightings.
type Source struct {
	ID, SessionID string
	Person        checkpoint.Label
	Sightings     []Sighting
}

// Search says which failures to group.
type Search struct {
	// Like is nil for all.
	Like *Pattern
	// AllTools takes in the tools that run no shell command. Like does so too.
	AllTools bool
}

// Grouper gathers sightings by their symptoms.
type Grouper struct {
	search  Search
	sources []Source
	calls   []sightedCall
	// known has each call's index in calls, since later checkpoints and forks repeat the earlier ones.
	known map[callKey]int
}

// callKey has a session only in a search by pattern, which names every session that holds the error.
type callKey struct {
	session string
	call    uint64
}

// sightedCall is a sighting, with the number of its source and its index there.
type sightedCall struct {
	Sighting
	source, index int
}

// NewGrouper returns an empty tally.
func NewGrouper(search Search) *Grouper { return &Grouper{search: search, known: map[callKey]int{}} }

// Add takes a checkpoint. They must come newest first, and are numbered from 0 as they come.
func (t *Grouper) Add(source Source) {
	for index, sighting := range source.Sightings {
		isWanted := sighting.IsCommand || t.search.AllTools || t.search.Like != nil
		if !isWanted || !slices.ContainsFunc(sighting.Symptoms, t.search.Like.Matches) {
			continue
		}
		key := callKey{call: sighting.Call}
		if t.search.Like != nil {
			key.session = source.SessionID
		}
		found := sightedCall{sighting, len(t.sources), index}
		at, isRepeat := t.known[key]
		switch {
		case !isRepeat:
			t.known[key] = len(t.calls)
			t.calls = append(t.calls, found)
		case sighting.Steps > 0 && t.calls[at].Steps == 0:
			// The newer checkpoint's transcript was cut short, or is of a fork that left before the pass.
			t.calls[at] = found
		}
	}
	source.Sightings = nil
	t.sources = append(t.sources, source)
}

// symptomCalls is the calls that have one symptom, latest first.
type symptomCalls struct {
	symptom  string
	calls    []*sightedCall
	sessions int
	likeness float64
	// place is where the symptom stands in the output of its latest call.
	place int
}

// Groups returns the first limit groups, or all for 0, and how many there are.
// The most alike come first, and then those of the most sessions. read returns the incidents of a source, by its number.
func (t *Grouper) Groups(limit int, read func(source int) ([]Incident, error)) (groups []Group, total int, err error) {
	candidates := t.callsBySymptom()
	slices.SortFunc(candidates, func(a, b *symptomCalls) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), b.sessions-a.sessions, len(b.calls)-len(a.calls),
			cmp.Compare(b.calls[0].At, a.calls[0].At), a.place-b.place, cmp.Compare(a.symptom, b.symptom),
			a.calls[0].source-b.calls[0].source)
	})
	candidates = withoutImplied(candidates)
	total = len(candidates)
	if limit > 0 {
		candidates = candidates[:min(total, limit)]
	}
	groups = make([]Group, len(candidates))
	read = readOnce(read)
	for i, c := range candidates {
		groups[i], err = t.groupOf(c, read)
		if err != nil {
			return nil, 0, err
		}
	}
	return groups, total, nil
}

// readOnce remembers what read returns, since one source may have the incidents of many groups.
func readOnce(read func(int) ([]Incident, error)) func(int) ([]Incident, error) {
	known := map[int][]Incident{}
	return func(source int) (incidents []Incident, err error) {
		if known[source] == nil {
			known[source], err = read(source)
		}
		return known[source], err
	}
}

func (t *Grouper) callsBySymptom() []*symptomCalls {
	calls := make([]*sightedCall, len(t.calls))
	for i := range calls {
		calls[i] = &t.calls[i]
	}
	slices.SortFunc(calls, func(a, b *sightedCall) int {
		return cmp.Or(cmp.Compare(b.At, a.At), a.source-b.source, b.index-a.index)
	})
	like, matches := t.search.Like, t.search.Like.Matches
	if slices.ContainsFunc(calls, func(c *sightedCall) bool { return like.likeness(&c.Sighting) > 0 }) {
		matches = like.has
	}
	// A key is a symptom, and the session if the symptom is all that unlike errors may have in common.
	bySymptom := map[[2]string]*symptomCalls{}
	met := map[[2]string]bool{}
	for _, one := range calls {
		for place, symptom := range one.Symptoms {
			if !matches(symptom) || like == nil && slices.Contains(one.Lesser, symptom) {
				continue
			}
			key, pair := [2]string{symptom}, [2]string{symptom, t.sources[one.source].SessionID}
			if like == nil && one.IsGeneric {
				key = pair
			}
			if bySymptom[key] == nil {
				bySymptom[key] = &symptomCalls{symptom: symptom, place: place}
			}
			c := bySymptom[key]
			c.calls = append(c.calls, one)
			c.likeness = max(c.likeness, like.likeness(&one.Sighting))
			if !met[pair] {
				met[pair] = true
				c.sessions++
			}
		}
	}
	return slices.Collect(maps.Values(bySymptom))
}

// withoutImplied leaves out a symptom that never came without one that stands before it, such as the second line of an error.
func withoutImplied(candidates []*symptomCalls) []*symptomCalls {
	kept := map[string]bool{}
	return slices.DeleteFunc(candidates, func(c *symptomCalls) bool {
		implied := slices.ContainsFunc(c.calls[0].Symptoms, func(other string) bool {
			lacksOther := func(one *sightedCall) bool { return !slices.Contains(one.Symptoms, other) }
			return other != c.symptom && kept[other] && !slices.ContainsFunc(c.calls, lacksOther)
		})
		kept[c.symptom] = kept[c.symptom] || !implied
		return implied
	})
}

func (t *Grouper) groupOf(c *symptomCalls, read func(int) ([]Incident, error)) (group Group, err error) {
	passed := slices.DeleteFunc(slices.Clone(c.calls), func(one *sightedCall) bool { return one.Steps == 0 })
	group = Group{Symptom: c.symptom, Count: len(c.calls), PassedCount: len(passed), LastAt: c.calls[0].At, People: []string{}}
	listed := map[string]bool{}
	named := map[checkpoint.Label]bool{"": true}
	for _, one := range c.calls {
		source := &t.sources[one.source]
		if !listed[source.SessionID] {
			listed[source.SessionID] = true
			group.SessionIDs = append(group.SessionIDs, source.SessionID)
		}
		if !named[source.Person] {
			named[source.Person] = true
			group.People = append(group.People, string(source.Person))
		}
	}
	group.Last, err = t.incidentOf(c.calls[0], read)
	if err != nil {
		return group, err
	}
	group.Last.Pass = nil
	group.Passed, err = t.clearest(c.symptom, passed, read)
	group.Error = cmp.Or(group.Passed, &group.Last).Printed(c.symptom)
	return group, err
}

// clearest chooses among the calls that a pass followed, which are latest first. It returns nil if there are none.
func (t *Grouper) clearest(symptom string, calls []*sightedCall, read func(int) ([]Incident, error)) (best *Incident, err error) {
	const compared = 6
	likeness := func(c *sightedCall) float64 { return t.search.Like.likeness(&c.Sighting) }
	slices.SortStableFunc(calls, func(a, b *sightedCall) int {
		return cmp.Or(cmp.Compare(likeness(b), likeness(a)), a.Steps-b.Steps, len(a.Symptoms)-len(b.Symptoms))
	})
	highest := 0.0
	for _, one := range calls[:min(len(calls), compared)] {
		if t.search.Like == nil && one.Steps > calls[0].Steps {
			break
		}
		candidate, err := t.incidentOf(one, read)
		if err != nil {
			return nil, err
		}
		printed := candidate.Printed(symptom)
		candidate.Pass = candidate.Pass.About(printed, shownActions)
		if value := candidate.Pass.Clarity(printed) * (1 + likeness(one)); value > highest {
			best, highest = &candidate, value
		}
	}
	return best, nil
}

func (t *Grouper) incidentOf(c *sightedCall, read func(int) ([]Incident, error)) (Incident, error) {
	incidents, err := read(c.source)
	if err != nil {
		return Incident{}, err
	}
	found := incidents[c.index]
	found.ID, found.SessionID = t.sources[c.source].ID, t.sources[c.source].SessionID
	return found, nil
}
