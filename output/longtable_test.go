package output

import (
	"slices"
	"testing"
)

func TestALongTableLooksLikeAShortOne(t *testing.T) {
	columns := []Column{{Title: "NAME", Shrinks: true}, {Title: "COST", Right: true}, {}, {Title: "EMPTY"}, {Title: "LAST"}}
	rows := [][]Span{
		{S("a name that is too long for a narrow terminal"), S("$1.00"), S("██▌"), S(""), S("x")},
		{S("日本語"), S("$1,000.00"), S(""), S(""), S("")},
	}
	for _, width := range []int{0, 40} {
		page := &Page{}
		page.Width = width
		short, long := page.TableLines(2, columns, rows), page.TableLines(2, columns, slices.Repeat(rows, longTable))
		if !slices.Equal(short, long[:len(short)]) {
			t.Errorf("got %q, want %q", long[:len(short)], short)
		}
	}
}
