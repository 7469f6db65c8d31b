package capture

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/session"
)

// traces are what ties a session whose folder is gone to a checkout, as of when its transcript was last active.
type traces struct {
	Active checkpoint.Time `json:"active"`
	// Commits are looked for at each capture, since they may have been fetched since the last.
	Commits []session.Commit `json:"commits,omitzero"`
	// Familiar says that its folder was named after the repository, and had the checkout's files.
	Familiar bool `json:"familiar,omitzero"`
}

// orphans lists the transcripts, other than those found, of sessions in a repository's removed worktrees.
// One that made no commit goes with the others of its folder and branch.
func (r *Recorder) orphans(ctx context.Context, own *agent.Checkout, found map[string]bool) (transcripts []agent.Transcript) {
	isOwn := judgeOnce(own)
	kept := lastFindings[traces](r, "orphans", own)
	ownPlaces, committers := map[workplace]bool{}, map[session.Commit][]workplace{}
	others := map[workplace][]agent.Transcript{}
	for _, reader := range r.Agents {
		for _, orphan := range reader.Orphans() {
			transcript, place := agent.Transcript{Path: orphan.Path, Agent: reader}, workplaceOf(orphan)
			if found[orphan.Path] {
				continue
			} else if isOwn(orphan.Repository) || isOwn(r.ownerOf(orphan.Path).Repository) {
				transcripts = append(transcripts, transcript)
				continue
			}
			seen := kept.before[orphan.Path]
			if active := checkpoint.At(agent.LastWritten(orphan.Path)); seen.Active != active {
				seen = traces{active, agent.CommitsIn(orphan.Path), isNamedAfter(own, orphan.Folder) && hasFilesOf(own, transcript)}
			}
			kept.now[orphan.Path] = seen
			others[place], ownPlaces[place] = append(others[place], transcript), ownPlaces[place] || seen.Familiar
			for _, commit := range seen.Commits {
				committers[commit] = append(committers[commit], place)
			}
		}
	}
	kept.save()
	for _, commit := range r.commitsAmong(ctx, own, slices.Collect(maps.Keys(committers))) {
		for _, place := range committers[commit] {
			ownPlaces[place] = true
		}
	}
	for place, theirs := range others {
		if ownPlaces[place] {
			transcripts = append(transcripts, theirs...)
		}
	}
	return transcripts
}

// workplace is equal for the sessions of one worktree.
type workplace struct{ folder, branch string }

// workplaceOf keeps a session apart unless it had a branch of its own, since a folder may have held another repository later.
func workplaceOf(orphan agent.Orphan) workplace {
	if slices.Contains([]string{"", "HEAD", "main", "master"}, orphan.Branch) {
		return workplace{folder: orphan.Path}
	}
	return workplace{orphan.Folder, orphan.Branch}
}

// judgeOnce returns a test of whether a repository is the checkout's. Many sessions are of one, and git is asked about each once.
func judgeOnce(own *agent.Checkout) func(agent.Repository) bool {
	judged := map[agent.Repository]bool{}
	return func(repository agent.Repository) bool {
		name := agent.Repository{Host: repository.Host, Path: repository.Path, Made: repository.Made}
		if _, asked := judged[name]; !asked || name == (agent.Repository{}) {
			judged[name] = own.Is(repository)
		}
		return judged[name]
	}
}

// commitsAmong returns those that a checkout has. Seven digits alone could be another repository's, so the subject must agree too.
func (r *Recorder) commitsAmong(ctx context.Context, own *agent.Checkout, commits []session.Commit) []session.Commit {
	const shortest = 7
	if len(commits) == 0 {
		return nil
	}
	var names strings.Builder
	for _, commit := range commits {
		names.WriteString(commit.SHA + "^{commit}\n")
	}
	listed, _ := r.Git.Line(ctx, gitinfo.Call{
		Dir: own.Top, Stdin: strings.NewReader(names.String()),
		Args: []string{"rev-list", "--no-walk", "--ignore-missing", "--format=%H %s", "--stdin"},
	})
	subjects := map[string]string{}
	for line := range strings.Lines(listed) {
		if sha, subject, _ := strings.Cut(line, " "); len(sha) > shortest {
			subjects[sha[:shortest]] = subject
		}
	}
	return slices.DeleteFunc(commits, func(commit session.Commit) bool {
		subject, has := subjects[commit.SHA[:shortest]]
		return !has || !strings.HasPrefix(subject, commit.Subject)
	})
}

// isNamedAfter reports whether a path has the repository's name, as workspaces/shop/lima and shop-coupons have.
func isNamedAfter(own *agent.Checkout, folder string) bool {
	origin := own.Repository().Path
	return strings.Contains(folder, filepath.Base(own.Top)) || origin != "" && strings.Contains(folder, path.Base(origin))
}

func hasFilesOf(own *agent.Checkout, transcript agent.Transcript) bool {
	reading, err := agent.Read(transcript.Agent, agent.Extent{Path: transcript.Path}, own, nil)
	return err == nil && slices.ContainsFunc(reading.Sessions, func(s *agent.Session) bool { return filesIn(s, own).areFamiliar() })
}
