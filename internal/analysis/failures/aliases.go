package failures

// The names under which the cache knows two types.
type (
	// Step is Invocation.
	Step = Invocation
	// Debt is Requirement.
	Debt = Requirement
)
