package snapshot

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/snapshot/container"
	"egg-checkpoint/internal/testkit"
)

func catalogWith(t *testing.T, snapshots ...Snapshot) Catalog {
	t.Helper()
	catalog := Catalog{t.TempDir()}
	for _, s := range snapshots {
		testkit.Check(t, disk.KeepVersioned(catalog.path("records", s.ID), Record{Version: formatVersion, Snapshot: s}))
	}
	return catalog
}

func TestFindTakesTheStartOfAnIDIfOnlyOneMatches(t *testing.T) {
	catalog := catalogWith(t, Snapshot{ID: "snap-ab12"}, Snapshot{ID: "snap-ab34"})
	for text, want := range map[string]string{
		"snap-ab1": "snap-ab12", "AB3": "snap-ab34", "ab": "ambiguous", "12": "no snapshot", "": "give",
	} {
		if record, err := catalog.Find(text); err == nil && record.ID != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q finds %+v, %v", text, record, err)
		}
	}
}

func TestExpiredKeepsTheNewestOfEachTargetAndWhatIsRecent(t *testing.T) {
	m := &Manager{Catalog: catalogWith(t,
		Snapshot{ID: "a1", Target: "a", CreatedAt: 1}, Snapshot{ID: "b2", Target: "b", CreatedAt: 2},
		Snapshot{ID: "a3", Target: "a", CreatedAt: 3}, Snapshot{ID: "a4", Target: "a", CreatedAt: 4},
	)}
	for _, c := range []struct {
		keep   int
		before int64
		want   string
	}{{1, 9, "a3 a1 "}, {2, 9, "a1 "}, {0, 3, "b2 a1 "}} {
		got := ""
		for _, record := range m.Expired(c.keep, time.UnixMicro(c.before)) {
			got += record.ID + " "
		}
		if got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestACheckpointsSnapshotsNameItOrWereTakenInItsRun(t *testing.T) {
	catalog := catalogWith(t,
		Snapshot{ID: "named", CreatedAt: 99, Labels: Labels{Checkpoint: "ckpt-aaaa0001"}},
		Snapshot{ID: "during", CreatedAt: 15, Labels: Labels{Pipeline: "p", Role: "coder"}},
		Snapshot{ID: "earlier", CreatedAt: 5, Labels: Labels{Pipeline: "p"}},
		Snapshot{ID: "later", CreatedAt: 25, Labels: Labels{Pipeline: "p"}},
		Snapshot{ID: "other-role", CreatedAt: 15, Labels: Labels{Pipeline: "p", Role: "tester"}},
		Snapshot{ID: "names-another", CreatedAt: 15, Labels: Labels{Pipeline: "p", Checkpoint: "ckpt-bbbb0002"}},
	)
	c := &checkpoint.Checkpoint{
		Header:  checkpoint.Header{ID: "ckpt-aaaa0001", Pipeline: "p", AgentType: "coder", CreatedAt: 20},
		Session: checkpoint.Session{StartedAt: 10},
	}
	if got := catalog.ForCheckpoint(c); len(got) != 2 || got[0].ID != "named" || got[1].ID != "during" {
		t.Errorf("got %+v", got)
	}
}

func TestADevContainersWorkspaceIsSavedAndItsOtherMountsAreNamed(t *testing.T) {
	local := testkit.Must(realFolder(t.TempDir()))
	info := testkit.Must(container.Parse(fmt.Appendf(nil, `{"HostConfig":{"Tmpfs":{"/scratch":""}},
		"Mounts":[{"Type":"bind","Source":%q,"Destination":"/work","RW":true},
			{"Type":"volume","Name":"db","Destination":"/data","RW":true},{"Type":"volume","Destination":"/read-only"}]}`, local)))
	target := &Target{Type: Container, container: info}
	target.findWorkspace(local)
	if target.Type != Devcontainer || target.Folder != local || target.workDir != "/work" {
		t.Errorf("got %+v", target)
	}
	if got := target.notCovered(); !slices.Equal(got, []string{"/data (volume db)", "/scratch (tmpfs, which a restore empties)"}) {
		t.Errorf("not covered: %q", got)
	}
}
