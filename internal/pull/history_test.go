package pull

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/testkit"
)

func added(file, text string) Line {
	line, _ := lineOf(blame.HashOf(text), fileOf(file))
	return line
}

func diffOf(sha string, lines ...Line) Diff {
	diff := Diff{SHA: sha}
	for _, line := range lines {
		diff.Lines = binary.LittleEndian.AppendUint32(diff.Lines, uint32(line))
	}
	return diff
}

func TestEachHostsMessageIsRead(t *testing.T) {
	for message, want := range map[string]string{
		"Merge pull request #12 from acme/me/tax\nCharge tax":                          "12 me/tax Charge tax",
		"Merge pull request 'Charge tax' (#12) from tax into main":                     "12 tax Charge tax",
		"Merged in tax (pull request #12)\nCharge tax":                                 "12 tax Charge tax",
		"Merged PR 12: Charge tax":                                                     "12  Charge tax",
		"Merge branch 'tax' into 'main'\nCharge tax\n\nSee merge request acme/shop!12": "12 tax Charge tax",
		"Merge remote-tracking branch 'origin/tax'":                                    "0 tax ",
		"Mend #3 (#4) (#12)":                                                           "12  Mend #3 (#4)",
		`Revert "Charge tax (#12)"`:                                                    "0  ",
		"Charge tax (#99999999999999999999)":                                           "0  Charge tax",
	} {
		subject, body, _ := strings.Cut(message, "\n")
		landing := landingOf(&logged{Commit: Commit{Subject: subject}, body: body})
		if got := fmt.Sprintf("%d %s %s", landing.Number, landing.Branch, landing.Title); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}

func TestACommitLandsWithTheInnermostPullRequestThatBroughtItIn(t *testing.T) {
	testkit.Isolate(t)
	checkout := blame.Checkout{Top: t.TempDir()}
	git := func(args ...string) { testkit.Git(t, checkout.Top, args...) }
	commit := func(subject string) { git("commit", "-q", "--allow-empty", "-m", subject) }
	git("init", "-q", "-b", "develop")
	commit("start")
	git("switch", "-qc", "outer")
	commit("outer (#3)")
	git("switch", "-qc", "inner")
	commit("inner")
	git("switch", "-q", "develop")
	commit("squash (#5)")
	git("switch", "-q", "outer")
	git("merge", "-q", "--no-ff", "develop", "-m", "Merge branch 'develop' into outer")
	git("merge", "-q", "--no-ff", "inner", "-m", "Merge pull request #7 from acme/inner")
	git("switch", "-q", "develop")
	git("merge", "-q", "--no-ff", "outer", "-m", "Merge pull request #6 from acme/outer")
	if _, err := ReadTips(t.Context(), checkout); !errors.Is(err, ErrNoDefaultBranch) {
		t.Fatalf("without a default branch: %v", err)
	}
	git("update-ref", "refs/remotes/origin/develop", "develop~")
	git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")

	history := testkit.Must(ReadHistory(t.Context(), checkout, testkit.Must(ReadTips(t.Context(), checkout)), 0))
	var got []string
	for _, c := range history.Commits {
		got = append(got, fmt.Sprint(c.Subject, " ", history.Landings[c.Landing].Number))
	}
	if want := []string{"start ", "squash (#5) 5", "outer (#3) 6", "inner 7"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if commits := Attribute(nil, Home{History: history}).Numbered(6).Commits; len(commits) != 2 {
		t.Errorf("the outer one has the commits %q", commits)
	}
}

func TestALineOfADiffIsNeverTakenForAHeader(t *testing.T) {
	printed := "commit abc\n\ndiff --git a/x/tax.sql b/x/tax.sql\n--- a/x/tax.sql\n+++ b/x/tax.sql\n@@ -1 +1 @@\n--- a/comment.of.sql\n" +
		"+" + strings.Repeat("long", 100) + "\n+select the_rate\n"
	diffs := testkit.Must(parseDiffs(bufio.NewReaderSize(strings.NewReader(printed), 64)))
	want := diffOf("abc", added("tax.sql", "-- a/comment.of.sql").removed(), added("tax.sql", "select the_rate"))
	if len(diffs) != 1 || !slices.Equal(diffs[0].Lines, want.Lines) {
		t.Errorf("got %v, want %v", diffs, want)
	}
}
