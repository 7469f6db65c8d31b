package codex

import (
	"strconv"
	"strings"

	"egg-checkpoint/internal/agent"
)

// addPatches adds the patches of a script for which Codex wrote no event.
func (r *reader) addPatches(s *script) (added bool) {
	for i, use := range s.uses {
		if use.tool == agent.PatchTool && use.argument.isText && !s.patched && !r.hasEvents() {
			call := agent.PatchCall(s.call.ID+"-patch-"+strconv.Itoa(i), use.argument.text, s.call.At)
			r.Call(call)
			r.Result(agent.Result{CallID: call.ID, At: r.clock})
			added = true
		}
	}
	return added
}

// repeatedEdits returns all the changes to a file that a running script's patch names more than once. Its event has only the last.
func (r *reader) repeatedEdits(file string) []agent.Edit {
	for _, s := range r.activeScripts() {
		for name, edits := range s.repeated {
			if file == name || strings.HasSuffix(file, "/"+name) {
				delete(s.repeated, name)
				return edits
			}
		}
	}
	return nil
}

// repeatedIn returns the changes to each file that one patch names more than once.
func repeatedIn(uses []toolUse) map[string][]agent.Edit {
	repeated := map[string][]agent.Edit{}
	for _, use := range uses {
		if use.tool != agent.PatchTool {
			continue
		}
		edits := map[string][]agent.Edit{}
		for _, file := range agent.PatchCall("", use.argument.text, 0).Files {
			earlier, isRepeated := edits[file.Path]
			edits[file.Path] = append(earlier, file.Edits...)
			if isRepeated && file.Operation == "edit" {
				repeated[file.Path] = edits[file.Path]
			}
		}
	}
	return repeated
}
