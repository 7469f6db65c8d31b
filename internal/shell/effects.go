package shell

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/internal/text"

	"mvdan.cc/sh/v3/syntax"
)

// Write is text that a command puts in a file. Path is as the command has it, after any `cd`.
type Write struct {
	Path, Text string
	Appends    bool
}

// Writes finds the files that a command writes from a heredoc, or from what `echo` and `printf` are given.
// Like Removals and CommitSubjects, it finds none in a command that is not valid shell or is over a limit.
func Writes(command string) []Write {
	if !mentions(command, "<<", "echo ", "printf ") || !mentions(command, ">", "tee ") {
		return nil
	}
	piped := map[*syntax.Stmt]string{}
	return collect(command, func(s statement) (writes []Write) {
		if pipe, ok := s.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
			piped[pipe.Y] = printedBy(pipe.X, "")
		}
		targets := targetsOf(s)
		if len(targets) == 0 {
			return nil
		}
		text := printedBy(s.Stmt, piped[s.Stmt])
		for _, target := range targets {
			isFile := target.Path != "" && !strings.HasPrefix(target.Path, "/dev/")
			if isFile && text != "" && s.parser.repeat(len(text)) {
				writes = append(writes, Write{s.pathOf(target.Path), text, target.Appends})
			}
		}
		return writes
	})
}

// targetsOf lists the files that a statement's output goes to.
func targetsOf(s statement) (targets []Write) {
	for _, redirect := range s.Redirs {
		isOutput := redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut || redirect.Op == syntax.RdrClob
		if isOutput && (redirect.N == nil || redirect.N.Value == "1") {
			targets = append(targets, Write{Path: valueOf(redirect.Word.Parts, " "), Appends: redirect.Op == syntax.AppOut})
		}
	}
	if len(s.words) > 0 && s.words[0] == "tee" {
		appends := slices.Contains(s.words, "-a")
		for _, file := range withoutOptions(s.words[1:]) {
			targets = append(targets, Write{Path: file, Appends: appends})
		}
	}
	return targets
}

// Removals finds the files that a command gives to `rm` or `git rm`.
func Removals(command string) []string {
	if !mentions(command, "rm ") {
		return nil
	}
	return collect(command, func(s statement) (files []string) {
		words := s.words
		if len(words) > 0 && words[0] == "git" {
			words = words[1:]
		}
		if len(words) == 0 || words[0] != "rm" || slices.Contains(words, "--cached") {
			return nil
		}
		for _, file := range withoutOptions(words[1:]) {
			files = append(files, s.pathOf(file))
		}
		return files
	})
}

// CommitSubjects has an item for each `git commit` in a command: the first line of its message, or "" if the command has none.
func CommitSubjects(command string) []string {
	if !mentions(command, "git") || !mentions(command, "commit") {
		return nil
	}
	return collect(command, func(s statement) []string {
		at := slices.IndexFunc(s.words, func(word string) bool { return path.Base(word) == "git" })
		if at < 0 || at > maxWrapperWords || slices.Contains(notWrappers, s.words[0]) {
			return nil
		}
		verb, arguments := GitVerb(s.words[at+1:])
		if verb != "commit" || slices.Contains(arguments, "--dry-run") {
			return nil
		}
		message, found := messageIn(arguments)
		if !found {
			message = heredocOf(s.Stmt)
		}
		subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
		return []string{strings.TrimSpace(subject)}
	})
}

// maxWrapperWords is how many words may stand before `git`, as in `timeout 60 git commit`.
const maxWrapperWords = 3

// notWrappers take "git commit" as words, or run it somewhere else.
var notWrappers = []string{"echo", "printf", "grep", "rg", "man", "tldr", "which", "ssh", "docker"}

// GitVerb skips git's own options among the words after `git`, and returns the subcommand and its arguments.
func GitVerb(words []string) (verb string, arguments []string) {
	for i := 0; i < len(words); i++ {
		if words[i] == "-C" || words[i] == "-c" {
			i++
		} else if !strings.HasPrefix(words[i], "-") {
			return words[i], words[i+1:]
		}
	}
	return "", nil
}

// messageIn finds the first message among the arguments of `git commit`.
func messageIn(arguments []string) (message string, found bool) {
	for i, word := range arguments {
		if message, found := strings.CutPrefix(word, "--message="); found {
			return message, true
		}
		isShort := strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "m")
		if (isShort || word == "--message") && i+1 < len(arguments) {
			return arguments[i+1], true
		}
	}
	return "", false
}

// statement is one that a command holds at any depth, with the values of its words.
type statement struct {
	*syntax.Stmt
	words  []string
	folder string
	parser *parser
}

func (s statement) pathOf(file string) string { return s.parser.resolve(s.folder, file) }

// collect joins what find returns for each statement of a command, in order.
func collect[T any](command string, find func(statement) []T) (found []T) {
	p := newParser(command)
	file := p.parse(command)
	if file == nil {
		return nil
	}
	folder := ""
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, ok := node.(*syntax.Stmt); ok {
			words := valuesOf(stmt)
			if len(words) == 2 && words[0] == "cd" {
				folder = p.resolve(folder, words[1])
			}
			found = append(found, find(statement{stmt, words, folder, p})...)
		}
		return p.err == nil
	})
	if p.err != nil {
		return nil
	}
	return found
}

// mentions reports whether a command has any of some texts. Most commands have none, and need not be parsed.
func mentions(command string, texts ...string) bool {
	return text.HasAny(command, texts)
}

func withoutOptions(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.HasPrefix(word, "-") })
}
