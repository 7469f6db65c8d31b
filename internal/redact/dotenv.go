package redact

import (
	"net/url"
	"path"
	"strings"

	"egg-checkpoint/internal/text"
)

const (
	envKind = "env"
	envMark = markStart + envKind + "]"
)

var (
	envFileName = text.LazyRegexp(`(?i)^(?:\.env(?:[-_.*].*)?|[\w.*-]+\.env|\.envrc|\.flaskenv|\.dev\.vars(?:\..*)?)$`)
	// notAnEnvFile matches samples, source files, and the names by which code reads its environment.
	notAnEnvFile = text.LazyRegexp(`(?i)(?:^|[-_.])(?:example|sample|template|tmpl|tpl|dist|defaults|schema)(?:$|[-_.])|` +
		`\.(?:[cm]?[jt]s|go|py|rb|md)$|^(?:process|import\.meta|os|deno|bun|rails|c|ctx|context|this|self)\.env$`)
	// assignment matches a line up to its value, past any line number, sign of a diff, name from grep, or start of a comment.
	assignment = text.LazyRegexp(`^(?:\S*[:→|]|\S*-\d+-|Line |\d+\.?|[-+<>#\s]|export |declare -x )*?([A-Za-z_][\w.-]*=|[A-Z_][A-Z0-9_]* +=) *`)
	// linePrefix matches what a tool puts before a line of a file.
	linePrefix = text.LazyRegexp(`^\s*(?:\d+(?:→|\t|\| |: ))?`)
	// heading matches a line by which a diff, a patch or a tool names the file that the next lines are of.
	heading = text.LazyRegexp(`^(?:\+\+\+|---|==>|File:|\*\*\* \w+ File:|\*\*\* Move to:|add|update|delete) ([^=\t]+?)(?: <==| ---|\t.*)?$|` +
		`^(/[^=]+):$`)
	// grepPrefix matches the name that grep puts before a line.
	grepPrefix = text.LazyRegexp(`^(\S+?)(?::|-\d+-)`)
	// ordinaryValue matches what many settings hold and any session says, which is taken out only where it stands as a value.
	ordinaryValue = text.LazyRegexp(`(?i)^(?:[\d.]{1,9}|[\d_]{1,8}[a-z]{0,2}|(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?/?|` +
		`development|production|staging|testing|enabled|disabled|default|verbose|warning|postgres|postgresql|sqlite3?|database|` +
		`password|secret|changeme|\$\{?\w+\}?)$`)
)

