package checkpoint

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Filter selects checkpoints. Its fields are ANDed, and an empty one selects all.
type Filter struct {
	Branch, Session, Trigger, Status, Phase, Pipeline, Repo string
	// Agent is a stored agent type or a finer role.
	Agent     string
	Issue, PR Number
	// Since and Until are both included.
	Since, Until Time
	// File is a path, a folder or a glob.
	File string
	// Person is a name, a word of one, or an e-mail address. Program is one of Programs.
	Person, Program string
	// Home lists the names of the asker's own repository, with commas between. It rules out the checkpoints that name another,
	// since every repository has a branch main and a file README.md. It is no Option: the asker's checkout sets it.
	Home string
	// Work, if set, stands for PR outside pipelines. Without a PR, it alone selects. It is no Option: it is worked out from PR.
	Work *Work
}

// Option declares one field of a Filter for every front end: flags, URL parameters and tool arguments.
type Option struct {
	// Flag is the name on the command line.
	Flag  string
	Usage string
	// Placeholder stands for the value in help.
	Placeholder string
	// Values lists what is allowed, where that is a short list.
	Values  []string
	Numeric bool
	// Protocol is the first version of our server's protocol that knows it, if it came after the second.
	Protocol int

	set func(f *Filter, value string, now time.Time) error
	get func(f *Filter) string
}

// Parameter is the option's name in URLs and JSON.
func (o Option) Parameter() string { return strings.ReplaceAll(o.Flag, "-", "_") }

// Value is the option's value in f, spelled so that parsing gives it back; "" if it is not set.
func (o Option) Value(f *Filter) string { return o.get(f) }

// Set reads a value into f, which an error leaves as it was. Ages count back from now, and dates are in its zone.
func (o Option) Set(f *Filter, value string, now time.Time) error {
	changed, err := *f, ErrEmptyValue
	value = strings.TrimSpace(value)
	if value != "" {
		err = o.set(&changed, value, now)
	}
	if err == nil {
		*f = changed
	}
	return err
}

// Options declares the filter.
func Options() []Option {
	return []Option{
		textOption("pipeline", "ID", "Pipeline, such as issue-101", func(f *Filter) *string { return &f.Pipeline }, nil),
		numberOption("issue", "Issue number", func(f *Filter) *Number { return &f.Issue }),
		pullOption(),
		agentOption(),
		listOption("phase", "Pipeline phase", Phases(), func(f *Filter) *string { return &f.Phase }),
		listOption("status", "How the session ended", Statuses(), func(f *Filter) *string { return &f.Status }),
		listOption("trigger", "What made the checkpoint", Triggers(), func(f *Filter) *string { return &f.Trigger }),
		textOption("session", "ID", "Session id, or the start of a long one", func(f *Filter) *string { return &f.Session }, nil),
		textOption("branch", "NAME", "Branch that the agent worked on", func(f *Filter) *string { return &f.Branch }, nil),
		textOption("person", "NAME", "Person, by name or e-mail address", func(f *Filter) *string { return &f.Person }, nil),
		programOption(),
		textOption("repo", "OWNER/NAME", "Repository that the agent worked in", func(f *Filter) *string { return &f.Repo },
			func(repo string) (string, error) { return repo, ValidateRepo(repo) }),
		textOption("file", "PATH|GLOB", "File or folder that the agent touched", func(f *Filter) *string { return &f.File }, cleanFilePattern),
		{
			Flag: "since", Placeholder: "WHEN", Usage: "From this date, time or age (2026-03-08, 2d)",
			get: func(f *Filter) string { return f.Since.String() },
			set: func(f *Filter, value string, now time.Time) (err error) {
				f.Since, _, err = parseSpan(value, now)
				return err
			},
		},
		{
			Flag: "until", Placeholder: "WHEN", Usage: "Up to this time or age, or through this date",
			get: func(f *Filter) string { return f.Until.String() },
			set: func(f *Filter, value string, now time.Time) (err error) {
				_, f.Until, err = parseSpan(value, now)
				return err
			},
		},
	}
}

func textOption(flag, placeholder, usage string, field func(*Filter) *string, clean func(string) (string, error)) Option {
	return Option{
		Flag: flag, Placeholder: placeholder, Usage: usage,
		get: func(f *Filter) string { return *field(f) },
		set: func(f *Filter, value string, _ time.Time) (err error) {
			if clean != nil {
				value, err = clean(value)
			}
			*field(f) = value
			return err
		},
	}
}

func listOption(flag, usage string, values []string, field func(*Filter) *string) Option {
	option := textOption(flag, strings.ToUpper(flag), usage, field, func(value string) (string, error) { return OneOf(value, values) })
	option.Values = values
	return option
}

// agentOption takes any name, since a store may hold types of its own. The query checks it against the store.
func agentOption() Option {
	option := textOption("agent-type", "TYPE", "Agent type or finer role", func(f *Filter) *string { return &f.Agent },
		func(value string) (string, error) { return Keyword(value), nil })
	option.Values = Agents()
	return option
}

func programOption() Option {
	option := textOption("program", "NAME", "Agent program", func(f *Filter) *string { return &f.Program },
		func(value string) (string, error) {
			program := strings.ReplaceAll(Keyword(value), "_", "-")
			if !slices.Contains(Programs(), program) {
				return "", fmt.Errorf("use one of: %s", strings.Join(Programs(), ", "))
			}
			return program, nil
		})
	option.Values = Programs()
	return option
}

func numberOption(flag, usage string, field func(*Filter) *Number) Option {
	return Option{
		Flag: flag, Placeholder: "NUMBER", Usage: usage, Numeric: true,
		get: func(f *Filter) string { return field(f).String() },
		set: func(f *Filter, value string, _ time.Time) error {
			number, err := strconv.ParseInt(strings.TrimPrefix(value, "#"), 10, 64)
			if err != nil || number < 1 {
				return errors.New("use a number from 1 up, such as 42 or #42")
			}
			*field(f) = Number(number)
			return nil
		},
	}
}

// pullOption also takes a pull request's address, which names its repository too.
func pullOption() Option {
	option := numberOption("pr", "Pull request, with all its work", func(f *Filter) *Number { return &f.PR })
	setNumber := option.set
	option.set = func(f *Filter, value string, now time.Time) error {
		if address, err := url.Parse(value); err == nil && address.Host != "" {
			repo, rest, _ := strings.Cut(strings.Replace(address.Path, "/-/merge_requests/", "/pull/", 1), "/pull/")
			f.Repo = strings.TrimPrefix(repo, "/")
			value, _, _ = strings.Cut(rest, "/")
		}
		return setNumber(f, value, now)
	}
	return option
}

// OneOf returns the listed value that text spells, or an error that names them all.
func OneOf(text string, values []string) (string, error) {
	if keyword := Keyword(strings.TrimSpace(text)); slices.Contains(values, keyword) {
		return keyword, nil
	}
	return "", fmt.Errorf("use one of: %s", strings.Join(values, ", "))
}

// ErrEmptyValue refuses an empty value, which is usually an unset shell variable and must not select everything.
var ErrEmptyValue = errors.New("give it a value, or leave it out")

// String spells the filter as flags.
func (f *Filter) String() string {
	var words []string
	for _, option := range Options() {
		if value := option.Value(f); value != "" {
			words = append(words, "--"+option.Flag, ShellWord(value))
		}
	}
	return strings.Join(words, " ")
}

// ShellWord quotes text, where needed, so that a POSIX shell takes it as one word and expands nothing.
func ShellWord(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return notInRepoName(r) && !strings.ContainsRune("/:=", r) }) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return text
}
