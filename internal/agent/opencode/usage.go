package opencode

import (
	"strings"

	"egg-checkpoint/checkpoint"
)

// spend is what a message or one of its steps used. The input leaves out the cache.
type spend struct {
	Cost   float64 `json:"cost"`
	Tokens struct {
		Total     int64 `json:"total"`
		Input     int64 `json:"input"`
		Output    int64 `json:"output"`
		Reasoning int64 `json:"reasoning"`
		Cache     struct {
			Read  int64 `json:"read"`
			Write int64 `json:"write"`
		} `json:"cache"`
	} `json:"tokens"`
}

// output adds the reasoning where it is not in the output already, which depends on the version and the provider.
func (s spend) output(provider string) int64 {
	n := s.Tokens
	isApart := n.Reasoning > n.Output || strings.HasPrefix(provider, "google")
	if n.Total > 0 {
		isApart = n.Input+n.Cache.Read+n.Cache.Write+n.Output < n.Total
	}
	if isApart {
		return n.Output + n.Reasoning
	}
	return n.Output
}

// apart marks the reasoning as not in the output, which it never is in OpenCode 2.
func (s spend) apart() spend {
	n := &s.Tokens
	n.Total = n.Input + n.Cache.Read + n.Cache.Write + n.Output + n.Reasoning
	return s
}

func (s spend) less(other spend) spend {
	n, o := &s.Tokens, other.Tokens
	n.Input, n.Output, n.Reasoning = n.Input-o.Input, n.Output-o.Output, n.Reasoning-o.Reasoning
	n.Cache.Read, n.Cache.Write = n.Cache.Read-o.Cache.Read, n.Cache.Write-o.Cache.Write
	s.Cost -= other.Cost
	return s
}

func (s spend) response(m model, at checkpoint.Time) checkpoint.Response {
	// Less than this is what rounding leaves of a subtraction.
	const leastCost = 1e-9
	n := s.Tokens
	response := checkpoint.Response{At: at}
	response.Model, response.Subscription = m.ID, strings.HasPrefix(m.Provider, "github-copilot")
	response.Tokens = checkpoint.Tokens{Input: n.Input, Output: s.output(m.Provider), CacheRead: n.Cache.Read, CacheWrite: n.Cache.Write}
	if s.Cost >= leastCost {
		response.AgentCost = s.Cost
	}
	return response
}

func (r *reader) use(id string, m model, at checkpoint.Time, s spend) { r.count(id, s.response(m, at)) }

func (r *reader) count(id string, response checkpoint.Response) {
	r.Use(id, response)
	r.dollars, r.last = r.dollars+response.AgentCost, max(r.last, response.At)
}
