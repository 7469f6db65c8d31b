package blame

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// ShellWrite is text that a shell command puts in a file. Path is as the command has it, after any `cd`.
type ShellWrite struct {
	Path, Text string
	Appends    bool
}

// ShellWrites finds the files that a command writes from a heredoc, or from what `echo` and `printf` are given.
func ShellWrites(command string) (writes []ShellWrite) {
	if !strings.Contains(command, "<<") && !strings.Contains(command, "echo ") && !strings.Contains(command, "printf ") ||
		!strings.Contains(command, ">") && !strings.Contains(command, "tee ") {
		return nil
	}
	folder, piped := "", map[*syntax.Stmt]string{}
	walkShell(command, func(statement *syntax.Stmt) {
		if pipe, ok := statement.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
			piped[pipe.Y] = printedBy(pipe.X, "")
		}
		words := wordsOf(statement)
		if len(words) == 2 && words[0] == "cd" {
			folder = within(folder, words[1])
		}
		text := printedBy(statement, piped[statement])
		for _, write := range targetsOf(statement, words) {
			if text != "" && write.Path != "" && !strings.HasPrefix(write.Path, "/dev/") {
				writes = append(writes, ShellWrite{within(folder, write.Path), text, write.Appends})
			}
		}
	})
	return writes
}

// ShellRemovals finds the files that a command gives to `rm` or `git rm`.
func ShellRemovals(command string) (files []string) {
	if !strings.Contains(command, "rm ") {
		return nil
	}
	folder := ""
	walkShell(command, func(statement *syntax.Stmt) {
		words := wordsOf(statement)
		if len(words) == 2 && words[0] == "cd" {
			folder = within(folder, words[1])
		}
		if len(words) > 0 && words[0] == "git" {
			words = words[1:]
		}
		if len(words) == 0 || words[0] != "rm" || slices.Contains(words, "--cached") {
			return
		}
		for _, word := range words[1:] {
			if !strings.HasPrefix(word, "-") {
				files = append(files, within(folder, word))
			}
		}
	})
	return files
}

// commitSubjects has an item for each `git commit` in a command: the first line of its message, or "" if the command has none.
func commitSubjects(command string) (subjects []string) {
	if !strings.Contains(command, "git") || !strings.Contains(command, "commit") {
		return nil
	}
	walkShell(command, func(statement *syntax.Stmt) {
		words := wordsOf(statement)
		if len(words) == 0 || path.Base(words[0]) != "git" {
			return
		}
		for words = words[1:]; len(words) > 1 && strings.HasPrefix(words[0], "-"); words = words[1:] {
			if words[0] == "-C" || words[0] == "-c" {
				words = words[1:]
			}
		}
		if len(words) > 0 && words[0] == "commit" && !slices.Contains(words, "--dry-run") {
			subjects = append(subjects, firstLine(messageIn(words, inputOf(statement))))
		}
	})
	return subjects
}

func messageIn(words []string, input string) string {
	for i, word := range words {
		if message, found := strings.CutPrefix(word, "--message="); found {
			return message
		}
		isShort := strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "m")
		if (isShort || word == "--message") && i+1 < len(words) {
			return words[i+1]
		}
	}
	return input
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

// walkShell visits each statement in order. A command that does not parse has none.
func walkShell(command string, visit func(*syntax.Stmt)) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok {
			visit(statement)
		}
		return true
	})
}

func within(folder, file string) string {
	if path.IsAbs(file) {
		return file
	}
	return path.Join(folder, file)
}

func wordsOf(statement *syntax.Stmt) (words []string) {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			words = append(words, textOf(word.Parts, "$`\"\\"))
		}
	}
	if len(words) > 0 && words[0] == "sudo" {
		return words[1:]
	}
	return words
}

// textOf spells a word, and takes out each backslash before a character of escapable. What only the shell could know becomes "$".
func textOf(parts []syntax.WordPart, escapable string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, escapable))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(textOf(part.Parts, escapable))
		case *syntax.CmdSubst:
			for _, statement := range part.Stmts {
				text.WriteString(printedBy(statement, "$"))
			}
		default:
			text.WriteByte('$')
		}
	}
	return text.String()
}

func unescape(text, escapable string) string {
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(escapable, text[i+1]) >= 0 {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// inputOf returns a statement's heredoc.
func inputOf(statement *syntax.Stmt) string {
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Hdoc == nil:
		case redirect.Word.Lit() == "" || strings.Contains(redirect.Word.Lit(), `\`):
			// The shell leaves the text alone if any of the delimiter is quoted.
			return textOf(redirect.Hdoc.Parts, "")
		default:
			return textOf(redirect.Hdoc.Parts, "$`\\")
		}
	}
	return ""
}

// printedBy returns what a statement prints, as far as its own text and what is piped to it tell.
func printedBy(statement *syntax.Stmt, piped string) string {
	words := wordsOf(statement)
	if len(words) == 0 {
		return ""
	}
	escapes := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`, "%s", "")
	switch input := inputOf(statement); {
	case words[0] == "printf":
		return escapes.Replace(strings.Join(words[1:], "\n"))
	case words[0] == "echo" && len(words) > 1 && (words[1] == "-e" || words[1] == "-n"):
		return escapes.Replace(strings.Join(words[2:], " "))
	case words[0] == "echo":
		return strings.Join(words[1:], " ")
	case words[0] != "cat" && words[0] != "tee":
		return ""
	case input != "":
		return input
	}
	return piped
}

// targetsOf lists the files that a statement's output goes to.
func targetsOf(statement *syntax.Stmt, words []string) (targets []ShellWrite) {
	for _, redirect := range statement.Redirs {
		isOutput := redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut || redirect.Op == syntax.RdrClob
		if isOutput && (redirect.N == nil || redirect.N.Value == "1") {
			targets = append(targets, ShellWrite{Path: textOf(redirect.Word.Parts, " "), Appends: redirect.Op == syntax.AppOut})
		}
	}
	if len(words) > 0 && words[0] == "tee" {
		for _, word := range words[1:] {
			if !strings.HasPrefix(word, "-") {
				targets = append(targets, ShellWrite{Path: word, Appends: slices.Contains(words, "-a")})
			}
		}
	}
	return targets
}
