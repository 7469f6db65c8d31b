package redact

import (
	"strings"

	"egg-checkpoint/internal/text"
)

var (
	secretKind = text.LazyRegexp(`^"?: *["']?Secret["']?(?:[\s,}]|$)`)
	dataField  = text.LazyRegexp(`^"?(?:data|stringData)"?: *\{?$`)
	dataObject = text.LazyRegexp(`"(?:data|stringData)": *\{([^{}]*)\}`)
	jsonValue  = text.LazyRegexp(`": *"([^"]+)"`)
	entryName  = text.LazyRegexp(`^["']?[\w.-]+["']?:(?: +|$)`)
)

// kubernetesSecret takes every value under the data of the Secret whose kind is stated here, whatever its name.
func (s *search) kubernetesSecret(start, end int) {
	if !strings.Contains(upTo(s.text, end, 12)[end:], "Secret") || !secretKind().MatchString(upTo(s.text, end, 20)[end:]) {
		return
	}
	if start < s.manifestsEnd {
		return
	}
	kind := lineAt(s.text, strings.LastIndexByte(s.text[:start], '\n')+1)
	s.takeDataObjects(kind)
	first := s.firstLineOfObject(kind)
	s.manifestsEnd = kind.end
	inData := false
	for l := first; ; l = lineAt(s.text, l.end+1) {
		if l.start > kind.start && (s.leavesObject(l, kind) || s.startsItem(l, kind)) {
			return
		}
		if l.indent > kind.indent && inData {
			s.takeEntry(l)
		} else if l.words(s.text) != "" {
			inData = l.indent == kind.indent && dataField().MatchString(l.words(s.text))
		}
		s.manifestsEnd = max(s.manifestsEnd, l.end)
		if l.end == len(s.text) {
			return
		}
	}
}

// firstLineOfObject goes up from the kind, since kubectl sorts the fields and so prints the data first.
func (s *search) firstLineOfObject(kind line) line {
	first := kind
	for first.start > s.manifestsEnd+1 && !s.startsItem(first, kind) {
		above := lineAt(s.text, strings.LastIndexByte(s.text[:first.start-1], '\n')+1)
		if s.leavesObject(above, kind) {
			break
		}
		first = above
	}
	return first
}

func (s *search) leavesObject(l, kind line) bool {
	if l.words(s.text) == "" {
		return strings.Contains(s.text[l.start:l.end], "---")
	}
	return l.indent < kind.indent
}

func (s *search) startsItem(l, kind line) bool {
	return l.indent == kind.indent && l.indent >= 2 && strings.HasSuffix(s.text[:l.content], "- ")
}

// takeEntry takes the value of a line, or all of a line that continues a value.
func (s *search) takeEntry(l line) {
	words := l.words(s.text)
	name := entryName().FindString(words)
	value := strings.TrimSuffix(words[len(name):], ",")
	start := l.content + len(name)
	if quotes.has(value, 0) {
		start, value = start+1, strings.TrimSuffix(value[1:], value[:1])
	}
	isComment := strings.Contains(s.text[l.content-l.indent:l.content], "#") && name == ""
	if !isComment {
		s.takeData(start, start+len(value))
	}
}

// takeDataObjects takes the data of JSON that is all on one line.
func (s *search) takeDataObjects(l line) {
	for _, object := range dataObject().FindAllStringSubmatchIndex(s.text[l.start:l.end], -1) {
		start, end := l.start+object[2], l.start+object[3]
		for _, value := range jsonValue().FindAllStringSubmatchIndex(s.text[start:end], -1) {
			s.takeData(start+value[2], start+value[3])
		}
	}
}

func (s *search) takeData(start, end int) {
	value := upTo(s.text[start:end], 0, judgedLength)
	if len(value) >= 4 && !strings.Contains(value, hidden) && (strings.Contains(value, "://") || !standsForAnother(value)) {
		s.add(start, end, "kubernetes-secret")
	}
}
