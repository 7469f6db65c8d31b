package redact

import (
	"strings"

	"egg-checkpoint/internal/text"
)

// maxName is how far a name may reach to either side of its telling word.
const maxName = 60

// namedValue finds the value of the name that has a telling word at these bounds.
func (s *search) namedValue(wordStart, wordEnd int) {
	from := max(wordStart-maxName, 0)
	start := from + nameBytes.start(s.text[from:], wordStart-from)
	end := nameBytes.end(upTo(s.text, wordEnd, maxName), wordEnd)
	name := s.text[start:end]
	// Most names have no value, which is cheaper to see than what they mean.
	at, how := readLink(upTo(s.text, end, 200), end)
	if how == unlinked {
		return
	}
	level := suspicionOf(name)
	if level == maybeKey && start >= 4 && strings.EqualFold(s.text[start-4:end], "api key") {
		level = likelyToken
	}
	if level == unsuspected {
		return
	}
	switch {
	case how == beside && strings.HasPrefix(name, "-"):
		// It is a flag with its value.
	case how == beside && at == end:
		// A word that ends a line has no value.
		return
	case how == beside:
		level = levelBeside(name, level, quotes.has(s.text, at))
	case level == maybeKey && hasPurpose(s.text[blanks.end(s.text, end):]):
		// The key of something is seldom a secret.
		return
	case start > 0 && s.text[start-1] == ':' && s.text[end] == ':' && at == end+1:
		// It is one part of a path with colons, such as an ARN.
		level = maybeKey
	case how == labelled, how == listed && !takesPassword(name, s.text[end]), name == "PASS" && s.text[end] == ':':
		// These may be a prompt for a password, one of a list of names, and a test's verdict.
		level = min(level, likelyToken)
	case level == likelyPassword && isPasswordVariable(name) && s.text[end] == '=' && at == end+1:
		level = surelyPassword
	}
	if hasPrefixFold(s.text[wordStart:], "secrets") {
		// A list of secrets has their names.
		level = min(level, likelyToken)
	}
	kind := "secret"
	if level >= likelyPassword && !strings.Contains(strings.ToLower(name), "secret") {
		kind = "password"
	}
	s.takeValueOrBlock(at, level, kind)
}

// levelBeside lowers the suspicion of a value that merely follows a word, as in a sentence.
func levelBeside(name string, level suspicion, quoted bool) suspicion {
	switch {
	case level == maybeKey:
		return unsuspected
	case strings.HasSuffix(strings.ToLower(name), "password") && quoted, strings.EqualFold(name, "bearer"), name == "requirepass":
		return level
	case strings.EqualFold(name, "password"), strings.Contains(name, "_"):
		return likelyToken
	}
	return maybeKey
}

// takesPassword reports whether a name, with the byte after it, is as in set("password", …) or setPassword(…).
func takesPassword(name string, next byte) bool {
	return strings.EqualFold(name, "password") || next == '(' && strings.HasSuffix(strings.ToLower(name), "password")
}

// isPasswordVariable reports whether a name is one such as PGPASSWORD. PWD and PASS have other meanings.
func isPasswordVariable(name string) bool {
	return name == strings.ToUpper(name) && (strings.HasSuffix(name, "PASSWORD") || strings.HasSuffix(name, "PASSPHRASE"))
}

// link is how a name is tied to the value after it.
type link int

const (
	unlinked link = iota
	// assigned is by a sign or a verb, as in `name: value`, <name>value and "name is value".
	assigned
	// listed is as the next argument, as in set("name", "value").
	listed
	// labelled is by a phrase and a colon, as in "token for staging: value".
	labelled
	// beside is by space alone.
	beside
)

var (
	closers = setOf("\"'`]*")
	signs   = setOf(":=>?")
	// pairGap and valueField lead to the second half of a pair such as {"name": "TOKEN", "value": "..."}, in JSON, YAML, XML or HCL.
	pairGap    = text.LazyRegexp(`^(?:,|</\w+>| \{)?[ \t\r]*`)
	valueField = text.LazyRegexp(`^(?:["'<]?[vV]alue["']? *[:=>] *|<string>|content=|default += *)`)
	// purpose is what a sentence says between a name and its value, as in "the password for the database is".
	purpose = text.LazyRegexp(`^(?:for|of|on)(?: [\w.@'/-]+){1,4}?(?::| is:?) +`)
	// typed is a declaration's type, between its name and its value.
	typed = text.LazyRegexp(`^(?:(?:: ?| )(?:&?(?:'static )?str|[sS]tring|SecretStr|Optional\[str\]|\[\]byte)|\[\d*\]) *= *`)
)

