package ask

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/internal/text"
)

// LineRange is some lines of a file, as `git blame -L` names them. The zero value is all of them.
type LineRange struct {
	typed      string
	start, end lineBound
	// function, if set, picks the lines of the first function whose head it matches.
	function *regexp.Regexp
}

// lineBound is one end of a range: a line's number, a count of lines from the start, or a pattern. The zero value is the file's own end.
type lineBound struct {
	number, count int
	pattern       *regexp.Regexp
}

var (
	rangeSyntax = text.LazyRegexp(`^(\d*|/(?:[^/\\]|\\.)+/)(?:,([+-]?\d+|/(?:[^/\\]|\\.)+/)?)?$`)
	errBadRange = errors.New("use START,END or START,+COUNT, with lines from 1, or :FUNCTION; /pattern/ can stand for START or END")
	// functionHead is git's default rule for the line that starts a function.
	functionHead = text.LazyRegexp(`^[A-Za-z_$]`)
)

func (r *LineRange) parse(text string) error {
	if len(text) > 1 && text[0] == ':' {
		function, err := regexp.Compile(text[1:])
		*r = LineRange{typed: text, function: function}
		return err
	}
	parts := rangeSyntax().FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return errBadRange
	}
	start, startErr := parseBound(parts[1])
	end, endErr := parseBound(parts[2])
	*r = LineRange{typed: text, start: start, end: end}
	return errors.Join(startErr, endErr)
}

func parseBound(text string) (bound lineBound, err error) {
	if text == "" {
		return bound, nil
	}
	if text[0] == '/' {
		bound.pattern, err = regexp.Compile(text[1 : len(text)-1])
		return bound, err
	}
	number, err := strconv.ParseInt(text, 10, 32)
	switch {
	case err != nil || number == 0:
		return bound, errBadRange
	case text[0] == '+' || text[0] == '-':
		return lineBound{count: int(number)}, nil
	}
	return lineBound{number: int(number)}, nil
}

// within returns the first and the last line of the range. An error reads on from the file's name.
func (r *LineRange) within(lines []string) (start, end int, err error) {
	if r.function != nil {
		return functionIn(lines, r.function)
	}
	start, err = r.start.find(lines, 0, 1)
	if err != nil {
		return 0, 0, err
	}
	end, err = r.end.find(lines, min(start, len(lines)), max(start, len(lines)))
	switch count := r.end.count; {
	case err != nil:
		return 0, 0, err
	case count > 0:
		end = start + count - 1
	case count < 0:
		end = max(start+count+1, 1)
	}
	start, end = min(start, end), max(start, end)
	if start > len(lines) && *r != (LineRange{}) {
		return 0, 0, fmt.Errorf("has only %s, so there is no line %d", text.Plural(len(lines), "line"), start)
	}
	return start, min(end, len(lines)), nil
}

// functionIn returns the lines from a function's head up to the next one.
func functionIn(lines []string, name *regexp.Regexp) (start, end int, err error) {
	start = 1 + slices.IndexFunc(lines, func(line string) bool { return functionHead().MatchString(line) && name.MatchString(line) })
	if start == 0 {
		return 0, 0, fmt.Errorf("has no function at the start of a line that matches %s; -L /%[1]s/,+20 looks in any line", name)
	}
	rest := slices.IndexFunc(lines[start:], functionHead().MatchString)
	if rest < 0 {
		return start, len(lines), nil
	}
	return start, start + rest, nil
}

// find returns the number of the bound's line. A pattern is looked for after the lines that are skipped.
func (b lineBound) find(lines []string, skipped, otherwise int) (int, error) {
	switch {
	case b.number > 0:
		return b.number, nil
	case b.pattern == nil:
		return otherwise, nil
	}
	found := slices.IndexFunc(lines[skipped:], b.pattern.MatchString)
	if found < 0 {
		return 0, fmt.Errorf("has no line that matches /%s/ from line %d on", b.pattern, skipped+1)
	}
	return skipped + found + 1, nil
}

// rangeSuffix is how editors and git hosts write several lines after a file's name. Blame takes those as a parameter.
var rangeSuffix = text.LazyRegexp(`^(.+?)[:#]L?(\d{1,9})(?:-|,|\.\.)L?(\+?\d{1,9})$`)

// lineSuffix also takes the column that a compiler puts after a line's number.
var lineSuffix = text.LazyRegexp(`^(.+?):(\d{1,9})(?::\d+)?:?$`)

// cutLine splits FILE:LINE.
func cutLine(text string) (file string, line int, found bool) {
	parts := lineSuffix().FindStringSubmatch(text)
	if parts == nil {
		return text, 0, false
	}
	line, _ = strconv.Atoi(parts[2])
	return parts[1], line, true
}
