// Package jsonscan walks JSON that is in memory, for the few paths that handle every byte of a transcript.
// It passes over text eight bytes at a time, and copies only the strings that are asked for.
// Like checkpoint.Decode, it allows repeated names and replaces text that is not UTF-8.
package jsonscan

import (
	"errors"
	"iter"
	"strconv"
)

const (
	// MaxNesting bounds the depth of a value.
	MaxNesting = 500
	// MaxEntries bounds each list, and all nearly empty objects together: two bytes can take a hundred times that once read.
	MaxEntries = 1_000_000
	// SmallestRealObject is in bytes. A long answer, such as every file of every checkpoint, may have millions of real ones.
	SmallestRealObject = 24
)

// ErrInvalid is the error for any text that a Scanner could not read.
var ErrInvalid = errors.New("the JSON is not valid, too deep or too wide, or has a value of the wrong type")

// Scanner reads one value. After a fault it reads nothing more, and End reports that. A null reads as the zero value of any type.
type Scanner struct {
	data               []byte
	at, depth, objects int
	failed             bool
}

// New returns a scanner at the start of data.
func New(data []byte) *Scanner { return &Scanner{data: data} }

// End returns an error unless all of the data has been read without a fault.
func (s *Scanner) End() error {
	if s.Peek(); s.failed || s.at < len(s.data) {
		return ErrInvalid
	}
	return nil
}

func (s *Scanner) fail() { s.at, s.failed = len(s.data), true }

// Peek returns the first byte of the next value, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if b := s.data[s.at]; b > ' ' || b != ' ' && b != '\n' && b != '\t' && b != '\r' {
			return b
		}
	}
	return 0
}

func (s *Scanner) take(b byte) bool {
	if s.Peek() != b {
		return false
	}
	s.at++
	return true
}

func (s *Scanner) literal(word string) {
	if end := s.at + len(word); end <= len(s.data) && string(s.data[s.at:end]) == word {
		s.at = end
	} else {
		s.fail()
	}
}

// Null reads a null if that is next, and reports whether it was.
func (s *Scanner) Null() bool {
	isNull := s.Peek() == 'n'
	if isNull {
		s.literal("null")
	}
	return isNull
}

// enter reads the start of an object or a list, and reports whether it has any entry.
func (s *Scanner) enter(opening, closing byte) bool {
	if s.Null() {
		return false
	}
	if opening == '{' {
		s.objects++
	}
	if !s.take(opening) || s.depth == MaxNesting || s.objects > max(MaxEntries, s.at/SmallestRealObject) {
		s.fail()
		return false
	}
	if s.take(closing) {
		return false
	}
	s.depth++
	return true
}

// more reads what follows a number of entries, and reports whether there is another.
func (s *Scanner) more(entries int, closing byte) bool {
	if entries < MaxEntries && s.take(',') {
		return true
	}
	if !s.take(closing) {
		s.fail()
	}
	s.depth--
	return false
}

// name reads the name of a member as it is written, and its colon.
func (s *Scanner) name() []byte {
	quoted := s.quoted()
	if !s.take(':') {
		s.fail()
	}
	return quoted
}

// QuotedMembers yields the names of an object as they are written. The loop must read each value, and must not end early.
func (s *Scanner) QuotedMembers() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for count, more := 1, s.enter('{', '}'); more && yield(s.name()); count++ {
			more = s.more(count, '}')
		}
	}
}

// Members is QuotedMembers with the names decoded.
func (s *Scanner) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for count, more := 1, s.enter('{', '}'); more && yield(plainName(s.name())); count++ {
			more = s.more(count, '}')
		}
	}
}

// Elements yields the places in a list. The loop must read each value, and must not end early.
func (s *Scanner) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		for count, more := 1, s.enter('[', ']'); more && yield(count-1); count++ {
			more = s.more(count, ']')
		}
	}
}

// Skip passes over a value, and checks its syntax.
func (s *Scanner) Skip() {
	switch s.Peek() {
	case '"':
		s.quoted()
	case '{':
		for range s.QuotedMembers() {
			s.Skip()
		}
	case '[':
		for range s.Elements() {
			s.Skip()
		}
	case 't', 'f', 'n':
		s.Bool()
	default:
		s.number()
	}
}

// Raw returns a value as it is written. It is part of the scanner's data.
func (s *Scanner) Raw() []byte {
	s.Peek()
	start := s.at
	s.Skip()
	return s.data[start:s.at:s.at]
}

// Bool reads true or false.
func (s *Scanner) Bool() bool {
	isTrue := s.Peek() == 't'
	if isTrue {
		s.literal("true")
	} else if !s.Null() {
		s.literal("false")
	}
	return isTrue
}

// Int reads a whole number.
func (s *Scanner) Int() int64 {
	if s.Null() {
		return 0
	}
	number, err := strconv.ParseInt(string(s.Raw()), 10, 64)
	if err != nil {
		s.fail()
	}
	return number
}

// Text reads a string.
func (s *Scanner) Text() string {
	if s.Null() {
		return ""
	}
	return Unquote(s.quoted())
}

// TextIfAny reads any value, and returns "" unless it is a string.
func (s *Scanner) TextIfAny() string {
	if s.Peek() == '"' {
		return s.Text()
	}
	s.Skip()
	return ""
}

func (s *Scanner) number() {
	s.takeEither('-', '-')
	if !s.takeEither('0', '0') {
		s.digits()
	}
	if s.takeEither('.', '.') {
		s.digits()
	}
	if s.takeEither('e', 'E') {
		s.takeEither('+', '-')
		s.digits()
	}
}

func (s *Scanner) takeEither(a, b byte) bool {
	found := s.at < len(s.data) && (s.data[s.at] == a || s.data[s.at] == b)
	if found {
		s.at++
	}
	return found
}

func (s *Scanner) digits() {
	start := s.at
	for s.at < len(s.data) && s.data[s.at]-'0' < 10 {
		s.at++
	}
	if s.at == start {
		s.fail()
	}
}
