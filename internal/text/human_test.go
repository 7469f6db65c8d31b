package text

import (
	"testing"
	"time"
)

func TestEachUnitBeginsAtItsBoundary(t *testing.T) {
	for _, c := range [][2]string{
		{Count(0), "0"}, {Count(999), "999"}, {Count(1000), "1,000"}, {Count(-123), "-123"}, {Count(-1234567), "-1,234,567"},
		{Plural(0, "run"), "0 runs"}, {Plural(1, "run"), "1 run"}, {Plural(1000, "run"), "1,000 runs"},
		{Age(-time.Hour), "0s"}, {Age(59 * time.Second), "59s"}, {Age(time.Minute), "1m"}, {Age(time.Hour), "1h00m"},
		{Age(47*time.Hour + 5*time.Minute), "47h05m"}, {Age(48 * time.Hour), "2d"},
		{Size(999), "999 B"}, {Size(1e3), "1 kB"}, {Size(1e6), "1.0 MB"}, {Size(1e9), "1.0 GB"}, {Size(25e8), "2.5 GB"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
