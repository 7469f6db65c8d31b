// Package text writes numbers for people, and clips, quotes and searches text.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Count writes a number with commas between thousands.
func Count[N ~int | ~int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Money spells dollars in cents, and never shows spend as nothing.
func Money[N ~float64](amount N) string {
	if amount > 0 && amount < 0.005 {
		return "<$0.01"
	}
	whole, cents, _ := strings.Cut(strconv.FormatFloat(float64(amount), 'f', 2, 64), ".")
	dollars, _ := strconv.ParseInt(whole, 10, 64)
	return "$" + Count(dollars) + "." + cents
}

// Plural writes a count and its noun, which gets an s unless the count is 1.
func Plural(count int, thing string) string {
	if count == 1 {
		return "1 " + thing
	}
	return Count(count) + " " + thing + "s"
}

// Age writes a length of time in its one or two largest units, such as 3h05m.
func Age(d time.Duration) string {
	d = max(d, 0)
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", int(d.Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh%02dm", int(d.Hours()), int(d.Minutes())%60)
	}
	return fmt.Sprintf("%dd", int(d.Hours()/24))
}

// Size writes a number of bytes in decimal units, such as 1.5 MB.
func Size(bytes int64) string {
	switch {
	case bytes >= 1e9:
		return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
	case bytes >= 1e6:
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	case bytes >= 1e3:
		return fmt.Sprintf("%.0f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%d B", bytes)
}
