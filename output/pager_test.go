//go:build unix

package output

import (
	"strings"
	"testing"
)

func TestOnlyWhatOverflowsATerminalIsPaged(t *testing.T) {
	for _, c := range []struct {
		pager  string
		height int
		want   string
	}{
		{"tr a-z A-Z", 2, "A\nB\n"}, {"tr a-z A-Z", 3, "a\nb\n"}, {"tr a-z A-Z", 0, "a\nb\n"},
		{"", 2, "a\nb\n"}, {"no-such-pager", 2, "a\nb\n"},
	} {
		t.Setenv("PAGER", c.pager)
		var screen strings.Builder
		streams := &Streams{Out: &screen, OutTerminal: Terminal{Height: c.height}}
		err := streams.writePaged([]byte("a\nb\n"))
		if err != nil || screen.String() != c.want {
			t.Errorf("%+v gives %q, %v", c, screen.String(), err)
		}
	}
}
