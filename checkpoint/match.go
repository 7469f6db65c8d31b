package checkpoint

import "strings"

// Match reports whether a checkpoint fits all of the filter but its File, which MatchesFile judges.
// role is the checkpoint's Role, and matters only if the filter has a FinerRole.
func (f *Filter) Match(h *Header, role string) bool {
	return allows(f.Branch, string(h.Branch)) &&
		allows(f.Session, h.SessionID) &&
		allows(f.Pipeline, string(h.Pipeline)) &&
		allows(f.Program, string(h.Program)) &&
		allows(f.Issue, h.Issue) &&
		f.matchesPR(h) &&
		allowsKeyword(f.Trigger, h.Trigger) &&
		allowsKeyword(f.Status, string(h.Status)) &&
		allowsKeyword(f.Phase, string(h.Phase)) &&
		(f.Since == 0 || f.Since <= h.CreatedAt) &&
		(f.Until == 0 || h.CreatedAt <= f.Until) &&
		(f.Repo == "" || strings.EqualFold(f.Repo, string(h.Repo))) &&
		f.isAtHome(h.Repo) &&
		f.matchesAgent(h.AgentType, role) &&
		f.MatchesPerson(h.Person)
}

func (f *Filter) matchesPR(h *Header) bool {
	if f.Work == nil || f.PR != 0 && h.InPipeline() {
		return allows(f.PR, h.PR)
	}
	return f.Work.has(h)
}

func allows[T comparable](wanted, value T) bool {
	var all T
	return wanted == all || wanted == value
}

func allowsKeyword(wanted, value string) bool { return wanted == "" || wanted == Keyword(value) }

func (f *Filter) isAtHome(repo Label) bool {
	if f.Home == "" || repo == "" {
		return true
	}
	for name := range strings.SplitSeq(f.Home, ",") {
		if strings.EqualFold(name, string(repo)) {
			return true
		}
	}
	return false
}

// HomeRepos lists the repositories that Home allows, with "" for the checkpoints that name none. It is nil if all are allowed.
func (f *Filter) HomeRepos() []string {
	if f.Home == "" {
		return nil
	}
	return strings.Split(f.Home+",", ",")
}

func (f *Filter) matchesAgent(agentType, role string) bool {
	if allowsKeyword(f.Agent, agentType) {
		return true
	}
	storedType, isFiner := f.FinerRole()
	return isFiner && Keyword(agentType) == storedType && Keyword(role) == f.Agent
}

// FinerRole reports whether the filter asks for a role that a summary cannot tell, and returns the type that it is stored under.
func (f *Filter) FinerRole() (storedType string, isFiner bool) {
	storedType, listed := StoredType(f.Agent)
	return storedType, listed && storedType != f.Agent
}

// LongSessionID is the length from which a session's id is taken for a generated one, whose start names it too.
const LongSessionID = 20

// ShortestPrefix is how much of a session's id must be given.
const ShortestPrefix = 4
