package redact

import (
	"strings"

	"egg-checkpoint/internal/text"
)

// judgedLength is how much of a value is enough to judge it.
const judgedLength = 256

// isSecret judges a value that was found by its place.
func isSecret(value string, level suspicion) bool {
	value = upTo(value, 0, judgedLength)
	if len(value) < 4 || level == unsuspected || strings.Contains(value, hidden) {
		return false
	}
	return looksSecret(value, level) && !standsForAnother(value)
}

// looksSecret reports whether a value shows as much chance as its place asks for.
func looksSecret(value string, level suspicion) bool {
	if strings.ContainsAny(value, " \t") {
		return level >= likelyPassword && isPassphrase(value, level)
	}
	random := looksRandom(value)
	switch {
	case level == maybeKey:
		return random && isBareKey(value)
	case random && len(value) >= 8:
		return true
	case level == likelyToken:
		return len(value) >= 16 && !isPlaceholder(value) && isOneWordWithDigits(value)
	case level == likelyPassword:
		isMoreThanWords := chosenPassword().MatchString(value) || alphanumeric.end(value, 0) == len(value) && mayHoldToken(value)
		if len(value) < 6 || !isMoreThanWords {
			return false
		}
	}
	return !isPlaceholder(value) && !qualifiedName().MatchString(value)
}

