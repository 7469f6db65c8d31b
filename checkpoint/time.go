package checkpoint

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Time is an instant in microseconds since 1970, the store's precision. Zero is "not known".
type Time int64

// At converts a time.Time.
func At(t time.Time) Time { return Time(t.UnixMicro()) }

// In returns the instant on the clock of a zone.
func (t Time) In(zone *time.Location) time.Time { return time.UnixMicro(int64(t)).In(zone) }

// String is the store's spelling: UTC, with six fraction digits or none.
func (t Time) String() string {
	if t == 0 {
		return ""
	}
	// The time package is several times quicker with this layout than with any other.
	text := t.In(time.UTC).AppendFormat(make([]byte, 0, 32), time.RFC3339)
	if fraction := (int64(t)%1e6 + 1e6) % 1e6; fraction != 0 {
		// The leading 1 keeps the zeros, and the dot takes its place.
		dot := len(text) - 1
		text = append(strconv.AppendInt(text[:dot], 1e6+fraction, 10), 'Z')
		text[dot] = '.'
	}
	return string(text)
}

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) { return Label(t.String()).MarshalJSON() }

// UnmarshalJSON reads a time without a zone as UTC, and anything else as not known:
// one odd timestamp on a message should not cost the whole checkpoint.
func (t *Time) UnmarshalJSON(data []byte) error {
	*t = 0
	if parsed, ok := parseInstant(strings.Trim(string(data), `"`), time.UTC); ok {
		*t = At(parsed)
	}
	return nil
}

var instantLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04",
}

func parseInstant(text string, zone *time.Location) (time.Time, bool) {
	if len(text) <= len(time.DateOnly) {
		return time.Time{}, false
	}
	text = strings.ToUpper(strings.Replace(text, " ", "T", 1))
	for _, layout := range instantLayouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			year := t.UTC().Year()
			return t, 1 <= year && year <= 9999
		}
	}
	return time.Time{}, false
}

var agePart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+(?:\.\d+)?)(ms|[smhdw])`) })

var ageUnits = map[string]time.Duration{
	"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour,
}

// ParseAge reads a length of time such as 30s, 1h30m, 2d or 1w.
func ParseAge(text string) (time.Duration, error) {
	const longest = 200 * 365 * 24 * time.Hour
	var total float64
	for rest := text; ; {
		part := agePart().FindStringSubmatch(rest)
		if part == nil {
			return 0, errors.New("use a number and a unit, such as 30s, 5m, 12h, 2d or 1w")
		}
		count, err := strconv.ParseFloat(part[1], 64)
		total += count * float64(ageUnits[part[2]])
		if err != nil || total > float64(longest) {
			return 0, errors.New("use at most 200 years")
		}
		rest = rest[len(part[0]):]
		if rest == "" {
			return time.Duration(total), nil
		}
	}
}

// parseSpan reads a date, a time or an age as its first and last instant, which differ for a date.
func parseSpan(text string, now time.Time) (first, last Time, err error) {
	zone := now.Location()
	switch strings.ToLower(text) {
	case "today":
		text = now.Format(time.DateOnly)
	case "yesterday":
		text = time.Date(now.Year(), now.Month(), now.Day()-1, 12, 0, 0, 0, zone).Format(time.DateOnly)
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		first, last = startOfDay(day, zone), startOfDay(day.AddDate(0, 0, 1), zone)-1
	} else if instant, ok := parseInstant(text, zone); ok {
		first, last = At(instant), At(instant)
	} else if age, err := ParseAge(text); err == nil {
		first, last = At(now.Add(-age)), At(now.Add(-age))
	} else {
		return 0, 0, fmt.Errorf("use a date (%s), a time (%s) or an age (30m, 12h, 2d, 1w)", time.DateOnly, "2006-01-02T15:04")
	}
	// Zero would mean "no bound", and a year past 9999 could not be written down again.
	const latest = 253402300799999999
	return min(max(first, 1), latest), min(max(last, 1), latest), nil
}

// ParseStart reads a time, an age that counts back from now, or a date, which stands for its first instant in now's zone.
func ParseStart(text string, now time.Time) (Time, error) {
	first, _, err := parseSpan(text, now)
	return first, err
}

func startOfDay(day time.Time, zone *time.Location) Time {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	if start.Day() != day.Day() {
		// The clocks went forward at midnight, so this day began at the change.
		_, start = start.ZoneBounds()
	}
	return At(start)
}
