package session

import (
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string][2]string{
		"Fix <b>it</b>": {"Fix <b>it</b>", ""},
		"<system-reminder>a</system-reminder>\nFix it\n<system-reminder>b</system-reminder>": {
			"Fix it", "<system-reminder>a</system-reminder>\n<system-reminder>b</system-reminder>",
		},
		"<some_wrapper v=\"2\">rules</some_wrapper><user_query>Fix it</user_query>":                             {"Fix it", `<some_wrapper v="2">rules</some_wrapper>`},
		"<command-message>x</command-message><command-name>/dig</command-name><command-args>why</command-args>": {"/dig why", ""},
		"/model opus":                           {"", "/model opus"},
		"[Request interrupted by user]\nStop":   {"Stop", "[Request interrupted by user]"},
		"<my-button> is broken":                 {"<my-button> is broken", ""},
		"<bash-input>git status</bash-input>":   {"", "<bash-input>git status</bash-input>"},
		"This session is being continued from…": {"", "This session is being continued from…"},
	} {
		if typed, added := SplitPrompt(text); typed != want[0] || added != want[1] {
			t.Errorf("%q gives %q and %q", text, typed, added)
		}
	}
}

func TestTitle(t *testing.T) {
	for want, said := range map[string][]string{
		"Round refunds":                         {"Implement the following plan:\n\n# Plan: Round refunds\n\n## Context\nLong ago…"},
		"Refunds are off by a cent.":            {"# Plan\n## Context\nRefunds are off by a cent.\n## Steps\n1. Look"},
		"Fix the cart":                          {"yes please", "/unusual on", "<local-command-stdout>on</local-command-stdout>", "Fix the cart"},
		"/goal Round the tax":                   {"/goal Round the tax", "<local-command-stdout>Goal set</local-command-stdout>"},
		"See this: panic: nil map":              {"See this:\n```\npanic: nil map\n```"},
		"I will start on the cart.":             {"go on"},
		"Round the tax in [id].go and total.go": {"Round the tax in [[id].go](app/(shop)/[id].go) and [total.go](</my shop/total.go>)"},
		"acme/shop#412, is it true?": {
			"[https://example.com/acme/shop/issues/412#c-7](https://example.com/acme/shop/issues/412), is it true?",
		},
		"Why does on[name](event) throw?": {"Why does on[name](event) throw?"},
		"Expire coupons": {
			"<heartbeat>\n<instructions>Look</instructions></heartbeat>", "PLEASE IMPLEMENT THIS PLAN:\n# Expire coupons\nSoon",
		},
		"a b": {"a\x1b\u202eb"},
		"注文" + strings.Repeat("の", 97) + "…":  {"注文" + strings.Repeat("の", 200)},
		strings.Repeat("word ", 18) + "word…": {strings.Repeat("word ", 40)},
	} {
		var messages []checkpoint.Message
		for _, text := range said {
			messages = append(messages, checkpoint.Message{Role: "user", Content: checkpoint.Label(text), UUID: "u"})
		}
		messages = append(messages, checkpoint.Message{Role: "assistant", Content: "I will start on the cart."})
		if got := Title(&checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{Messages: messages}}); string(got) != want {
			t.Errorf("%q is titled %q", said, got)
		}
	}
}

func FuzzTitle(f *testing.F) {
	f.Add("<a-b>x</a-b>\n# Plan\n<command-name>/x</command-name>\n<system-reminder>\xff")
	f.Fuzz(func(t *testing.T, text string) {
		messages := []checkpoint.Message{{Role: "user", Content: checkpoint.Label(text)}}
		title := string(Title(&checkpoint.Checkpoint{Transcript: &checkpoint.Transcript{Messages: messages}}))
		if len([]rune(title)) > TitleLength || strings.ContainsAny(title, "\n\r\x1b") {
			t.Errorf("%q is titled %q", text, title)
		}
	})
}
