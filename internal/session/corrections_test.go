package session

import (
	"strings"
	"testing"
)

func TestAgreementAndQuestionsAreNoObjections(t *testing.T) {
	for said, objects := range map[string]bool{
		"You are absolutely right. What could we replace with a setting instead?": false,
		"Why don't we have a table instead?":                                      false,
		"Good idea, use a table instead.":                                         false,
		"You're right, but never mock the database.":                              true,
		"Is it slow? Use tax.go instead.":                                         true,
		"Use a table instead. Is that slow?":                                      true,
		"Could you use a table instead?":                                          true,
		"No, why would you drop it?":                                              true,
	} {
		if got := stateOf("user: Let coupons expire.", "user: "+said).Objections; (len(got) > 0) != objects {
			t.Errorf("%q gives %q", said, got)
		}
	}
}

func TestPastedTextIsNotWhatThePersonSaidOnInterrupting(t *testing.T) {
	pasted := strings.Repeat("The parser reads past the end.\n", 100)
	for start, isQuoted := range map[string]bool{"here is the fourth:\n": false, "No, read this first:\n": true} {
		c := talk("user: Read the reports.", "user: [Request interrupted by user]", "user: "+start+pasted)
		if got := DigestOf(ConversationOf(c)).Corrections; len(got) != 1 || (got[0].Said != "") != isQuoted {
			t.Errorf("%q gives %+v", start, got)
		}
	}
}
