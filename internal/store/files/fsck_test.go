package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/testkit"
)

func check(t *testing.T, s *Store, repair bool) *store.Health {
	t.Helper()
	return testkit.Must(s.Check(t.Context(), repair, func(int, int) {}))
}

func TestCheckFindsEachFaultAndRepairsThoseOfTheIndex(t *testing.T) {
	const index = checkpoint.IndexPath
	for _, c := range []struct {
		// The file is removed if old is "".
		file, old, replacement string
		want                   string
		repairable             bool
	}{
		{index, "", "", "it cannot be read", true},
		{index, `"last_updated"`, `"updated"`, "last_updated", true},
		{index, `"id": "` + first, `"id": "` + second, "lists it twice", true},
		{index, `"id": "` + first, `"id": "` + third, "not in the index", true},
		{index, `"message_count": 0`, `"message_count": 9`, "differs from its file", true},
		{index, `"message_count": 0`, `"message_count": null`, "summary breaks the format", true},
		{index, `"coder": [`, `"tester": [`, "by_agent_type does not match", true},
		{index, `"aaaa0001": `, `"aaaa0009": `, "by_commit does not match", true},
		{checkpoint.Path(first), "", "", "its file is missing", true},
		{checkpoint.Path(first), "{", "[", "its file is unreadable", false},
		{checkpoint.Path(first), `"push_sha": null`, `"push_sha": "x"`, "its file breaks the format", false},
	} {
		t.Run(c.want, func(t *testing.T) {
			dir := t.TempDir()
			s := InFolder("store", dir, "")
			checkAppend(t, s, []string{first, second}, first, second)
			if c.old == "" {
				testkit.Check(t, os.Remove(filepath.Join(dir, c.file)))
			} else {
				replaceIn(t, filepath.Join(dir, c.file), c.old, c.replacement)
			}
			found, messages := check(t, s, false), ""
			for _, problem := range found.Problems {
				messages += problem.Message + "\n"
			}
			if found.OK || found.Repaired || !strings.Contains(messages, c.want) {
				t.Errorf("the check gives %+v", found)
			}
			if repair := check(t, s, true); repair.OK != c.repairable || repair.Repaired != c.repairable {
				t.Errorf("the repair gives %+v", repair)
			}
			if after := check(t, s, false); after.OK != c.repairable {
				t.Errorf("afterwards: %+v", after)
			}
		})
	}
}

func TestARepairKeepsKeysThatAreNotOurs(t *testing.T) {
	dir := t.TempDir()
	s, index := InFolder("store", dir, ""), filepath.Join(dir, checkpoint.IndexPath)
	checkAppend(t, s, []string{first}, first)
	replaceIn(t, index, `"message_count": 0`, `"message_count": 9, "theirs": 1`)
	check(t, s, true)
	if content := string(testkit.Must(os.ReadFile(index))); !strings.Contains(content, `"theirs": 1`) {
		t.Errorf("got %s", content)
	}
}

func TestCheckSaysWhenThereIsNoStore(t *testing.T) {
	if health := check(t, InFolder("store", t.TempDir(), ""), true); !health.NoStore || health.Repaired {
		t.Errorf("got %+v", health)
	}
}
