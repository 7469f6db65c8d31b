package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestTheOutermostStepIsGivenAndTheCauseIsKept(t *testing.T) {
	inner := fmt.Errorf("reading: %w", WithNext(io.EOF, "Try %s.", "again"))
	for err, want := range map[error]string{
		io.EOF:                      "EOF",
		inner:                       "reading: EOF. Try again.",
		WithNext(inner, "Give up."): "reading: EOF. Give up.",
	} {
		if got := Sentence(err); got != want || !errors.Is(err, io.EOF) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAUsageErrorIsKnownThroughWrapping(t *testing.T) {
	err := WithNext(Usagef("bad flag: %w", io.EOF), "See --help.")
	if !IsUsage(err) || !errors.Is(err, io.EOF) || IsUsage(io.EOF) || IsUsage(nil) {
		t.Errorf("%v is misjudged", err)
	}
}
