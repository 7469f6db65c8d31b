package session

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// deedOf names what a session did: by its pull request, a commit or its plan. It is "" if all of those are chores.
func deedOf(c *checkpoint.Checkpoint) string {
	var pulls, commits, plans []string
	for i := range c.ToolCalls {
		if call := &c.ToolCalls[i]; !call.Failed() {
			pulls, plans = append(pulls, pullTitleOf(call)), append(plans, planOf(call))
		}
	}
	for _, commit := range CommitsOf(c) {
		commits = append(commits, commit.Subject)
	}
	for _, request := range Requests(c.Transcript.Messages, 0) {
		if request.Author == ByAgent {
			plans = append(plans, request.Text)
		}
	}
	for _, said := range slices.Concat(pulls, commits, plans) {
		if said == "" {
			continue
		}
		if title := TitleLine(said); !IsChore(title) {
			return title
		}
	}
	return ""
}

// pullTitleOf returns the title of the pull request that a call opened, with a host's command or with its tool.
func pullTitleOf(call *checkpoint.ToolCall) string {
	if strings.HasSuffix(call.Name, "create_pull_request") || strings.HasSuffix(call.Name, "create_merge_request") {
		return parametersOf(call).Title
	}
	command := commandWith(call, "r create")
	if command == "" {
		return ""
	}
	parsed, _ := shell.Parse(command)
	for _, step := range parsed.Steps {
		verb := slices.Index(step.Words, "create")
		flag := slices.IndexFunc(step.Words, func(word string) bool { return word == "--title" || word == "-t" })
		opensOne := verb > 0 && (step.Words[verb-1] == "pr" || step.Words[verb-1] == "mr")
		if opensOne && flag > verb && flag+1 < len(step.Words) && !strings.HasPrefix(step.Words[flag+1], "$") {
			return step.Words[flag+1]
		}
	}
	return ""
}

func planOf(call *checkpoint.ToolCall) string {
	if strings.EqualFold(strings.ReplaceAll(call.Name, "_", ""), "ExitPlanMode") {
		return parametersOf(call).Plan
	}
	return ""
}

type namingParameters struct {
	Title string `json:"title"`
	Plan  string `json:"plan"`
}

func parametersOf(call *checkpoint.ToolCall) (parameters namingParameters) {
	// Parameters of another shape name nothing.
	_ = checkpoint.Decode(call.Parameters, &parameters)
	return parameters
}

// placeOf says where a session worked: the first files that it changed, or else its branch, if that is one for a piece of work.
func placeOf(c *checkpoint.Checkpoint) string {
	const named = 2
	var names []string
	seen := map[string]bool{}
	for _, file := range c.Files {
		if name := path.Base(CleanPath(file.Path)); file.Changes() && !seen[name] && (file.Relative != "" || c.CheckoutPath == "") {
			names, seen[name] = append(names, name), true
		}
	}
	switch {
	case len(names) > named:
		return strings.Join(names[:named], ", ") + " and " + text.Count(len(names)-named) + " more"
	case len(names) > 0:
		return strings.Join(names, ", ")
	case !IsChore(string(c.Branch)):
		return string(c.Branch)
	}
	return ""
}
