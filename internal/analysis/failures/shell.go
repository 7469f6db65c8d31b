package failures

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Step is one program that a shell command runs, with its arguments.
type Step struct {
	// Folder is where the command's own `cd` led, if it has one.
	Folder string   `json:"folder,omitzero"`
	Words  []string `json:"words"`
}

// scriptStep is a step in its place in a command.
type scriptStep struct {
	Step
	// hidden says that the command's exit code does not depend on this step's.
	hidden bool
	// filters are the programs that its output is piped through. redirected says that some of it goes to a file.
	filters    [][]string
	redirected bool
}

// script is a parsed shell command.
type script struct {
	steps []scriptStep
	// written has the files that output is sent to.
	written []string

	source, folder string
}

// parse splits a command into its steps. One that is not valid shell, as after a cut, is a single step.
func parse(command string) *script {
	s := &script{}
	s.addSource(command, scriptStep{})
	return s
}

func (s *script) addSource(source string, around scriptStep) {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		around.hidden = around.hidden || strings.ContainsAny(source, "|;\n")
		s.addWords(strings.Fields(source), around)
		return
	}
	outer := s.source
	s.source = source
	s.addList(file.Stmts, around)
	s.source = outer
}

func (s *script) addList(statements []*syntax.Stmt, around scriptStep) {
	for i, statement := range statements {
		inner := around
		inner.hidden = around.hidden || i < len(statements)-1
		s.add(statement, inner)
	}
}

func (s *script) add(statement *syntax.Stmt, around scriptStep) {
	if statement == nil {
		return
	}
	around.hidden = around.hidden || statement.Negated || statement.Background
	around.redirected = s.noteRedirects(statement.Redirs) || around.redirected || statement.Background
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		s.addWords(append(s.wordsOf(command), s.inputOf(statement.Redirs)...), around)
	case *syntax.BinaryCmd:
		s.addPair(command, around)
	case *syntax.Subshell:
		outer := s.folder
		s.addList(command.Stmts, around)
		s.folder = outer
	case *syntax.Block:
		s.addList(command.Stmts, around)
	case *syntax.TimeClause:
		s.add(command.Stmt, around)
	case *syntax.ForClause:
		around.hidden = true
		s.addList(command.Do, around)
	case *syntax.DeclClause, nil:
	default:
		s.addWords([]string{s.text(command)}, around)
	}
}

func (s *script) addPair(pair *syntax.BinaryCmd, around scriptStep) {
	left := around
	left.hidden = around.hidden || pair.Op != syntax.AndStmt
	if pair.Op == syntax.AndStmt || pair.Op == syntax.OrStmt {
		s.add(pair.X, left)
		around.hidden = left.hidden
		s.add(pair.Y, around)
		return
	}
	first := len(s.steps)
	s.add(pair.Y, around)
	readers := slices.Clone(s.steps[first:])
	s.steps = s.steps[:first]
	for _, reader := range readers {
		left.filters, left.redirected = append(slices.Clone(left.filters), reader.Words), reader.redirected
		if reader.Words[0] == "tee" {
			s.written = append(s.written, reader.Words[1:]...)
		}
	}
	s.add(pair.X, left)
	// What only trims the output is no step of its own.
	s.steps = append(s.steps, slices.DeleteFunc(readers, func(reader scriptStep) bool { return roleOf(reader.Words) == looks })...)
}

func (s *script) addWords(words []string, around scriptStep) {
	switch {
	case len(words) == 0:
	case words[0] == "cd" && len(words) == 2 && path.IsAbs(words[1]):
		s.folder = path.Clean(words[1])
	case words[0] == "cd" && len(words) == 2:
		s.folder = strings.TrimPrefix(path.Join(s.folder, words[1])+"/", "./")
		s.folder = strings.TrimSuffix(s.folder, "/")
	case len(words) == 3 && slices.Contains([]string{"sh", "bash", "zsh"}, path.Base(words[0])) && (words[1] == "-c" || words[1] == "-lc"):
		s.addSource(words[2], around)
	default:
		around.Step = Step{s.folder, words}
		s.steps = append(s.steps, around)
	}
}

func (s *script) noteRedirects(redirects []*syntax.Redirect) (toFile bool) {
	for _, redirect := range redirects {
		if slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, redirect.Op) {
			s.written, toFile = append(s.written, s.unquoted(redirect.Word.Parts)), true
		}
	}
	return toFile
}

// inputOf returns what a step reads, since the same program with another input is another step.
func (s *script) inputOf(redirects []*syntax.Redirect) (words []string) {
	for _, redirect := range redirects {
		if redirect.Hdoc != nil {
			words = append(words, "<<"+s.unquoted(redirect.Hdoc.Parts))
		} else if redirect.Op == syntax.RdrIn || redirect.Op == syntax.WordHdoc {
			words = append(words, "<"+s.unquoted(redirect.Word.Parts))
		}
	}
	return words
}

func (s *script) wordsOf(call *syntax.CallExpr) (words []string) {
	if len(call.Args) == 0 {
		return nil
	}
	for _, assignment := range call.Assigns {
		words = append(words, s.text(assignment))
	}
	for _, word := range call.Args {
		words = append(words, s.unquoted(word.Parts))
	}
	return words
}

// unquoted takes the quotes off a word, and expands nothing.
func (s *script) unquoted(parts []syntax.WordPart) (word string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word += part.Value
		case *syntax.SglQuoted:
			word += part.Value
		case *syntax.DblQuoted:
			word += s.unquoted(part.Parts)
		default:
			word += s.text(part)
		}
	}
	return word
}

func (s *script) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.source))
	return s.source[min(int(node.Pos().Offset()), end):end]
}

// having returns the steps of some roles.
func (s *script) having(roles ...role) []scriptStep {
	return slices.DeleteFunc(slices.Clone(s.steps), func(step scriptStep) bool { return !slices.Contains(roles, roleOf(step.Words)) })
}

// printsOtherFiles reports whether the output may hold the text of a file that this command did not write.
func (s *script) printsOtherFiles() bool {
	return slices.ContainsFunc(s.having(looks), func(step scriptStep) bool {
		_, words := programOf(step.Words)
		readsOwnOutput := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(s.written, word) })
		return !readsOwnOutput && !step.redirected && printsText(words)
	})
}

// runsGit reports whether a step runs git with one of some verbs.
func (s *script) runsGit(verbs string) bool {
	return slices.ContainsFunc(s.steps, func(step scriptStep) bool {
		at := slices.Index(step.Words, "git")
		return at >= 0 && among(verbs, gitVerb(step.Words[at+1:]))
	})
}
