package codex

import (
	"strings"
	"testing"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/testkit/readertest"
)

func TestTheAppsContextIsNotTheRequest(t *testing.T) {
	const files = "\n# Files mentioned by the user:\n\n## Plan: expire coupons…: /tmp/pasted.txt\n\n"
	for message, want := range map[string]string{
		files + "## My request for Codex:\nCentre it": "Centre it",
		files + "## My request:\nCentre it":           "Centre it",
		files + "## My request:\n\n":                  "Plan: expire coupons…",
		"Some background.\n## My request:\nCentre it": "Some background.\n## My request:\nCentre it",
	} {
		readertest.Want(t, read(t, opens(ownID, ""), says(1, "user", message)).Said("user"), want)
	}
}

func TestAReplyIsWhatThePersonWasShown(t *testing.T) {
	for reply, want := range map[string]string{
		"Done.\n\n" + `::git-stage{cwd="C:\shop\"} ::git-create-pr{branch="a/{b}" isDraft=true}`: "Done.",
		"Done.\n<oai-mem-citation>\nMEMORY.md:3\n</oai-mem-citation>":                            "Done.",
		`::code-comment{title="Off by one" body="Use \"<\"." file="a.go" start=3}`:               `Off by one — Use "<". — a.go`,
		"Use std::array{1}\n```\n::git-push{}\n```":                                              "Use std::array{1}\n```\n::git-push{}\n```",
	} {
		readertest.Want(t, read(t, opens(ownID, ""), says(1, "assistant", reply)).Said("assistant"), want)
	}
}

func TestACompactionIsNoReplyAndItsMissingTokensAreNamed(t *testing.T) {
	got := read(t, opens(ownID, ""), says(1, "assistant", "Done."), says(2, "assistant", "Notes."), counts(2, 5, 5),
		at(2, "compacted", `{"message":"A summary follows.\nNotes."}`), says(3, "assistant", "More."), at(4, "compacted", `{"message":""}`))
	readertest.Want(t, got.Said("assistant"), "Done.", "More.")
	readertest.Want(t, got.Usage.Unrecorded, "compactions for which Codex wrote no tokens")
}

func TestImportedTurnsStayTheOriginals(t *testing.T) {
	lines := []string{opens(ownID, ""), turn(0, "external-import-turn-1"), says(0, "user", "theirs"), says(5, "assistant", "old")}
	if got, err := readertest.Try(t, New(), agent.Extent{Path: readertest.File(t, ownFile, lines...)}); err != nil || got.Checkpoint != nil {
		t.Errorf("a copy alone gives %v, %v", got.Checkpoint, err)
	}
	got := read(t, append(lines, turn(6, "01990000-0006-7000-8000-000000000003"), says(6, "user", "mine"), says(7, "assistant", "new"))...)
	readertest.Want(t, append(got.Said("user"), got.Said("assistant")...), "mine", "new")
}

func TestAResponseHasItsTierAndItsSearches(t *testing.T) {
	search := at(1, "response_item", `{"type":"web_search_call","action":{"type":"search"}}`)
	got := read(t, opens(ownID, ""), at(0, "turn_context", `{"model":"gpt-5","service_tier":"ultrafast"}`),
		search, search, strings.Replace(search, `"search"`, `"open_page"`, 1),
		at(1, "token_usage_record", `{"response_id":"r","usage":{"output_tokens":4}}`), counts(1, 4, 4),
		says(2, "assistant", "on"), counts(2, 6, 2)).Responses()
	if len(got) != 2 || got[0].WebSearches != 2 || got[1].WebSearches != 0 || got[0].Mode != "ultrafast" {
		t.Errorf("got %+v", got)
	}
}
