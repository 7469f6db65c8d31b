package ask

import (
	"context"
	"fmt"
	"strings"

	"egg-checkpoint/internal/text"
)

// Errors groups failures by what went wrong.
var Errors = Declaration[*ErrorsLookup, *ErrorGroups]{
	Description: Description{
		Name: "errors", Route: errorsRoute, Paged: []string{"errors"},
		Summary: "Show what keeps failing, and what preceded a pass",
		Detail: "The errors of the most sessions come first. What is quoted before a pass may or\n" +
			"may not be its cause.",
	},
	Defaults: func() *ErrorsLookup { return &ErrorsLookup{Limit: 10} },
	Answer: func(ctx context.Context, env *Env, r *ErrorsLookup) (*ErrorGroups, error) {
		found, err := env.Store.Errors(ctx, *r)
		if err != nil {
			return nil, err
		}
		found.Notes = nil
		if r.Like != nil && r.Like.Unused > 0 {
			found.Notes = append(found.Notes, fmt.Sprintf("Only the output's first %d errors were looked for, and not the other %s.",
				len(r.Like.Symptoms), text.Count(r.Like.Unused)))
		}
		switch shown := len(found.Groups); {
		case shown == 0:
			found.Notes = append(found.Notes, whyNoError(r, &found.Meta))
		case shown < found.Total:
			found.Notes = append(found.Notes, fmt.Sprintf("Showing %d of %s errors. Use --limit 0 for all.", shown, text.Count(found.Total)))
		}
		return found, nil
	},
}

func whyNoError(r *ErrorsLookup, meta *Meta) string {
	where := meta.Store
	if filter := r.Filter.String(); filter != "" {
		where += ", with " + filter
	}
	switch {
	case meta.NoStore:
		return meta.WhyEmpty(&r.Filter, "")
	case r.Like != nil:
		first, _, _ := strings.Cut(r.Like.Text, "\n")
		return fmt.Sprintf("No failure is like %.80q in %s. To look in all that was said and printed, try `search` with its words.", first, where)
	case r.AllTools:
		return fmt.Sprintf("No tool call failed in %s.", where)
	}
	return fmt.Sprintf("No shell command failed in %s. Add --all-tools for the other tools.", where)
}
