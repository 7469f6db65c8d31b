package cache

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/index"
	"egg-checkpoint/internal/store"
)

// label is a kind of value by which the catalog finds rows.
type label uint64

const (
	session label = iota
	sessionStart
	idStart
	commitStart
	agent
	branch
	trigger
	status
	phase
	pipeline
	repo
	issue
	pr
	person
	program
	forgotten
	// captured is for the checkpoints that may have responses. They name a program, or else, if an older server wrote them, no agent.
	captured
)

func (l label) of(value string) index.Key {
	switch l {
	case sessionStart, idStart, commitStart:
		value = value[:min(len(value), checkpoint.ShortestPrefix)]
	}
	return index.Key(xxhash.Sum64String(value) + uint64(l))
}

func (l label) ofEach(values []string) []index.Key {
	keys := make([]index.Key, len(values))
	for i, value := range values {
		switch l {
		case repo:
			value = strings.ToLower(value)
		case idStart:
			value = strings.TrimPrefix(value, "ckpt-")
		}
		keys[i] = l.of(value)
	}
	return keys
}

// appendPlainKeys adds the keys that a filter names just as a header has them.
func appendPlainKeys(keys []index.Key, h *checkpoint.Header) []index.Key {
	for l, value := range [...]string{
		session: h.SessionID, branch: string(h.Branch), pipeline: string(h.Pipeline), issue: h.Issue.String(), pr: h.PR.String(),
		trigger: checkpoint.Keyword(h.Trigger), status: checkpoint.Keyword(string(h.Status)), phase: checkpoint.Keyword(string(h.Phase)),
		repo: strings.ToLower(string(h.Repo)),
	} {
		if value != "" {
			keys = append(keys, label(l).of(value))
		}
	}
	return keys
}

func appendLabelKeys(keys []index.Key, h *checkpoint.Header) []index.Key {
	keys = append(appendPlainKeys(keys, h),
		idStart.of(strings.TrimPrefix(h.ID, "ckpt-")), agent.of(checkpoint.Keyword(h.AgentType)), program.of(string(h.Program)))
	addIf := func(condition bool, l label, value string) {
		if condition {
			keys = append(keys, l.of(value))
		}
	}
	addIf(h.Repo == "", repo, "")
	addIf(h.CommitSHA != "", commitStart, strings.ToLower(string(h.CommitSHA)))
	addIf(len(h.SessionID) >= checkpoint.LongSessionID, sessionStart, h.SessionID)
	addIf(h.IsMarker(), forgotten, "")
	addIf(h.Program != "" || h.AgentType == checkpoint.UnknownAgent, captured, "")
	if h.Person != "" {
		keys = append(keys, person.ofEach(checkpoint.PersonKeys(h.Person))...)
	}
	return keys
}

// narrowing is the rows that may fit a query, as far as it has been applied.
type narrowing struct {
	catalog *catalog
	// numbers is nil while all rows fit.
	numbers []int
	err     error
}

func (n *narrowing) keep(numbers []int, err error) {
	switch {
	case n.err != nil:
	case err != nil:
		n.err = err
	case n.numbers == nil:
		n.numbers = append([]int{}, numbers...)
	default:
		n.numbers = intersect(n.numbers, numbers)
	}
}

// keepAny keeps the rows with any of some keys. With no keys, it keeps all.
func (n *narrowing) keepAny(keys ...index.Key) {
	switch {
	case len(keys) == 0 || n.err != nil:
	case len(keys) == 1:
		n.keep(n.catalog.rowsWith(keys[0]))
	default:
		n.keep(n.catalog.find(keys...))
	}
}

// intersect walks two sorted lists side by side, and reuses the first.
func intersect(numbers, others []int) []int {
	common := numbers[:0]
	for _, number := range numbers {
		for len(others) > 0 && others[0] < number {
			others = others[1:]
		}
		if len(others) > 0 && others[0] == number {
			common = append(common, number)
		}
	}
	return common
}

// keepFitting applies all of a filter that the catalog knows, but its period. It returns the rest.
func (n *narrowing) keepFitting(f checkpoint.Filter) (rest checkpoint.Filter) {
	for _, key := range appendPlainKeys(nil, &checkpoint.Header{
		SessionID: f.Session, Branch: checkpoint.Label(f.Branch), Pipeline: checkpoint.Label(f.Pipeline), Issue: f.Issue, PR: f.PR,
		Trigger: f.Trigger, Status: checkpoint.Label(f.Status), Phase: checkpoint.Label(f.Phase), Repo: checkpoint.Label(f.Repo),
	}) {
		n.keepAny(key)
	}
	n.keepAny(repo.ofEach(f.HomeRepos())...)
	rest = f
	rest.Session, rest.Branch, rest.Pipeline, rest.Issue, rest.PR = "", "", "", 0, 0
	rest.Trigger, rest.Status, rest.Phase, rest.Repo, rest.Home = "", "", "", "", ""
	rest.Since, rest.Until = 0, 0

	if storedType, isFiner := f.FinerRole(); isFiner {
		n.keepAny(agent.of(f.Agent), agent.of(storedType))
	} else if f.Agent != "" {
		n.keepAny(agent.of(f.Agent))
		rest.Agent = ""
	}
	// Only its checkpoint can tell the person and the program of a summary that names no program.
	if f.Person != "" {
		n.keepAny(person.of(strings.ToLower(f.Person)), program.of(""))
	}
	if f.Program != "" {
		n.keepAny(program.of(f.Program), program.of(""))
	}
	return rest
}

