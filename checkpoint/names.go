package checkpoint

import (
	"errors"
	"slices"
	"strings"
)

// Values that the format gives a meaning.
const (
	TriggerCommit     = "commit"
	TriggerSessionEnd = "session_end"
	StatusCompleted   = "completed"
	StatusExpired     = "expired"
	StatusFailed      = "failed"
	UnknownAgent      = "unknown"
	// ClaudeCode is the program of every checkpoint that names none.
	ClaudeCode = "claude-code"
)

const idPrefix = "ckpt-"

// Triggers lists the values of trigger_type.
func Triggers() []string { return []string{TriggerCommit, TriggerSessionEnd} }

// Statuses lists the values of session_status.
func Statuses() []string { return []string{StatusCompleted, StatusExpired, StatusFailed} }

// Programs lists the values of program. A test keeps it the same as the list of agents.
func Programs() []string {
	return []string{ClaudeCode, "codex", "gemini-cli", "opencode", "copilot-cli", "pi"}
}

// Phases lists a pipeline's phases in the order that they run.
func Phases() []string { return []string{"refine", "plan", "implement", "pr"} }

var agentTypes = []string{
	"coder", "tester", "documenter", "integrator", "reviewer", "architect",
	"task_planner", "risk_analyst", "refiner", "checker", UnknownAgent,
}

// finerRoles are known only from a checkpoint's session; its summary has the stored type.
var finerRoles = []struct{ role, storedType string }{
	{"reviewer_code", "reviewer"},
	{"reviewer_contract", "reviewer"},
	{"reviewer_agent_design", "reviewer"},
	{"reviewer_refine", "reviewer"},
	{"reviewer_plan", "reviewer"},
	{"reviewer_code_holistic", UnknownAgent},
	{"reviewer_security", UnknownAgent},
	{"reviewer_concurrency", UnknownAgent},
}

// Agents lists the agent types, then the finer roles.
func Agents() []string {
	agents := slices.Clone(agentTypes)
	for _, finer := range finerRoles {
		agents = append(agents, finer.role)
	}
	return agents
}

// StoredType is the agent_type under which a type or role is stored. It is not ok for other names.
func StoredType(agent string) (storedType string, ok bool) {
	if slices.Contains(agentTypes, agent) {
		return agent, true
	}
	for _, finer := range finerRoles {
		if finer.role == agent {
			return finer.storedType, true
		}
	}
	return UnknownAgent, false
}

// Keyword is the form in which listed values are compared: people type FAILED and session-end.
func Keyword(text string) string {
	return strings.ReplaceAll(strings.ToLower(text), "-", "_")
}

// ValidID reports whether id is "ckpt-" and 8 to 16 hex digits.
func ValidID(id string) bool {
	digits, ok := strings.CutPrefix(id, idPrefix)
	return ok && len(digits) >= 8 && len(digits) <= 16 && isHex(digits)
}

func isHex(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'f') })
}

// Reference is what a user gave to name one checkpoint: its id or commit, or the start of either.
type Reference struct {
	Digits string
	IDOnly bool
}

// ParseReference reads a reference in any letter case.
func ParseReference(text string) (Reference, error) {
	digits, idOnly := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), idPrefix)
	if digits == "" || len(digits) > 64 || !isHex(digits) {
		return Reference{}, errors.New("use a checkpoint id (ckpt-c23a4231), a commit SHA, or the start of either")
	}
	return Reference{digits, idOnly}, nil
}

func (r Reference) String() string {
	if r.IDOnly {
		return idPrefix + r.Digits
	}
	return r.Digits
}

// IsID reports whether the reference is the whole of id.
func (r Reference) IsID(id string) bool { return id == idPrefix+r.Digits }

// MatchesID reports whether id starts with the reference.
func (r Reference) MatchesID(id string) bool { return strings.HasPrefix(id, idPrefix+r.Digits) }

// MatchesCommit reports whether the reference names sha. Either may be the shortened one.
func (r Reference) MatchesCommit(sha Label) bool {
	stored := strings.ToLower(string(sha))
	return !r.IDOnly && (strings.HasPrefix(stored, r.Digits) || len(stored) >= 7 && strings.HasPrefix(r.Digits, stored))
}

// ValidateRepo accepts an owner/name that is safe in a URL, a path and a command line.
func ValidateRepo(repo string) error {
	owner, name, ok := strings.Cut(repo, "/")
	switch {
	case !ok || owner == "" || name == "" || len(repo) > 200 || strings.ContainsFunc(owner+name, notInRepoName):
		return errors.New("use owner/name, made of letters, digits, '.', '_' and '-'")
	case strings.ContainsAny(owner[:1], "._-"):
		return errors.New("use owner/name, where the owner starts with a letter or digit")
	case name == "." || name == ".." || name[0] == '-':
		return errors.New("use owner/name, where the name is not '.' or '..' and does not start with '-'")
	}
	return nil
}

func notInRepoName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '.' && r != '_' && r != '-'
}
