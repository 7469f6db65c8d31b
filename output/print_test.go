package output

import (
	"strings"
	"testing"
)

func TestEachFormatKeepsStoredTextHarmless(t *testing.T) {
	values := []string{"=1+1", "a\u009b\nb"}
	document := Document[[]string]{
		Value:   values,
		Text:    func(p *Page) { p.Quote("", values[1]) },
		Records: func() [][]string { return [][]string{{values[0], values[1]}} },
	}
	t.Setenv("EGG_SESSION_TOKEN", "secret")
	for _, c := range []struct{ format, jq, want string }{
		{Table, "", "> a\\u009b\n> b\n"},
		{JSON, "", "[\n  \"=1+1\",\n  \"a\\u009b\\nb\"\n]\n"},
		{NDJSON, "", "\"=1+1\"\n\"a\\u009b\\nb\"\n"},
		{CSV, "", "'=1+1,\"a\\u009b\nb\"\n"},
		{CSV, ".[1], [.[1]], env.EGG_SESSION_TOKEN", "a\\u009b\nb\n[\"a\\u009b\\nb\"]\nnull\n"},
	} {
		var out strings.Builder
		printer := Printer{Streams: &Streams{Out: &out}, Format: c.format}
		if c.jq != "" {
			printer.JQ, _ = ParseJQ(c.jq)
		}
		err := Print(t.Context(), printer, document)
		if err != nil || out.String() != c.want {
			t.Errorf("%s %s gives %q, %v", c.format, c.jq, out.String(), err)
		}
	}
}

func TestAnErrorLeavesNoHalfAnswer(t *testing.T) {
	var out strings.Builder
	jq, _ := ParseJQ(`1, error("stop")`)
	err := Print(t.Context(), Printer{Streams: &Streams{Out: &out}, JQ: jq}, Document[int]{})
	if err == nil || out.Len() > 0 {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestAWarningIsOneSafeMessageWrappedAtSpaces(t *testing.T) {
	var stderr strings.Builder
	streams := &Streams{Err: &stderr, ErrTerminal: Terminal{Width: 20}}
	streams.Warnf("%s", "one\ntwo\x1b three four five six")
	if got := stderr.String(); got != "warning: one two\\x1b\nthree four five six\n" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAYesConfirms(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "": false, "yep\n": false} {
		streams := &Streams{In: strings.NewReader(answer), Err: new(strings.Builder)}
		if streams.Confirm(t.Context(), "Go on?") != want {
			t.Errorf("%q is misread", answer)
		}
	}
}