// IsEnvFile reports whether a path or a pattern names a file such as .env.local, whose values are secret by their place.
func IsEnvFile(file string) bool {
	if !strings.Contains(file, "env") && !strings.Contains(file, ".vars") {
		return false
	}
	name := path.Base(strings.ReplaceAll(file, `\`, "/"))
	return envFileName().MatchString(name) && !notAnEnvFile().MatchString(name)
}

// mayNameEnvFile goes from one v to the next, since code has far fewer of those than dots.
func mayNameEnvFile(text string) bool {
	for at := indexFrom(text, "v", 0); at >= 0; at = indexFrom(text, "v", at+1) {
		before := text[:at]
		isVars := strings.HasSuffix(before, ".") && strings.HasPrefix(text[at:], "vars")
		if isVars || strings.HasSuffix(before, ".en") || strings.HasSuffix(before, ".flasken") {
			return true
		}
	}
	return false
}

var headingStarts = setOf("+-=F*aud/")

// headingIn spares most lines the pattern.
func headingIn(line string) []string {
	if !headingStarts.has(line, 0) {
		return nil
	}
	return heading().FindStringSubmatch(line)
}

// EnvExtent says how much of a text comes from an env file.
type EnvExtent int

const (
	// NamedLines are only those that the text itself puts under the name of such a file, as a diff and grep do.
	NamedLines EnvExtent = iota
	// Assignments are all lines of the form NAME=value.
	Assignments
	// AllLines also takes any other line for a value whose name was cut off.
	AllLines
)

// Env takes the values of env files out of a text, and counts them. It passes on each that is worth looking for elsewhere.
func Env(text string, extent EnvExtent, learn func(value string, isSuspect bool)) (redacted string, count int) {
	if extent == NamedLines && !mayNameEnvFile(text) {
		return text, 0
	}
	// A few bare lines are the values that were asked for. Among many, some are likely another command's.
	const fewLines = 5
	reader := envReader{learn: learn, learnsBare: strings.Count(text, "\n") <= fewLines}
	inEnvFile, at := false, 0
	for whole := range strings.Lines(text) {
		line := strings.TrimRight(whole, "\r\n")
		if named := headingIn(line); named != nil {
			inEnvFile, reader.openQuote = IsEnvFile(named[1]+named[2]), 0
		} else if extent > NamedLines || inEnvFile || reader.openQuote != 0 || isFromGrepOfEnvFile(line) {
			reader.readLine(line, at, extent == AllLines)
		}
		at += len(whole)
	}
	return replace(text, 0, reader.found)
}

func isFromGrepOfEnvFile(line string) bool {
	if !strings.Contains(line, "=") || !strings.Contains(line, "env") && !strings.Contains(line, ".vars") {
		return false
	}
	named := grepPrefix().FindStringSubmatch(line)
	return named != nil && IsEnvFile(named[1])
}

// envReader finds the values in the lines of an env file.
type envReader struct {
	learn      func(value string, isSuspect bool)
	found      []span
	learnsBare bool
	// openQuote is the quote of a value that goes on in the next line, and linesLeft how far that may go without being closed.
	openQuote byte
	linesLeft int
}

const longestValueLines = 100

func (r *envReader) readLine(line string, at int, isAllValues bool) {
	if r.openQuote != 0 {
		start := len(linePrefix().FindString(line))
		value, _, isClosed := strings.Cut(line[start:], string(r.openQuote))
		r.take("", value, at+start, at+len(line))
		if r.linesLeft--; isClosed || r.linesLeft == 0 {
			r.openQuote = 0
		}
		return
	}
	if match := assignment().FindStringSubmatchIndex(line); match != nil && strings.Trim(line[match[1]:], "=") != "" {
		r.take(strings.TrimRight(line[match[2]:match[3]], " ="), r.unquote(line[match[1]:]), at+match[1], at+len(line))
		return
	}
	value := strings.TrimSpace(line)
	isName := strings.HasSuffix(value, "=") && value == strings.ToUpper(value)
	if isAllValues && !isName && !strings.HasPrefix(value, "#") && !strings.HasPrefix(value, "Exit code ") {
		r.hideBare(strings.Trim(value, `"'`), at, at+len(line))
	}
}

// unquote returns a value without its quotes, or else without its comment.
func (r *envReader) unquote(written string) string {
	if quote := written[0]; quote == '"' || quote == '\'' || quote == '`' {
		value, _, isClosed := strings.Cut(written[1:], string(quote))
		if !isClosed {
			r.openQuote, r.linesLeft = quote, longestValueLines
		}
		return value
	}
	value, _, _ := strings.Cut(written, " #")
	return strings.TrimSpace(value)
}

func (r *envReader) hideBare(value string, start, end int) {
	if r.learnsBare {
		r.take("", value, start, end)
	} else if value != "" {
		r.found = append(r.found, span{start, end, envKind})
	}
}

func (r *envReader) take(name, value string, start, end int) {
	if value == "" || strings.HasPrefix(value, markStart) {
		return
	}
	r.found = append(r.found, span{start, end, envKind})
	r.offer(value, suspicionOf(name) != unsuspected)
	if address, err := url.Parse(value); err == nil {
		password, _ := address.User.Password()
		r.offer(password, true)
	}
}

func (r *envReader) offer(value string, isSuspect bool) {
	const shortestPlain = 8
	if (isSuspect || len(value) >= shortestPlain) && !ordinaryValue().MatchString(value) {
		r.learn(strings.Clone(value), isSuspect)
	}
}

// assignmentInCommand matches NAME=value up to the end of its quotes, or of its word.
var assignmentInCommand = text.LazyRegexp(`(?m)'[^'\n=]*[A-Za-z_]=([^'\n]+)'|"[^"\n=]*[A-Za-z_]=((?:[^"\\\n]|\\.)+)"|` +
	`\b[A-Z_][A-Z0-9_]*=('[^'\n]+'|"[^"\n]+"|[^\s'";&|<>]+)`)

// EnvCommand is Env for a shell command that writes to an env file.
func EnvCommand(command string, learn func(value string, isSuspect bool)) string {
	first, document, hasDocument := strings.Cut(command, "<<")
	if hasDocument {
		document, _ = Env(document, Assignments, learn)
		command = first + "<<" + document
	}
	var found []span
	for _, match := range assignmentInCommand().FindAllStringSubmatchIndex(command, -1) {
		start, end := max(match[2], match[4], match[6]), max(match[3], match[5], match[7])
		if !strings.HasPrefix(command[start:], envMark) {
			found = append(found, span{start, end, envKind})
		}
	}
	redacted, _ := replace(command, 0, found)
	return redacted
}
