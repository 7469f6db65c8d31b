package recall

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/failure"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// A hint has at most hintSteps steps, in 300 tokens of four bytes.
const hintSteps, hintBytes = 4, 1200

// leastClarity lets through two edits of the file that the error names, or a few more with words about that error.
const leastClarity = 1.0

// selfEvident errors say all that there is to do.
var selfEvident = []string{"and not used", " is unused", "never used", "no new variables", "CONFLICT ("}

func needsNoHint(symptom failure.Symptom) bool {
	return symptom.Sort == failure.Vague || symptom.Sort == failure.Generic ||
		text.HasAny(symptom.Key, selfEvident)
}

func (r Recaller) hint(ctx context.Context, event agent.Event) (string, error) {
	symptoms := symptomsOf(event)
	if len(symptoms) == 0 {
		return "", nil
	}
	groups, err := r.Past.Errors(ctx, incident.PatternOf(symptoms))
	at := slices.IndexFunc(groups, func(group incident.Group) bool { return isWorthTelling(&group, symptoms) })
	if err != nil || at < 0 {
		return "", err
	}
	earlier := groups[at].Passed
	// The same command's next run may show the rest of these errors, for which another hint would be one too many.
	isNew := r.IsNew(fmt.Sprint(earlier.SessionID, " ", earlier.Pass.Entry))
	for _, symptom := range symptoms {
		isNew = r.IsNew(symptom.Key) && isNew
	}
	if !isNew {
		return "", nil
	}
	return hintOf(earlier, earlier.Printed(groups[at].Symptom)), nil
}

func isWorthTelling(group *incident.Group, symptoms []failure.Symptom) bool {
	earlier := group.Passed
	if earlier == nil || earlier.Pass.Clarity(earlier.Printed(group.Symptom)) < leastClarity {
		return false
	}
	isMessage := func(s failure.Symptom) bool { return s.Key == group.Symptom && s.Sort == failure.Message }
	before := failure.Symptoms(earlier.Excerpt)
	// A test fails for many reasons, so its name is not enough.
	return slices.ContainsFunc(symptoms, isMessage) ||
		agree(symptoms, before, failure.TestName) && agree(symptoms, before, failure.TestDetail, failure.Message)
}

// agree reports whether two failures share a symptom of some sorts, or neither has one.
func agree(one, other []failure.Symptom, sorts ...failure.SymptomSort) bool {
	hasSort := func(s failure.Symptom) bool { return slices.Contains(sorts, s.Sort) }
	isShared := func(s failure.Symptom) bool {
		return hasSort(s) && slices.ContainsFunc(other, func(o failure.Symptom) bool { return o.Key == s.Key })
	}
	return slices.ContainsFunc(one, isShared) || !slices.ContainsFunc(one, hasSort) && !slices.ContainsFunc(other, hasSort)
}

// hintOf leaves out steps until the hint fits.
func hintOf(failed *incident.Incident, errorText string) string {
	for steps := hintSteps; ; steps-- {
		s := layOut(failed, errorText, steps)
		if steps == 0 || len(s)+text.RecordOverhead <= hintBytes {
			return s
		}
	}
}

func layOut(failed *incident.Incident, errorText string, steps int) string {
	pass := failed.Pass.About(errorText, steps)
	var text strings.Builder
	fmt.Fprintf(&text, "On %.10s, another session met %s\n", failed.At, quote(errorText, 160))
	fmt.Fprintf(&text, "What preceded its pass, which may not be the cause:\n- failed %s\n", quote(failed.Subject, 100))
	for _, step := range pass.Steps {
		fmt.Fprintf(&text, "- %s %s%s\n", step.Kind, quote(step.Text, 240), changeOf(step.Removed, step.Added))
	}
	if pass.MoreSteps > 0 {
		fmt.Fprintf(&text, "- (%d more left out)\n", pass.MoreSteps)
	}
	fmt.Fprintf(&text, "- passed %s%s\n", quote(pass.Subject, 160), changeOf(pass.Removed, pass.Added))
	fmt.Fprintf(&text, "In full: egg-checkpoint transcript %s --offset %d --limit %d", failed.ID, failed.Entry-1, pass.Entry-failed.Entry+1)
	return text.String()
}

func changeOf(removed, added string) string {
	switch {
	case removed != "" && added != "":
		return ": " + quote(removed, 70) + " became " + quote(added, 140)
	case added != "":
		return ": added " + quote(added, 140)
	case removed != "":
		return ": removed " + quote(removed, 140)
	}
	return ""
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quote keeps stored text on one line and between quotation marks, in at most so many bytes.
func quote(content string, limit int) string {
	content = output.Safe(strings.Join(strings.Fields(content), " "))
	for characters := limit; ; characters = characters * 3 / 4 {
		quoted := quoteEscapes.Replace(text.Clip(content, characters))
		if len(quoted) <= limit+limit/4 {
			return `"` + quoted + `"`
		}
	}
}