// keepSpending applies the status and the branch of a query by spend. Either may be that of another checkpoint of the session.
func (n *narrowing) keepSpending(f *checkpoint.Filter) {
	if f.Status != "" {
		n.keep(n.catalog.inSessionsWith(status.of(f.Status)))
	}
	if f.Branch == "" && f.Until == 0 {
		return
	}
	own := narrowing{catalog: n.catalog}
	if f.Branch != "" {
		own.keepAny(branch.of(f.Branch))
	}
	numbers, err := own.within(0, f.Until)
	if err != nil {
		n.keep(nil, err)
		return
	}
	withResponses, err := n.catalog.inSessionsWith(captured.of(""))
	n.keep(slices.Compact(slices.Sorted(slices.Values(append(numbers, withResponses...)))), err)
}

// inSessionsWith returns all the rows of the sessions in which some row has a key.
func (c *catalog) inSessionsWith(key index.Key) ([]int, error) {
	numbers, err := c.find(key)
	if err != nil || len(numbers) == 0 || len(numbers) == c.len() {
		return numbers, err
	}
	keys := make([]index.Key, len(numbers))
	if err := c.eachRow(numbers, func(i int, r *row) { keys[i] = session.of(r.SessionID) }); err != nil {
		return nil, err
	}
	return c.find(keys...)
}

// within returns the rows so far that were created in a period.
func (n *narrowing) within(since, until checkpoint.Time) ([]int, error) {
	start, end, err := n.catalog.between(since, until)
	if n.err != nil || err != nil {
		return nil, cmp.Or(n.err, err)
	}
	if n.numbers == nil {
		return upTo(start, end), nil
	}
	first, _ := slices.BinarySearch(n.numbers, start)
	last, _ := slices.BinarySearch(n.numbers, end)
	return n.numbers[first:last], nil
}

// candidates returns the numbers of the rows that may fit a query. exact says that they all do.
func (v *View) candidates(q *store.Query) (numbers []int, exact bool, err error) {
	n, filter := narrowing{catalog: v.catalog}, q.Judged()
	if len(q.Sessions) > 0 || len(q.AnyKey) > 0 && !q.IfCheap {
		// Most rows are the asker's own repository's, so it is quicker to leave that to the few that are found.
		filter.Home = ""
	}
	rest := n.keepFitting(filter)
	n.keepAny(repo.ofEach(q.Scope)...)
	n.keepAny(idStart.ofEach(q.IDs)...)
	if q.Markers {
		n.keepAny(forgotten.of(""))
	}
	// With fewer rows than sessions, it is quicker to look at each.
	if n.numbers == nil || len(n.numbers) > len(q.Sessions) || q.Parts != 0 {
		n.keepAny(session.ofEach(q.Sessions)...)
	}
	if len(q.SessionStart) >= checkpoint.ShortestPrefix {
		n.keepAny(sessionStart.of(q.SessionStart))
	}
	if q.Reference != nil && len(q.Reference.Digits) >= checkpoint.ShortestPrefix {
		n.keepAny(idStart.of(q.Reference.Digits), commitStart.of(q.Reference.Digits))
	}
	if q.BySpend {
		n.keepSpending(&q.Filter)
	}
	if len(q.RunsOf) > 0 {
		n.keep(v.restOfSessions(q.RunsOf))
	}
	numbers, err = n.within(filter.Since, filter.Until)
	return numbers, q.IsPlain() && rest == checkpoint.Filter{}, err
}

// restOfSessions returns the other rows of the sessions in which some records have usage.
func (v *View) restOfSessions(records []*store.Record) ([]int, error) {
	given := make([]bool, v.Len())
	count := 0
	for _, r := range records {
		if r.From == store.Loader(v) && r.Number >= 0 {
			given[r.Number], count = true, count+1
		}
	}
	if count == v.Len() {
		return nil, nil
	}
	var keys []index.Key
	for _, r := range records {
		if r.Facts != nil && len(r.Facts.Usage) > 0 {
			keys = append(keys, session.of(r.SessionID))
		}
	}
	numbers, err := v.catalog.find(keys...)
	return slices.DeleteFunc(numbers, func(number int) bool { return given[number] }), err
}
