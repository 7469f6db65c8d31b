package disk

import (
	"path/filepath"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

type note struct {
	Version int    `json:"version"`
	Text    string `json:"text"`
}

func TestWhatIsKeptIsReadBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "note.json")
	testkit.Check(t, KeepVersioned(path, note{2, "kept"}))
	var got note
	testkit.Check(t, ReadVersioned(path, &got, 2))
	if got != (note{2, "kept"}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnotherVersionOrDamageIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "note.json")
	for content, want := range map[string]string{
		`{"version":1,"text":"a"}`: "in format 1", `{"version":3,"text":"a"}`: "in format 3",
		`{"text":"a"}`: "damaged", `{"version":2,"te`: "damaged", ``: "damaged",
	} {
		testkit.WriteFile(t, path, content)
		var got note
		err := ReadVersioned(path, &got, 2)
		if err == nil || !strings.Contains(err.Error(), want) || got != (note{}) {
			t.Errorf("%s gives %+v, %v", content, got, err)
		}
	}
}
