package checkpoint

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func parse(now time.Time, values map[string]string) (filter Filter, err error) {
	for _, option := range Options() {
		if value, given := values[option.Flag]; given && err == nil {
			err = option.Set(&filter, value, now)
		}
	}
	return filter, err
}

func TestPeriods(t *testing.T) {
	for _, c := range []struct{ zone, text, first, last string }{
		{"America/New_York", "2026-03-08", "2026-03-08T05:00:00Z", "2026-03-09T03:59:59.999999Z"},
		{"America/New_York", "2026-11-01", "2026-11-01T04:00:00Z", "2026-11-02T04:59:59.999999Z"},
		// This day has no midnight.
		{"America/Havana", "2026-03-08", "2026-03-08T05:00:00Z", "2026-03-09T03:59:59.999999Z"},
		{"Asia/Tokyo", "2026-03-08 09:30", "2026-03-08T00:30:00Z", "2026-03-08T00:30:00Z"},
		{"Asia/Tokyo", "2026-03-08T09:30:00.5+02:00", "2026-03-08T07:30:00.500000Z", "2026-03-08T07:30:00.500000Z"},
		{"Asia/Tokyo", "yesterday", "2026-06-09T15:00:00Z", "2026-06-10T14:59:59.999999Z"},
		{"UTC", "1d12h", "2026-06-09T08:00:00Z", "2026-06-09T08:00:00Z"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		filter, err := parse(time.Date(2026, 6, 10, 20, 0, 0, 0, time.UTC).In(zone), map[string]string{"since": c.text, "until": c.text})
		if err != nil || filter.Since.String() != c.first || filter.Until.String() != c.last {
			t.Errorf("%s in %s is %s to %s (%v)", c.text, c.zone, filter.Since, filter.Until, err)
		}
	}
}

func TestMatchesFile(t *testing.T) {
	for _, c := range []struct {
		pattern, stored string
		want            bool
	}{
		{"cart/total.go", "/home/egg/repos/shop/cart/total.go", true},
		{"./cart/", "/home/egg/repos/shop/cart/total.go", true},
		{"car", "/home/egg/repos/shop/cart/total.go", false},
		{"total.go", "/home/egg/repos/shop/cart/total.go", false},
		{"*_test.go", "/home/egg/repos/shop/cart/total_test.go", true},
		{"cart/*.go", "/home/egg/repos/shop/cart/deep/total.go", false},
		{"cart/**", "/home/egg/repos/shop/cart/deep/total.go", true},
		{"pages/[id].tsx", "pages/[id].tsx", true},
		{"cart/total.go", "/Users/someone/shop/cart/total.go", true},
		{"total.go", "/Users/someone/shop/cart/total.go", false},
		{"a.go", "/code/fix/.claude/worktrees/x/a.go", true},
		{"a.go", "/code/fix/shop/a.go", false},
		{"src/shop/a.go", "/srv/renamed/src/shop/a.go", true},
		{"cart/total.go", "/srv/renamed/cart/total.go", true},
		{"/home/egg/repos/shop/a.go", "/home/egg/.egg-worktrees/c1/shop/a.go", true},
	} {
		filter, err := parse(time.Now(), map[string]string{"file": c.pattern})
		if err != nil || filter.MatchesFile(c.stored, (&Checkpoint{CheckoutPath: "/code/fix"}).RelativePath(c.stored), "acme/shop") != c.want {
			t.Errorf("%s against %s: want %v (%v)", c.pattern, c.stored, c.want, err)
		}
	}
}

// The client sends a filter to the server as its values, so they must parse back to the same.
func FuzzFilterValues(f *testing.F) {
	for i, value := range []string{"issue-1", "#42", "7", "Reviewer-Code", "PLAN", "failed", "session-end", "s", "b", "a/b", "./x/*.go", "2w", "2026-03-08"} {
		f.Add(uint8(i), value)
	}
	now := time.Date(2026, 6, 10, 20, 0, 0, 0, time.FixedZone("", -5*3600))
	f.Fuzz(func(t *testing.T, which uint8, value string) {
		option := Options()[int(which)%len(Options())]
		filter, err := parse(now, map[string]string{option.Flag: value})
		if err != nil {
			return
		}
		if again, err := parse(now.UTC(), map[string]string{option.Flag: option.Value(&filter)}); err != nil || again != filter {
			t.Errorf("--%s %q is %+v, and then %+v (%v)", option.Flag, value, filter, again, err)
		}
	})
}