var (
	uuid      = text.LazyRegexp(`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
	snakeName = text.LazyRegexp(`^[a-z][a-z\d]{0,9}(?:_[a-z\d]{1,10}){2,}$`)
	// chosenPassword has a digit or a sign next to a letter, as password rules ask.
	chosenPassword = text.LazyRegexp(`[A-Za-z][-_]?[\d!@#$%^&*]|\d[A-Za-z]{3}`)
	// qualifiedName is a reference in code, such as settings.db.password or DB_PASSWORD.
	qualifiedName = text.LazyRegexp(`^[&*!]?(?:[A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)+|[A-Z]+(?:_[A-Z\d]+)+)!?$`)

	reference = text.LazyRegexp(`^(?:` + strings.Join([]string{
		`\$(?:[A-Z_][A-Z\d_]*|[a-z_][a-z\d_]*|[a-z]+(?:[A-Z][a-z]+)+|\d)(?:$|[ .:/\[-])`,    // a shell's or PHP's variable
		`[$#%]?\{[\w .:!|$-]*(?:\}|$)|\$\([a-z_A-Z]+(?:[ )]|$)|\$env:`,                      // a template or a command
		`<[\w .:/-]+(?:>|$)|\[[\w .:-]+\]$|%\w+%$|%[-+#\d.]*[a-z](?:$|[ :/@,\\])|%\(\w+\)s`, // a blank to fill in
		`(?:~|\.\.?|/[a-z]{3,8}|/Users|[A-Z]:)[/\\][\w./\\@ ~-]*$`,                          // a path
		`[a-z][a-z\d+]*://|arn:|sha\d+[:-]|\$(?:2[aby]|argon2\w*)\$`,                        // an address or a hash
		`[A-Za-z_]\w*(?:(?:\.|::|->)[A-Za-z_]\w*)+\(`,                                       // a call of a method
		`--?[a-z]+(?:-[a-z]+)*(?:=|$)|[\^~]?v?\d+(?:\.\d+)+|-?0x[[:xdigit:]]{1,8}$`,         // a flag, a version or a number
		`[\w./-]+\.(?:pem|key|json|ya?ml|txt|env|go|[jt]sx?|py|md)(?::\d+)*:?$`,             // a file
	}, "|") + `)|\$\{[\w.:-]+\}|\{\{[\w .$]|(?i:x{6}|example)|\*{3}|\.{3}$|…|•`)
	// call is a call or an index, or the start of one.
	call = text.LazyRegexp(`^[&*!]?([A-Za-z_][\w.:?]*)(?:[(\[{]|(?:\([\w.,:&*()\[\]]*[()]|\[[\w.:+-]*\]|\{\})(?:\.[\w.()]+)?)$`)
)

// standsForAnother reports whether a value says where the secret is, or shows that it was left out.
func standsForAnother(value string) bool {
	called := call().FindStringSubmatch(value)
	return called != nil && !looksRandom(called[1]) || reference().MatchString(value)
}

const (
	// madeUpWords mark a whole value as an example.
	madeUpWords = " test testing fake dummy mock sample placeholder your changeme change replace redacted invalid wrong todo xxx "
	// stockWords make up a value that says no more than its name does.
	stockWords = " password passwd pass pwd pw secret token key api access auth my the a some new old user username admin root" +
		" db dev local super very strong secure valid correct here value string str foo bar baz abc postgres mysql redis guest" +
		" true false null none nil undefined required optional oauth basic x "
)

// isPlaceholder reports whether a value is one that documents and tests use in place of a secret.
func isPlaceholder(value string) bool {
	stock := !strings.ContainsAny(value, "!@#$%^&*")
	for word := range wordsOf(value) {
		if among(madeUpWords, word) || strings.HasPrefix(word, "test") {
			return true
		}
		stock = stock && (among(stockWords, word) || among(stockWords, strings.TrimPrefix(word, "my")))
	}
	return stock
}

// isBareKey tells a key from the other random things that are called one: an id, or words with a hash after them.
func isBareKey(value string) bool {
	if len(value) < 16 || tokenBytes.end(value, 0) < len(value) || strings.Contains(strings.TrimRight(value, "="), "=") {
		return false
	}
	before := value[:strings.LastIndexAny(value, "-_/")+1]
	isLabelled := len(before) >= 12 && before == strings.ToLower(before) && !isIrregular(before)
	return !isLabelled && !uuid().MatchString(value) && !snakeName().MatchString(value)
}

// isOneWordWithDigits catches the few random tokens that happen to be pronounceable.
func isOneWordWithDigits(value string) bool {
	numbers := 0
	for i := range len(value) {
		if isDigit(value[i]) && (i == 0 || !isDigit(value[i-1])) {
			numbers++
		}
	}
	return numbers >= 2 && alphanumeric.end(value, 0) == len(value)
}

// isPassphrase judges a value with spaces, which under a name such as password is more often a label or a message.
func isPassphrase(value string, level suspicion) bool {
	parts := strings.Fields(value)
	if len(parts) == 0 || blanks[value[0]] || blanks[value[len(value)-1]] || isPlaceholder(value) {
		return false
	}
	return level == surelyPassword || len(parts) <= 3 && isIrregular(value) && !strings.ContainsAny(value, "(),")
}

// nextPair is the start of another name and value, in a query or a connection string.
var nextPair = text.LazyRegexp(`[&;,][A-Za-z][a-z_]{2,}(?:[A-Z ][A-Za-z]+)*=|</\w`)

// valueAt returns the bounds of the value that starts at a place, inside its quotes if it has any.
// It reads no further than limit bytes.
func valueAt(text string, at, limit int) (start, end int) {
	text = upTo(text, at, limit)
	if quotes.has(text, at) {
		quote := text[at : at+1]
		if strings.HasPrefix(text[at:], quote+quote+quote) {
			at += 2
		}
		end = at + 1
		// A quote that a letter follows is a part of the value, whose escape the view has dropped.
		for end < len(text) && text[end] != '\n' && text[end] != '\r' && (text[end] != quote[0] || alphanumeric.has(text, end+1)) {
			end++
		}
		return at + 1, end
	}
	end = at
	for end < len(text) && !whitespace[text[end]] && (!quotes[text[end]] || alphanumeric.has(text, end-1) && alphanumeric.has(text, end+1)) {
		end++
	}
	if strings.ContainsAny(text[at:end], "&;,<") {
		if next := nextPair().FindStringIndex(text[at:end]); next != nil {
			end = at + next[0]
		}
	}
	return at, at + len(trimPunctuation(text[at:end]))
}

// trimPunctuation takes off what ends the sentence or the expression around a value.
func trimPunctuation(value string) string {
	for value != "" {
		last := value[len(value)-1]
		bracket := strings.IndexByte(")]}>", last)
		closesOuter := bracket >= 0 && strings.IndexByte(value, "([{<"[bracket]) < 0
		if !closesOuter && strings.IndexByte(`,;:\`, last) < 0 && (last != '.' || strings.HasSuffix(value, "..")) {
			break
		}
		value = value[:len(value)-1]
	}
	return value
}

// takeValue adds the value at a place if it is a secret, and reports whether it was.
func (s *search) takeValue(at int, level suspicion, kind string) bool {
	start, end := valueAt(s.text, at, judgedLength)
	if !isSecret(s.text[start:end], level) {
		return false
	}
	if end-start > judgedLength/2 {
		start, end = valueAt(s.text, at, len(s.text))
	}
	s.add(start, end, kind)
	s.valuesEnd = max(s.valuesEnd, end)
	return true
}
