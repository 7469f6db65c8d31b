// Package completions completes commands, flag values and checkpoint ids in a shell.
// The scripts in this folder are the output of `egg-checkpoint completion SHELL`.
package completions

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/output"
)

// mostChoices is already more than anyone reads.
const mostChoices = 200

const inOrder = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder

// Shells lists the shells that have a script.
func Shells() []string { return []string{"bash", "zsh", "fish", "powershell"} }

// Script returns the script for one of Shells.
func Script(root *cobra.Command, shell string) ([]byte, error) {
	var script bytes.Buffer
	var err error
	switch shell {
	case "bash":
		err = root.GenBashCompletionV2(&script, true)
	case "zsh":
		err = root.GenZshCompletion(&script)
	case "fish":
		err = root.GenFishCompletion(&script, true)
	case "powershell":
		err = root.GenPowerShellCompletionWithDesc(&script)
	default:
		err = fmt.Errorf("there is no completion script for %q", shell)
	}
	return script.Bytes(), err
}

// Known returns the checkpoints that are at hand without the network, newest first.
type Known func(*cobra.Command) []checkpoint.Summary

func register(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, complete); err != nil {
		// Only a mistake in the program gets here, and any test of it would.
		panic(err)
	}
}

// Values completes a flag from a list. With none, it only stops the shell from offering files.
func Values(command *cobra.Command, flag string, values []string) {
	register(command, flag, cobra.FixedCompletions(values, inOrder))
}

// Filter completes a filter's flag from its allowed values, or else from those in the store.
func Filter(command *cobra.Command, option checkpoint.Option, known Known) {
	switch {
	case option.Values != nil:
		Values(command, option.Flag, option.Values)
	case option.Flag == "since" || option.Flag == "until":
		Values(command, option.Flag, []string{"1h", "today", "yesterday", "1w"})
	case option.Flag != "file":
		register(command, option.Flag, func(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return storedValues(option, known(command), typed), inOrder
		})
	}
}

func storedValues(option checkpoint.Option, summaries []checkpoint.Summary, typed string) (values []cobra.Completion) {
	seen := map[string]bool{}
	for _, s := range summaries {
		value := option.Value(&checkpoint.Filter{
			Pipeline: string(s.Pipeline), Issue: s.Issue, PR: s.PR, Session: s.SessionID, Branch: string(s.Branch), Repo: string(s.Repo),
			Person: personWord(s.Person),
		})
		if !seen[value] && strings.HasPrefix(value, typed) && isPlainWord(value) {
			seen[value] = true
			values = append(values, value)
		}
		if len(values) == mostChoices {
			break
		}
	}
	return values
}

// personWord is a name for a person that needs no quoting: the first word of their name, or the start of their address.
func personWord(person checkpoint.Label) string {
	word, _, _ := strings.Cut(strings.ReplaceAll(checkpoint.PersonName(person), "@", " "), " ")
	return strings.ToLower(word)
}

// isPlainWord keeps stored text that a shell could expand off the command line.
func isPlainWord(text string) bool {
	return text != "" && text[0] != '-' && !strings.ContainsFunc(text, func(r rune) bool { return !isPlain(r) })
}

func isPlain(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("-_./", r)
}

// Checkpoints completes a first argument with checkpoints' ids or, once a part of one is typed, with sessions' ids and commits.
func Checkpoints(known Known) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, inOrder
		}
		offered := map[string]bool{}
		for _, s := range known(command) {
			for _, name := range namesOf(&s, typed) {
				if !offered[name] && isPlainWord(name) && len(choices) < mostChoices {
					offered[name] = true
					choices = append(choices, cobra.CompletionWithDesc(name, describe(&s)))
				}
			}
		}
		return choices, inOrder
	}
}

// namesOf lists the names of a checkpoint that begin with what was typed. Its own id stands for the others.
func namesOf(s *checkpoint.Summary, typed string) []string {
	if strings.HasPrefix(s.ID, typed) {
		return []string{s.ID}
	}
	return slices.DeleteFunc([]string{string(s.CommitSHA), s.SessionID}, func(name string) bool { return !strings.HasPrefix(name, typed) })
}

// describe tells checkpoints apart: by role in a pipeline, and else by person and title. It keeps only plain words.
func describe(s *checkpoint.Summary) string {
	words := []string{s.AgentType, string(s.Pipeline), string(s.Status)}
	if s.AgentType == checkpoint.UnknownAgent && s.Pipeline == "" {
		words = append([]string{personWord(s.Person)}, strings.Fields(string(s.Title))...)
	}
	words = slices.DeleteFunc(words, func(word string) bool { return !isPlainWord(word) })
	return output.Truncate(strings.Join(append([]string{s.CreatedAt.String()[:len(time.DateOnly)]}, words...), " "), 80)
}
