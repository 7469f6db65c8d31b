package timeline

import (
	"cmp"
	"maps"
	"slices"

	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/paths"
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
	// Names has each agent's Run.Name, and IDs the checkpoint that shows its change.
	Names, IDs []string

	sessions []string
}

// SharedFiles lists such files, those with the most agents first. A restarted agent is still one agent.
func SharedFiles(runs []Run) []SharedFile {
	files, only := map[[2]string]*SharedFile{}, onlyRepo(runs)
	for i := range runs {
		gist, id := runs[i].Gist()
		inside, _ := paths.Apart(gist.Changed)
		for _, path := range inside {
			key := [2]string{cmp.Or(string(runs[i].Rows[0].Repo), only), path}
			if files[key] == nil {
				files[key] = &SharedFile{Path: path}
			}
			if file := files[key]; !slices.Contains(file.sessions, runs[i].Session) {
				file.sessions = append(file.sessions, runs[i].Session)
				file.Names, file.IDs = append(file.Names, runs[i].Name()), append(file.IDs, id)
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
		return cmp.Or(len(b.Names)-len(a.Names), cmp.Compare(a.Path, b.Path), cmp.Compare(a.IDs[0], b.IDs[0]))
	})
	return shared
}

// onlyRepo returns the repository of the runs that name one, or "" if they name several.
// A session from another machine may name none, and is then taken to be of that one.
func onlyRepo(runs []Run) (only string) {
	for _, run := range runs {
		repo := string(run.Rows[0].Repo)
		if repo != "" && only != "" && repo != only {
			return ""
		}
		only = cmp.Or(only, repo)
	}
	return only
}
