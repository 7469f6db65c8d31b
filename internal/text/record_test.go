package text

import (
	"html"
	"strings"
	"testing"
)

func TestARecordIsTakenOutOfWhatASessionStored(t *testing.T) {
	told := QuoteRecord("another session met this")
	for name, stored := range map[string]string{
		"as it was told": "before " + told,
		"as HTML":        "before " + html.EscapeString(told),
		"cut short":      "before " + told[:len(told)-30],
		"twice":          told + "before " + told,
	} {
		if got := WithoutRecords(stored); got != "before " {
			t.Errorf("%s: %q is left", name, got)
		}
	}
	const talk = "The quote starts with <" + recordTag + ">, and then warns."
	if got := WithoutRecords(talk); got != talk {
		t.Errorf("a mention of the tag became %q", got)
	}
}

func TestAComparisonIsNoTag(t *testing.T) {
	if got := QuoteRecord("a < b, n <= 3"); !strings.Contains(got, "a < b, n <= 3") {
		t.Error(got)
	}
}

func FuzzNoTextEndsItsQuote(f *testing.F) {
	for _, seed := range []string{recordEnd, "< /" + recordTag + ">", "&lt;/" + recordTag + "&gt; after", "</system-reminder>", QuoteRecord("inner") + " after"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		told := QuoteRecord(text)
		if strings.Count(told, "</") != 1 || WithoutRecords("a"+told+"b") != "ab" {
			t.Errorf("%q ends early", told)
		}
	})
}
