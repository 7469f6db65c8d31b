package timeline

import (
	"cmp"
	"maps"
	"slices"

	"egg-checkpoint/internal/analysis/digest"
)

// Gist returns the digest of the run's newest checkpoint that has anything in it, and that checkpoint's id.
// A crash often ends a run with a stub.
func (r *Run) Gist() (gist digest.Digest, id string) {
	for _, row := range slices.Backward(r.Rows) {
		if row.Digest != nil && row.MessageCount+row.ToolCallCount+row.FileCount > 0 {
			return *row.Digest, row.ID
		}
	}
	if last := r.Rows[len(r.Rows)-1]; last.Digest != nil {
		gist = *last.Digest
	}
	return gist, r.LastID
}

// SharedFile is a file that more than one agent changed.
type SharedFile struct {
	Path string
	// Roles has each agent's role, and IDs the checkpoint that shows its change.
	Roles, IDs []string

	sessions []string
}

// SharedFiles lists such files, those with the most agents first. A restarted agent is still one agent.
func SharedFiles(runs []Run) []SharedFile {
	files := map[[2]string]*SharedFile{}
	for i := range runs {
		gist, id := runs[i].Gist()
		for _, path := range gist.Changed {
			key := [2]string{string(runs[i].Rows[0].Repo), path}
			if files[key] == nil {
				files[key] = &SharedFile{Path: path}
			}
			if file := files[key]; !slices.Contains(file.sessions, runs[i].Session) {
				file.sessions, file.Roles, file.IDs = append(file.sessions, runs[i].Session), append(file.Roles, runs[i].Role), append(file.IDs, id)
			}
		}
	}
	var shared []SharedFile
	for file := range maps.Values(files) {
		if len(file.sessions) > 1 {
			shared = append(shared, *file)
		}
	}
	slices.SortFunc(shared, func(a, b SharedFile) int {
		return cmp.Or(len(b.Roles)-len(a.Roles), cmp.Compare(a.Path, b.Path), cmp.Compare(a.IDs[0], b.IDs[0]))
	})
	return shared
}
