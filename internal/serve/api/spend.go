package api

import (
	"strings"

	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/query"
)

// countsResponses is a capability of every server that counts spend by response.
const countsResponses = "cost.by=branch"

// fillInForFirstServer completes the answer of a server that reads no responses, and tells of its doubts only in words.
func fillInForFirstServer(spending *query.Spending, request *query.SpendRequest) {
	for _, group := range spending.ByStatus {
		spending.ByCheckpoint = append(spending.ByCheckpoint, group.Models...)
	}
	for _, warning := range spending.Warnings {
		if warning.Kind == query.Approximate && strings.Contains(warning.Message, "too low") {
			spending.AddGap(spend.UnreadLine, 1)
		} else if warning.Kind == query.Approximate {
			spending.Overlapping = 1
		}
	}
	if filter := &request.Filter; request.ByCalendar() || filter.Since != 0 || filter.Until != 0 || filter.Branch != "" {
		spending.Warn(query.Note, "the server is too old to count by response, so spend has the time and branch of its checkpoint")
	}
}
