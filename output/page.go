package output

import (
	"bytes"
	"strings"
)

// Span is text in one style. It is made safe when it is put on a page.
type Span struct {
	Text  string
	Style Style
}

// S returns a Span without a style.
func S(text string) Span { return Span{Text: text} }

// In returns a Span in a style.
func In(style Style, text string) Span { return Span{text, style} }

// Page builds text for people. Everything put on it passes through Safe.
type Page struct {
	Terminal
	text bytes.Buffer
	err  error
}

// Bytes returns the page, or what went wrong in making it.
func (p *Page) Bytes() ([]byte, error) { return p.text.Bytes(), p.err }

// Line adds a line, cut to the terminal's width.
func (p *Page) Line(spans ...Span) {
	room := p.Width
	for _, span := range spans {
		text := Safe(span.Text)
		if p.Width > 0 {
			if room <= 0 {
				break
			}
			text = Truncate(text, room)
			room -= Width(text)
		}
		p.text.WriteString(p.paint(span.Style, text))
	}
	p.text.WriteByte('\n')
}

// Gap adds an empty line, unless the page is empty.
func (p *Page) Gap() {
	if p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
}

// Heading starts a section.
func (p *Page) Heading(title string, more ...Span) {
	p.Gap()
	p.Line(append([]Span{In(Bold, title)}, more...)...)
}

// Field adds a label and a value that wraps beside it, and is never cut.
func (p *Page) Field(label Span, value Span) {
	p.wrapped(label, S(strings.Repeat(" ", Width(Safe(label.Text)))), In(value.Style, Safe(value.Text)))
}

// Paragraph adds a sentence that wraps.
func (p *Page) Paragraph(text string) { p.Field(S(""), S(text)) }

// Unwrapped adds lines as they are, however narrow the terminal.
func (p *Page) Unwrapped(text string) { p.text.WriteString(SafeLines(text)) }

// Quote adds stored text of any length, marked on each line so that it cannot pass for our own words.
func (p *Page) Quote(indent, text string) {
	mark := In(Dim, indent+"> ")
	for line := range strings.SplitSeq(strings.TrimRight(SafeLines(text), "\n"), "\n") {
		p.wrapped(mark, mark, S(line))
	}
}

func (p *Page) wrapped(first, later, line Span) {
	room := 0
	if p.Width > 0 {
		room = max(p.Width-Width(later.Text), 10)
	}
	for _, part := range Wrap(line.Text, room) {
		prefix := Safe(first.Text)
		if part == "" {
			prefix = strings.TrimRight(prefix, " ")
		}
		p.text.WriteString(p.paint(first.Style, prefix) + p.paint(line.Style, part) + "\n")
		first = later
	}
}
