package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is a shell command, split into steps.
type Command struct {
	Steps []Step
	// OutputFiles are the files that output is sent to, as the command spells them.
	OutputFiles []string
	// Variables are what `export` and its like set, as in "CI=1".
	Variables []string
	// LastFolder is where the command's own `cd` leaves the shell, if it has one.
	LastFolder string
}

// Step is one program that a command runs.
type Step struct {
	// Folder is where the command's own `cd` led, if it has one.
	Folder string
	// Words are as written, without quotes. The input is among them, since the same program with another input is another step.
	Words []string
	// ExitHidden says that the command's exit code does not depend on this step's.
	ExitHidden bool
	// AfterPass says that it stands right after `&&`, and so runs only if the step before it passed.
	AfterPass bool
	// PipedTo has the words of each program that its output passes through.
	PipedTo [][]string
	// ReadsPipe says that it stands after a `|`.
	ReadsPipe bool
	// Redirected says that some of its output does not reach the terminal.
	Redirected bool
}

// Parse splits a command into its steps. One that is not valid shell, as after a cut, is a single step,
// but a line of PowerShell is read part by part.
// The only error is that the command is over a limit, which the error names.
func Parse(command string) (Command, error) {
	r := &stepReader{parser: newParser(command)}
	r.addSource(command, Step{})
	if r.err != nil {
		return Command{}, r.err
	}
	r.LastFolder = r.folder
	return r.Command, nil
}

// stepReader collects steps. Its methods take an outer Step, which holds what a step inherits from the syntax around it.
type stepReader struct {
	*parser
	Command
	source string
	folder string
	// shells counts the `sh -c` around the source.
	shells int
}

func (r *stepReader) addSource(source string, outer Step) {
	file := r.parse(source)
	switch {
	case r.err != nil:
	case file == nil:
		outer.ExitHidden = outer.ExitHidden || strings.ContainsAny(source, "|;\n")
		r.addParts(source, outer)
	default:
		outerSource := r.source
		r.source = source
		r.addList(file.Stmts, outer)
		r.source = outerSource
	}
}

// addParts reads a source that is not valid shell.
func (r *stepReader) addParts(source string, outer Step) {
	parts := partsOf(source)
	if len(parts) == 1 || len(parts) > MaxSteps {
		r.addWords(strings.Fields(source), outer)
		return
	}
	for _, part := range parts {
		r.addSource(part, outer)
	}
}

// partsOf splits a line at each semicolon outside quotes and brackets.
// One that was cut inside quotes stays whole, and so do several lines, which may hold a heredoc.
func partsOf(source string) (parts []string) {
	if strings.Contains(source, "\n") || strings.Contains(source, `\"`) {
		return []string{source}
	}
	var quote rune
	start, depth := 0, 0
	for i, char := range source {
		switch {
		case char == quote:
			quote = 0
		case quote != 0:
		case char == '"' || char == '\'':
			quote = char
		case char == '(' || char == '{':
			depth++
		case char == ')' || char == '}':
			depth--
		case char == ';' && depth == 0:
			parts, start = append(parts, source[start:i]), i+1
		}
	}
	if quote != 0 {
		return []string{source}
	}
	return append(parts, source[start:])
}

func (r *stepReader) addList(statements []*syntax.Stmt, outer Step) {
	for i, statement := range statements {
		inner := outer
		inner.ExitHidden = outer.ExitHidden || i < len(statements)-1
		r.addStatement(statement, inner)
	}
}

func (r *stepReader) addStatement(statement *syntax.Stmt, outer Step) {
	if statement == nil || r.err != nil {
		return
	}
	files := r.outputFilesOf(statement)
	r.OutputFiles = append(r.OutputFiles, files...)
	outer.Redirected = outer.Redirected || len(files) > 0 || statement.Background
	outer.ExitHidden = outer.ExitHidden || statement.Negated || statement.Background
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		r.addWords(append(r.wordsOf(command), r.inputsOf(statement)...), outer)
	case *syntax.BinaryCmd:
		r.addPair(command, outer)
	case *syntax.Subshell:
		outerFolder := r.folder
		r.addList(command.Stmts, outer)
		r.folder = outerFolder
	case *syntax.Block:
		r.addList(command.Stmts, outer)
	case *syntax.TimeClause:
		r.addStatement(command.Stmt, outer)
	case *syntax.ForClause:
		outer.ExitHidden = true
		r.addList(command.Do, outer)
	case *syntax.DeclClause:
		for _, assignment := range command.Args {
			r.Variables = append(r.Variables, r.sourceOf(assignment))
		}
	case nil:
	default:
		r.addWords([]string{r.sourceOf(command)}, outer)
	}
}

