package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/text"

	"egg-checkpoint/internal/redact"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/layout"
)

// accept redacts again, since not every sender is our client.
func accept(sent []byte, scope store.Scope) (store.Addition, error) {
	// Readers disagree on which of two values counts, so one of them would escape the checks below.
	if !jsontext.Value(sent).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return store.Addition{}, errors.New("a key is given twice")
	}
	redactor, err := redact.New()
	if err != nil {
		return store.Addition{}, err
	}
	content, err := text.MapJSONStrings(sent, func(name, text string) string {
		redacted, _ := redactor.Field(name, text)
		return redacted
	})
	if err == nil {
		content, err = layout.Encode(json.RawMessage(content))
	}
	if err == nil {
		content, err = scope.Stamp(content)
	}
	if err == nil && len(content) > checkpoint.MaxCheckpointSize {
		err = disk.TooLarge(checkpoint.MaxCheckpointSize)
	}
	if err != nil {
		return store.Addition{}, err
	}
	c, err := checkpoint.Parse(content)
	if err != nil {
		return store.Addition{}, err
	}
	problems := layout.Check(c, content)
	if storedType, _ := checkpoint.StoredType(c.AgentType); storedType != c.AgentType {
		problems = append(problems, "agent_type is not one of the format's")
	}
	problems = append(problems, overLimits(c)...)
	if len(problems) > 0 {
		return store.Addition{}, errors.New(strings.Join(problems, "; "))
	}
	return store.Addition{Summary: c.Summarize(), Content: func() ([]byte, error) { return content, nil }}, nil
}

// Labels go into the index, the sums and the tables that all of a store's users share, so no writer may swell them.
const (
	maxLabelBytes = 2000
	maxSpendKinds = 1000
)

// overLimits names each limit that a checkpoint is over.
func overLimits(c *checkpoint.Checkpoint) (problems []string) {
	type spendKind struct {
		model, branch string
		billing       checkpoint.Billing
	}
	kinds, longestOfSpend := map[spendKind]bool{}, 0
	note := func(kind spendKind) {
		kinds[kind] = true
		longestOfSpend = max(longestOfSpend, len(kind.model)+len(kind.branch)+len(kind.billing.Mode)+len(kind.billing.Region))
	}
	unrecorded := 0
	if c.Usage != nil {
		for _, what := range c.Usage.Unrecorded {
			unrecorded += len(what) + 1
		}
		for _, part := range slices.Concat(c.Usage.ByModel, c.Usage.WithCopies) {
			note(spendKind{model: part.Model})
		}
		for _, response := range c.Usage.Responses {
			note(spendKind{response.Model, response.Branch, response.Billing})
		}
	}
	for name, size := range map[string]int{
		"session_id, branch and pipeline_id together": len(c.SessionID) + len(c.Branch) + len(c.Pipeline),
		"title": len(c.Title), "person": len(c.Person), "program": len(c.Program), "opening": len(c.Opening), "repo": len(c.Repo),
		"agent_role": len(c.Session.Role), "model": len(c.Session.Model), "a response's model and branch": longestOfSpend,
		"all of unrecorded": unrecorded,
	} {
		if size > maxLabelBytes {
			problems = append(problems, fmt.Sprintf("%s: over %s bytes", name, text.Count(maxLabelBytes)))
		}
	}
	if len(kinds) > maxSpendKinds {
		problems = append(problems, fmt.Sprintf("token_usage has over %s combinations of model, branch and billing", text.Count(maxSpendKinds)))
	}
	slices.Sort(problems)
	return problems
}