// readLink returns where the value of the name that ends here would start.
func readLink(text string, nameEnd int) (at int, how link) {
	closed := closers.end(text, nameEnd)
	at = blanks.end(text, closed)
	if value, found := valueOfPair(text, closed); found {
		return value, assigned
	}
	if near := upTo(text, closed, 30)[closed:]; strings.Contains(near, "=") {
		if declaration := typed().FindString(near); declaration != "" {
			return closed + len(declaration), assigned
		}
	}
	if hasPurpose(text[at:]) && at > closed {
		phrase := purpose().FindString(text[at:])
		if strings.Contains(phrase, " is") {
			return at + len(phrase), assigned
		} else if phrase != "" {
			return at + len(phrase), labelled
		}
	}
	switch rest := text[at:]; {
	case signs.has(text, at) && !strings.HasPrefix(rest, "::"):
		at = signs.end(upTo(text, at, 3), at)
		if strings.HasPrefix(text[at:], "** ") {
			at += len("** ")
		}
		return blanks.end(text, at), assigned
	case strings.HasPrefix(rest, "<- "), strings.HasPrefix(rest, "："):
		// Both are three bytes long.
		return blanks.end(text, at+3), assigned
	case strings.HasPrefix(rest, "|| ") || strings.HasPrefix(rest, "or "):
		at = blanks.end(text, at+2)
		if quotes.has(text, at) {
			return at, assigned
		}
	case strings.HasPrefix(rest, "is ") || strings.HasPrefix(rest, "is:"):
		return blanks.end(text, at+len("is ")), assigned
	case strings.HasPrefix(rest, ",") && closed > nameEnd, strings.HasPrefix(rest, "("):
		at = blanks.end(text, at+1)
		if quotes.has(text, at) {
			return at, listed
		}
	case strings.HasPrefix(rest, "| "), strings.HasPrefix(rest, "to "):
		return blanks.end(text, at+2), beside
	case at > closed, strings.HasPrefix(rest, "\n"), strings.HasPrefix(rest, "\r"):
		return at, beside
	}
	return at, unlinked
}

func hasPurpose(rest string) bool {
	return strings.HasPrefix(rest, "for ") || strings.HasPrefix(rest, "of ") || strings.HasPrefix(rest, "on ")
}

func valueOfPair(text string, nameEnd int) (at int, found bool) {
	follows := func(word string) bool { return strings.Contains(text[nameEnd:], word) }
	if !follows("alue") && !follows("<string>") && !follows("content=") && !follows("default ") {
		return 0, false
	}
	at = nameEnd + len(pairGap().FindString(text[nameEnd:]))
	if strings.HasPrefix(text[at:], "\n") {
		at = lineAt(text, at+1).content
	}
	field := valueField().FindString(text[at:])
	return at + len(field), field != ""
}

// lead is what may come before a value: the scheme of an Authorization header, a list's bracket, a conversion,
// or the variable whose default it is.
var lead = text.LazyRegexp(`^(?:["']?(?i:bearer|basic|token|bot|apikey|api-key) +|["']?\$\{\w+:[-=]|(?:\[\]byte\(|[\[(] ?|[brfu@])["'])`)

// takeValueOrBlock takes a value from its line, or else from the lines below, where YAML and long assignments put it.
func (s *search) takeValueOrBlock(at int, level suspicion, kind string) {
	if level == unsuspected {
		return
	}
	near := upTo(s.text, at, judgedLength)
	rest := strings.TrimSpace(near[at:lineEnd(near, at)])
	if len(rest) <= 2 && strings.Trim(rest, `|>+-\([`) == "" {
		s.takeBlock(lineEnd(near, at), min(level, likelyPassword), kind)
		return
	}
	if before := lead().FindString(upTo(rest, 0, 50)); before != "" {
		at += len(strings.TrimRight(before, `"'`))
		level = min(level, likelyPassword)
	}
	s.takeValue(at, level, kind)
	// A plan of changes, such as Terraform's, has the old value and then the new one.
	if change := strings.Index(near[at:lineEnd(near, at)], `" -> "`); change >= 0 {
		s.takeValue(at+change+len(`" -> `), level, kind)
	}
}

// maxBlockLine is how much of a line is read to tell whether a value is alone on it.
const maxBlockLine = 8 << 10

// takeBlock takes the lines after a line break for as long as each is a secret and nothing else.
func (s *search) takeBlock(lineBreak int, level suspicion, kind string) {
	// Prose sets a value off with an empty line, a code fence or both.
	for skippable := 2; lineBreak < len(s.text); skippable-- {
		next := lineAt(upTo(s.text, lineBreak, maxBlockLine), lineBreak+1)
		words := next.words(s.text)
		if skippable > 0 && (words == "" || strings.HasPrefix(words, "```")) {
			lineBreak, level = next.end, min(level, likelyToken)
			continue
		}
		_, end := valueAt(s.text, next.content, len(words))
		alone := strings.Trim(s.text[end:next.content+len(words)], "\"'`,;)]} +") == ""
		if !alone || strings.HasSuffix(words, ":") || isAssignment(words) || !s.takeValue(next.content, level, kind) {
			return
		}
		lineBreak, level = next.end, min(level, likelyToken)
	}
}

// isAssignment tells NAME=value from base64, which has its equals signs at the end.
func isAssignment(words string) bool {
	name, value, found := strings.Cut(words, "=")
	return found && nameBytes.end(name, 0) == len(name) && (strings.Trim(value, "=") != "" || !looksRandom(name))
}
