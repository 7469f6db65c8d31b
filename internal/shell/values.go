package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Checkpoints store hashes of the text that these functions give, so that text must not change.

// valuesOf returns the values of a statement's words, without a leading `sudo`.
func valuesOf(statement *syntax.Stmt) (words []string) {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			words = append(words, valueOf(word.Parts, "$`\"\\"))
		}
	}
	if len(words) > 0 && words[0] == "sudo" {
		return words[1:]
	}
	return words
}

// valueOf returns a word as a program would get it, without the backslash before each character of escapable.
// What only a running shell could know becomes "$".
func valueOf(parts []syntax.WordPart, escapable string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(part.Value, escapable))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(valueOf(part.Parts, escapable))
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
	if !strings.Contains(text, `\`) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(escapable, text[i+1]) >= 0 {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// heredocOf returns the text of a statement's first heredoc.
func heredocOf(statement *syntax.Stmt) string {
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Hdoc == nil:
		case redirect.Word.Lit() == "" || strings.Contains(redirect.Word.Lit(), `\`):
			// The shell leaves the text alone if any of the delimiter is quoted.
			return valueOf(redirect.Hdoc.Parts, "")
		default:
			return valueOf(redirect.Hdoc.Parts, "$`\\")
		}
	}
	return ""
}

var printfEscapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`, "%s", "")

// printedBy returns what a statement prints, as far as its own text and what is piped to it tell.
func printedBy(statement *syntax.Stmt, piped string) string {
	words := valuesOf(statement)
	switch {
	case len(words) == 0:
		return ""
	case words[0] == "printf":
		return printfEscapes.Replace(strings.Join(words[1:], "\n"))
	case words[0] == "echo" && len(words) > 1 && (words[1] == "-e" || words[1] == "-n"):
		return printfEscapes.Replace(strings.Join(words[2:], " "))
	case words[0] == "echo":
		return strings.Join(words[1:], " ")
	case words[0] != "cat" && words[0] != "tee":
		return ""
	}
	if heredoc := heredocOf(statement); heredoc != "" {
		return heredoc
	}
	return piped
}
