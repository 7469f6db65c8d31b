package pull

import (
	"bufio"
	"strings"
	"testing"
)

func FuzzWhatGitLogs(f *testing.F) {
	f.Add("c 3 3 a b\nnoreply@example.com\nMerge pull request #12 from acme/tax\nCharge the tax\x00" +
		"b 2 2 a\nana@example.com\nAdd the tax (#3)\n\x00a 1 1\nana@example.com\nStart\n")
	f.Add("commit a\ndiff --git a/tax.go b/tax.go\n--- a/tax.go\n+++ \"b/t\\303x.go\"\n@@ -1 +1 @@\n-return cents\n+return cents * 19 / 100\n")
	f.Fuzz(func(t *testing.T, printed string) {
		diffs, err := parseDiffs(bufio.NewReaderSize(strings.NewReader(printed), 64))
		if err != nil || len(diffs) > strings.Count(printed, "commit ") {
			t.Errorf("%q has %d commits, %v", printed, len(diffs), err)
		}
		log, history := map[string]*logged{}, &History{Branch: "main"}
		for record := range strings.SplitSeq(printed, "\x00") {
			if c := parseLogged(record); c != nil {
				log[c.SHA] = c
			}
		}
		tip, _, _ := strings.Cut(printed, " ")
		history.add(log, tip, -1)
		for _, request := range Attribute(nil, Home{History: history}).Requests {
			if request.Number < 1 {
				t.Errorf("%q has the pull request %d", printed, request.Number)
			}
		}
	})
}
