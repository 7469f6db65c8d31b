package summary

import (
	"cmp"
	"slices"

	"egg-checkpoint/internal/session"
)

// LatestDigest returns the digest of the run's newest checkpoint that has anything in it, and that checkpoint's id.
// A crash often ends a run with a stub.
func (r *Run) LatestDigest() (gist session.Digest, id string) {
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

	// sessions has those of the agents.
	sessions map[string]bool
}

// SharedFiles lists such files, those with the most agents first. A restarted agent is still one agent.
func SharedFiles(runs []Run) []SharedFile {
	byRepo := map[string]map[string]*SharedFile{}
	only := onlyRepo(runs)
	var files []*SharedFile
	for i := range runs {
		run := &runs[i]
		repo := cmp.Or(string(run.Rows[0].Repo), only)
		if byRepo[repo] == nil {
			byRepo[repo] = map[string]*SharedFile{}
		}
		byPath := byRepo[repo]
		name := run.Name()
		gist, id := run.LatestDigest()
		inside, _ := session.SplitOutside(gist.Changed)
		for _, path := range inside {
			if byPath[path] == nil {
				byPath[path] = &SharedFile{Path: path, sessions: map[string]bool{}}
				files = append(files, byPath[path])
			}
			if file := byPath[path]; !file.sessions[run.Session] {
				file.sessions[run.Session] = true
				file.Names = append(file.Names, name)
				file.IDs = append(file.IDs, id)
			}
		}
	}
	var shared []SharedFile
	for _, file := range files {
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
