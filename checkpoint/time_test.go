package checkpoint

import (
	"encoding/json"
	"testing"
)

// Whatever time is read can be written in the store's spelling, and read back the same.
func FuzzTime(f *testing.F) {
	for _, text := range []string{"2026-03-02T09:00:00Z", "2026-03-02 09:00:00.123456789+02:00", "0001-01-01T00:00:00+14:00", "1969-12-31T23:59:59.5", "1h30m"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, again Time
		if err := first.UnmarshalJSON([]byte(`"` + text + `"`)); err != nil {
			t.Fatal(err)
		}
		written, err := json.Marshal(first)
		if err != nil || json.Unmarshal(written, &again) != nil || again != first {
			t.Errorf("%q is %d, written as %s, and then %d", text, first, written, again)
		}
		if age, err := ParseAge(text); err == nil && age < 0 {
			t.Errorf("%q is the age %v", text, age)
		}
	})
}
