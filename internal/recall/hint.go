package recall

import (
	"context"
	"fmt"
	"strings"

	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/failures"
	"egg-checkpoint/internal/analysis/incident"
	"egg-checkpoint/internal/analysis/record"
	"egg-checkpoint/output"
)

// hintBytes is 300 tokens of four bytes.
const hintBytes = 1200

func isTelling(symptom failures.Symptom) bool { return true }

func (r Recaller) hint(ctx context.Context, event Event) (string, error) {
	symptoms := event.symptoms()
	if len(symptoms) == 0 {
		return "", nil
	}
	groups, err := r.Past.Errors(ctx, incident.PatternOf(symptoms))
	if err != nil {
		return "", err
	}
	for _, group := range groups {
		if group.Passed == nil {
			continue
		}
		isNew := r.IsNew(fmt.Sprint(group.Passed.SessionID, group.Passed.Pass.Entry))
		for _, symptom := range symptoms {
			isNew = r.IsNew(symptom.Key) && isNew
		}
		if !isNew {
			return "", nil
		}
		return hintOf(&group), nil
	}
	return "", nil
}

// hintOf leaves out steps until the hint fits.
func hintOf(group *incident.Group) string {
	for steps := len(group.Passed.Pass.Steps); ; steps-- {
		text := layOut(group, steps)
		if steps == 0 || len(text)+record.Overhead <= hintBytes {
			return text
		}
	}
}

func layOut(group *incident.Group, steps int) string {
	failed := group.Passed
	pass := failed.Pass.About(group.Error, steps)
	var text strings.Builder
	fmt.Fprintf(&text, "On %.10s, another session met %s\n", failed.At, quote(group.Error, 160))
	fmt.Fprintf(&text, "What preceded its pass, which may not be the cause:\n- failed %s\n", quote(failed.Subject, 100))
	for _, step := range pass.Steps {
		fmt.Fprintf(&text, "- %s %s", step.Kind, quote(step.Text, 300))
		if step.Removed+step.Added != "" {
			fmt.Fprintf(&text, ": %s became %s", quote(step.Removed, 70), quote(step.Added, 140))
		}
		text.WriteString("\n")
	}
	if pass.MoreSteps > 0 {
		fmt.Fprintf(&text, "- (%d more left out)\n", pass.MoreSteps)
	}
	fmt.Fprintf(&text, "- passed %s\n", quote(pass.Subject, 160))
	fmt.Fprintf(&text, "In full: egg-checkpoint transcript %s --offset %d --limit %d", failed.ID, failed.Entry-1, pass.Entry-failed.Entry+1)
	return text.String()
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quote keeps stored text on one line and between quotation marks, in at most so many bytes.
func quote(text string, limit int) string {
	text = output.Safe(strings.Join(strings.Fields(text), " "))
	for characters := limit; ; characters = characters * 3 / 4 {
		quoted := quoteEscapes.Replace(digest.Clip(text, characters))
		if len(quoted) <= limit+limit/4 {
			return `"` + quoted + `"`
		}
	}
}
