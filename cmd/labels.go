package cmd

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/completions"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/config"
)

// labelVariables are what a sandbox sets to say what its agent is working on, by the flag that overrides each.
var labelVariables = map[string]string{
	"pipeline": "EGG_PIPELINE_ID", "issue": "EGG_ISSUE_NUMBER", "pr": "EGG_PR_NUMBER",
	"phase": "EGG_PIPELINE_PHASE", "agent-type": "EGG_AGENT_ROLE", "status": "EGG_SESSION_STATUS",
	"person": "EGG_CHECKPOINT_PERSON",
}

// labelFlags take the same values as the filters that will later find them.
type labelFlags struct{ flags *pflag.FlagSet }

func (l *labelFlags) addFlags(command *cobra.Command) {
	l.flags = command.Flags()
	for _, option := range checkpoint.Options() {
		if variable, isLabel := labelVariables[option.Flag]; isLabel {
			l.flags.Var(&config.TextFlag{Placeholder: option.Placeholder}, option.Flag, option.Usage+"; else "+variable)
			completions.Values(command, option.Flag, option.Values)
		}
	}
}

// environmentLabels passes over a variable that it cannot use: the record matters more than its label.
func (a *app) environmentLabels() (labels checkpoint.Filter) {
	for _, option := range checkpoint.Options() {
		variable := labelVariables[option.Flag]
		if value := os.Getenv(variable); strings.TrimSpace(value) != "" {
			if err := option.Set(&labels, value, a.now()); err != nil {
				a.streams.Warnf("ignoring %s=%.80q: %v", variable, value, err)
			}
		}
	}
	return labels
}

func (l *labelFlags) labels(a *app) (agent.Labels, error) {
	return l.over(a.environmentLabels(), a)
}

// over returns the labels of f, with those that were given as flags in their place.
func (l *labelFlags) over(f checkpoint.Filter, a *app) (agent.Labels, error) {
	for _, option := range checkpoint.Options() {
		if labelVariables[option.Flag] == "" || !l.flags.Changed(option.Flag) {
			continue
		}
		value := l.flags.Lookup(option.Flag).Value.String()
		err := option.Set(&f, value, a.now())
		if err == nil && option.Values != nil {
			_, err = checkpoint.OneOf(value, option.Values)
		}
		if err != nil {
			return agent.Labels{}, invalidFlag(option.Flag, value, err)
		}
	}
	return agent.Labels{
		Pipeline: f.Pipeline, Issue: f.Issue, PR: f.PR, Phase: f.Phase, Role: f.Agent, Status: f.Status, Person: f.Person,
	}, nil
}

// given returns the label flags as they were typed.
func (l *labelFlags) given() (flags []string) {
	l.flags.Visit(func(flag *pflag.Flag) {
		if labelVariables[flag.Name] != "" {
			flags = append(flags, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return flags
}
