package redact

import (
	"encoding/base64"
	"strings"
)

// minToken is the length of the shortest token that a vendor issues.
const minToken = 14

// longWords finds the secrets that are known by their own shape. Each is a long word with a random part,
// so one look at every minToken-th byte passes over most of a text.
func (s *search) longWords() {
	text := s.text
	for at := minToken - 1; at < len(text); at += minToken {
		if !tokenBytes[text[at]] {
			continue
		}
		start, end := tokenBytes.start(text, at), tokenBytes.end(text, at)
		at = end
		if end-start < minToken || !mayHoldToken(text[start:end]) {
			continue
		}
		s.vendorTokens(start, end)
		at = max(end, s.encodedSecrets(start, end))
	}
}

const (
	minEncoded   = 24
	maxEncodings = 2
)

var (
	base64Digits   = setOf(lettersAndDigits + "+/")
	padding        = setOf("=")
	carriageReturn = setOf("\r")
)

// encodedSecrets takes each run of base64 in a word that is a private key, or a text with a secret in it.
// It returns how far it read, since base64 may go on over further lines.
func (s *search) encodedSecrets(from, to int) (read int) {
	for start := from; start+minEncoded <= to; start++ {
		// No text or key starts with a plus sign in base64, but a line of a diff does.
		if s.text[start] == '+' {
			continue
		}
		end := base64Digits.end(s.text, start)
		switch run := s.text[start:end]; {
		case len(run) < minEncoded:
		case strings.IndexByte("Mb", run[0]) >= 0 && bareKey().MatchString(run[:minEncoded]):
			end = endOfKeyLines(s.text, base64Bytes.end(s.text, end))
			s.add(start, end, privateKey)
		case s.encodings < maxEncodings && isEncodedText(run):
			end = s.takeEncoded(start, end)
		}
		start, read = end, end
	}
	return read
}

func isEncodedText(run string) bool {
	var decoded [minEncoded / 4 * 3]byte
	_, err := base64.StdEncoding.Decode(decoded[:], []byte(run[:minEncoded]))
	for _, b := range decoded {
		if b > '~' || b < ' ' && !whitespace[b] {
			return false
		}
	}
	return err == nil
}

// takeEncoded takes base64 whose first line is at these bounds, if what it encodes has a secret. It returns its end.
func (s *search) takeEncoded(start, end int) int {
	encoded := []byte(s.text[start:end])
	// The base64 command and PEM wrap their lines at these widths.
	for width := end - start; width == 64 || width == 76; {
		lineBreak := carriageReturn.end(s.text, end)
		if !strings.HasPrefix(s.text[lineBreak:], "\n") {
			break
		}
		next := lineAt(s.text, lineBreak+1)
		from := base64Digits.start(s.text, next.content)
		digits := s.text[from:base64Digits.end(s.text, next.content)]
		if digits == "" || from+len(digits) < next.content+len(strings.TrimRight(next.words(s.text), `="}`)) {
			break
		}
		digits = digits[max(len(digits)-width, 0):]
		encoded, end, width = append(encoded, digits...), base64Digits.end(s.text, next.content), len(digits)
	}
	// What could be decoded before an error is still worth a look.
	decoded, _ := base64.RawStdEncoding.AppendDecode(nil, encoded)
	inside := s.redactor.search(string(decoded), s.encodings+1)
	if len(appendKnown(inside, string(decoded), s.redactor.known)) > 0 {
		end = padding.end(s.text, end)
		s.add(start, end, "encoded-secret")
	}
	return end
}
