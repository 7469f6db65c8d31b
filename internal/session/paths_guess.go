package session

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// PathEvidence is what tells where a session's checkouts were, when they are on no disk at hand.
type PathEvidence struct {
	// Files are the absolute paths that it touched. Folders are those that it worked in, in order, if they are known.
	Files, Folders []string
	// Repo is owner/name, if it is known.
	Repo string
	// IsName reports whether a relative path is known to name a file of the repository.
	IsName func(string) bool
}

// notACheckout matches a home folder or one above it, and the places of scratch files, settings and dependencies.
var notACheckout = text.LazyRegexp(`^(?:[A-Z]:)?(?:/Users|/home)?(?:/root)?/?$|^(?:[A-Z]:)?/(?:Users|home)/[^/]+$|` +
	`^(?:/private)?/tmp$|/\.(?:claude|codex|gemini|copilot|config)$|/node_modules/|/pkg/mod/`)

// GuessCheckouts reads only paths of up to maxDepth parts, and weighs at most maxTops folders of each kind.
const (
	maxDepth = 64
	maxTops  = 100
)

func isTooLongToGuess(file string) bool {
	return len(file) > MaxPathBytes || strings.Count(file, "/")+strings.Count(file, `\`) > maxDepth
}

// GuessCheckouts returns the folders that were most likely the tops of the session's checkouts.
func GuessCheckouts(e PathEvidence) (tops []string) {
	e.Files = slices.DeleteFunc(slices.Clone(e.Files), isTooLongToGuess)
	votes := e.votes()
	ranked := slices.SortedFunc(maps.Keys(votes),
		func(a, b string) int { return cmp.Or(votes[b]-votes[a], len(a)-len(b), strings.Compare(a, b)) })
	ranked = ranked[:min(len(ranked), maxTops)]
	for _, folder := range e.Folders {
		folder = CleanPath(folder)
		around := slices.IndexFunc(ranked, func(top string) bool { return isInside(folder, top) })
		switch {
		case len(tops) == maxTops || isInCheckout(folder, tops):
		case around >= 0 && !isInCheckout(folder, ranked[around:around+1]):
			tops = append(tops, folder)
		case around >= 0:
			tops = append(tops, ranked[around])
		case len(tops) == 0 && !notACheckout().MatchString(folder):
			tops = append(tops, folder)
		}
	}
	// Another checkout needs more than one known name, since any two projects share a few.
	const enoughVotes = 3
	for _, top := range ranked {
		holdsATop := slices.ContainsFunc(tops, func(known string) bool { return isInside(known, top) && isInCheckout(known, []string{top}) })
		if len(tops) == 0 || votes[top] >= enoughVotes && !isInCheckout(top, tops) && !holdsATop {
			tops = append(tops, top)
		}
	}
	if len(tops) == 0 {
		return e.byTopLevelNames()
	}
	return tops
}

// isInCheckout reports whether a folder is an ordinary part of one of the checkouts, rather than a worktree inside it.
func isInCheckout(folder string, tops []string) bool {
	return slices.ContainsFunc(tops, func(top string) bool {
		return isInside(folder, top) && !strings.Contains(folder[len(top):], "worktrees/")
	})
}

// votes counts, for each folder, the files whose path from there is a known name. A name counts for each of its parts, up to three.
func (e PathEvidence) votes() map[string]int {
	votes := map[string]int{}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(e.Files))) {
		file = CleanPath(file)
		for at := 1; at < len(file); at++ {
			if file[at] == '/' && e.IsName(file[at+1:]) && !notACheckout().MatchString(file[:at]) {
				votes[file[:at]] += min(strings.Count(file[at:], "/"), 3)
				break
			}
		}
	}
	return votes
}

// topLevelNames are the files and folders that stand at the top of a repository, and seldom anywhere else.
var topLevelNames = []string{".git", ".github", ".gitignore", "go.mod", "CLAUDE.md", "AGENTS.md", "CHANGELOG.md", "README.md"}

// byTopLevelNames returns the outermost folder that is named like the repository, or that holds one of topLevelNames.
func (e PathEvidence) byTopLevelNames() []string {
	var found []string
	repoName := path.Base(e.Repo)
	for _, file := range e.Files {
		parts := strings.Split(CleanPath(file), "/")
		for i := 1; i < len(parts); i++ {
			if parts[i-1] != repoName && !slices.Contains(topLevelNames, parts[i]) {
				continue
			}
			if folder := strings.Join(parts[:i], "/"); !notACheckout().MatchString(folder) {
				found = append(found, folder)
				break
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return []string{slices.MinFunc(found, func(a, b string) int { return len(a) - len(b) })}
}

// PathNames is a set of relative paths.
type PathNames map[string]bool

// Has reports whether a path is in the set.
func (n PathNames) Has(name string) bool { return n[name] }

// PathNamesIn collects the relative paths in a checkpoint's commands and their output.
// Commands mostly run at the top, and git prints paths from there.
func PathNamesIn(c *checkpoint.Checkpoint) PathNames {
	names := PathNames{}
	isBreak := func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"':;,|()<>=`+"`", r) }
	add := func(text string) {
		for word := range strings.FieldsFuncSeq(text, isBreak) {
			word = strings.TrimPrefix(word, "./")
			if strings.Contains(word, "/") && word[0] != '/' {
				names[strings.TrimPrefix(word, "a/")] = true
			}
		}
	}
	for _, call := range c.ToolCalls {
		if call.IsCommand() {
			add(call.Subject())
		}
		if call.IsCommand() || call.Name == "Grep" {
			add(string(call.Result))
		}
	}
	return names
}