func (r *stepReader) addPair(pair *syntax.BinaryCmd, outer Step) {
	if pair.Op != syntax.AndStmt && pair.Op != syntax.OrStmt {
		r.addPipe(pair, outer)
		return
	}
	outer.ExitHidden = outer.ExitHidden || pair.Op == syntax.OrStmt
	r.addStatement(pair.X, outer)
	first := len(r.Steps)
	r.addStatement(pair.Y, outer)
	left, isPair := pair.X.Cmd.(*syntax.BinaryCmd)
	if first < len(r.Steps) && pair.Op == syntax.AndStmt && !pair.X.Negated && (!isPair || left.Op != syntax.OrStmt) {
		r.Steps[first].AfterPass = true
	}
}

// addPipe reads the right side first, since the steps on the left must know what they are piped to.
func (r *stepReader) addPipe(pipe *syntax.BinaryCmd, outer Step) {
	left, right := outer, outer
	left.ExitHidden = true
	right.ReadsPipe = true

	first := len(r.Steps)
	r.addStatement(pipe.Y, right)
	readers := slices.Clone(r.Steps[first:])
	r.Steps = r.Steps[:first]

	left.PipedTo = slices.Clip(left.PipedTo)
	for _, reader := range readers {
		left.PipedTo = append(left.PipedTo, reader.Words)
		left.Redirected = reader.Redirected
		if reader.Words[0] == "tee" {
			r.OutputFiles = append(r.OutputFiles, reader.Words[1:]...)
		}
	}
	if len(left.PipedTo) > MaxPipe {
		r.err = errPipe
	}
	r.addStatement(pipe.X, left)
	r.Steps = append(r.Steps, readers...)
}

func (r *stepReader) addWords(words []string, step Step) {
	switch {
	case len(words) == 0:
	case len(words) == 2 && words[0] == "cd":
		r.folder = path.Clean(r.resolve(r.folder, words[1]))
		if r.folder == "." {
			r.folder = ""
		}
	case startsShell(words) && r.shells == MaxNesting:
		r.err = errNesting
	case startsShell(words):
		r.shells++
		r.addSource(words[2], step)
		r.shells--
	default:
		step.Folder, step.Words = r.folder, words
		r.Steps = append(r.Steps, step)
		r.repeat(inheritedBytes(step))
	}
}

// startsShell reports whether words are like `bash -c SCRIPT`.
func startsShell(words []string) bool {
	if len(words) != 3 || words[1] != "-c" && words[1] != "-lc" {
		return false
	}
	return slices.Contains([]string{"sh", "bash", "zsh"}, path.Base(words[0]))
}

// inheritedBytes is the size of what a step shares with others.
func inheritedBytes(step Step) int {
	size := len(step.Folder)
	for _, words := range step.PipedTo {
		for _, word := range words {
			size += len(word) + 1
		}
	}
	return size
}

func (r *stepReader) outputFilesOf(statement *syntax.Stmt) (files []string) {
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
			files = append(files, r.unquoted(redirect.Word.Parts))
		}
	}
	return files
}

// inputsOf returns a word for each heredoc, string or file that a statement reads.
func (r *stepReader) inputsOf(statement *syntax.Stmt) (words []string) {
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc != nil {
			words = append(words, "<<"+r.unquoted(redirect.Hdoc.Parts))
		} else if redirect.Op == syntax.RdrIn || redirect.Op == syntax.WordHdoc {
			words = append(words, "<"+r.unquoted(redirect.Word.Parts))
		}
	}
	return words
}

func (r *stepReader) wordsOf(call *syntax.CallExpr) (words []string) {
	if len(call.Args) == 0 {
		return nil
	}
	for _, assignment := range call.Assigns {
		words = append(words, r.sourceOf(assignment))
	}
	for _, word := range call.Args {
		words = append(words, r.unquoted(word.Parts))
	}
	return words
}

// unquoted takes the quotes off a word, and leaves the rest as it is written.
func (r *stepReader) unquoted(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(part.Value)
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(r.unquoted(part.Parts))
		default:
			word.WriteString(r.sourceOf(part))
		}
	}
	return word.String()
}

func (r *stepReader) sourceOf(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(r.source))
	start := min(int(node.Pos().Offset()), end)
	// A node ends after its heredoc, so it may span other nodes.
	if !r.repeat(end - start) {
		return ""
	}
	return r.source[start:end]
}
