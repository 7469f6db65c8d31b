package hooks

import (
	"encoding/json"
	"slices"
	"testing"
)

func FuzzClaudeSettings(f *testing.F) {
	f.Add(`{}`)
	f.Add(`{"model":"x","hooks":{"Stop":[],"SessionEnd":[
{"matcher":"clear","hooks":[{"command":"old capture hook session-end"},{"command":"theirs"}]}]}}`)
	f.Add(`{"hooks":{"SessionEnd":null}}`)
	f.Fuzz(func(t *testing.T, content string) {
		settings := []byte(content)
		for _, command := range []string{Command("program", SessionEnd, nil), ""} {
			changed, err := withHook(slices.Clone(settings), command)
			if err != nil {
				return
			} else if changed != nil {
				settings = changed
			}
			if again, err := withHook(slices.Clone(settings), command); again != nil || err != nil || !json.Valid(settings) {
				t.Fatalf("setting %q gives %s, and setting it again %s, %v", command, settings, again, err)
			}
		}
	})
}
