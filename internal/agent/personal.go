package agent

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

var (
	// personalDisk matches the places outside a home folder where people keep their own files.
	personalDisk = text.LazyRegexp(`^(?:/Volumes|/media|/run/media|/mnt|[D-Z]:)/`)
	// notPersonal matches, from a home folder on, dependencies, toolchains, scratch files, and what an agent keeps for its own work.
	notPersonal = text.LazyRegexp(`/(?:node_modules|site-packages|pkg/mod|\.?venv|\.rustup|\.cargo/(?:registry|git|bin)|\.m2/repository)/|` +
		`^/(?:\.(?:nvm|fnm|volta|bun|deno|pyenv|rbenv|rvm|asdf|sdkman|pub-cache|conda|ghcup|opam|nix-profile|linuxbrew)|(?:mini|ana)conda3?|sdk|` +
		`\.gradle/(?:caches|wrapper)|\.nuget/packages|\.gem/ruby|\.npm/_\w+|go/bin|\.local/(?:bin|lib|share/(?:mise|uv|pnpm|pipx))|` +
		`\.cache|Library/(?:Caches|Developer|Android|pnpm)|AppData/Local/(?:Temp|Programs))/|` +
		`^/\.(?:claude|codex|gemini|copilot|pi|agents|config/opencode|local/share/opencode)/` +
		`(?:(?:projects|tmp|session-state)/[^/]+/)?(?:[^/]+/)?` +
		`(?:plans|plan\.md|skills|plugins|agents|commands|todos|tasks|tool-results|tool-outputs?)/`)
	// worktreeInside matches the folder in which tools put a checkout's other worktrees.
	worktreeInside = text.LazyRegexp(`/\.(?:claude/)?worktrees/.*`)
)

// isPersonal reports whether a whole path is that of someone's own file, outside the session's repository.
func (s *Session) isPersonal(file string) bool {
	if rest, found := strings.CutPrefix(file+"/", "~/"); found {
		file = path.Join(cmp.Or(HomeAround(session.CleanPath(s.Folder)), session.CleanPath(config.Home())), rest)
	}
	if s.isInOwnFolder(file) {
		return false
	}
	home := HomeAround(file)
	if home == "" && !personalDisk().MatchString(file) || notPersonal().MatchString(file[len(home):]+"/") {
		return false
	}
	return !s.isInRepository(file)
}

func isWithin(file, folder string) bool {
	rest, found := strings.CutPrefix(file, folder)
	return folder != "" && found && (rest == "" || rest[0] == '/')
}

func (s *Session) isInOwnFolder(file string) bool {
	return slices.ContainsFunc(s.ownFolders, func(folder string) bool { return isWithin(file, folder) })
}

// isInRepository reports whether a file is in any worktree or clone of the session's repository, on this machine or another.
func (s *Session) isInRepository(file string) bool {
	if s.ownFolders == nil {
		s.ownFolders = s.findOwnFolders()
	}
	if s.isInOwnFolder(file) {
		return true
	}
	top := s.checkoutAround(file)
	if top != "" {
		s.ownFolders = append(s.ownFolders, top)
	}
	return top != ""
}

// findOwnFolders returns those that the session's first folder leads to. A home folder is nobody's project, nor is one above the checkout.
func (s *Session) findOwnFolders() []string {
	folders, start := []string{""}, session.CleanPath(s.Folder)
	top, inCheckout := gitinfo.TopFolder(s.Folder)
	own := s.reading.checkout
	switch {
	case s.Folder == "":
	case inCheckout && exists(s.Folder) && session.CleanPath(top) != HomeAround(start):
		// The agent may know the checkout by way of a link.
		folders = append(folders, start, session.CleanPath(top))
	case start != HomeAround(start) && (own == nil || own.Top == top || !isWithin(session.CleanPath(own.Top), start)):
		folders = append(folders, worktreeInside().ReplaceAllString(start, ""))
	}
	return folders
}

// checkoutAround returns the top of the worktree or clone of the session's repository that a file is in, or "".
func (s *Session) checkoutAround(file string) string {
	own := s.reading.checkout
	const longestPath = 4096
	if own == nil || len(file) > longestPath {
		return ""
	}
	top, inCheckout := gitinfo.TopFolder(file)
	if inCheckout && (session.CleanPath(top) != HomeAround(file) || top == own.Top) {
		theirs := own.other(top)
		started, _ := gitinfo.TopFolder(s.Folder)
		if top == own.Top || own.IsCloneOf(theirs) || slices.Contains(theirs.Worktrees(), started) {
			return path.Dir(file)
		}
		return ""
	}
	if exists(file) {
		return ""
	}
	// It is on another machine, or has been removed.
	name := own.TrackedEnd(file)
	top = strings.TrimSuffix(file, "/"+name)
	switch {
	case name != "" && top != HomeAround(file) && (strings.Count(name, "/") > 1 || isWithin(session.CleanPath(s.Folder), top)):
		return top
	case strings.Contains(file, "worktrees/") && strings.Contains(file, "/"+path.Base(session.CleanPath(own.Top))):
		return path.Dir(file)
	}
	return ""
}

var usersHome = text.LazyRegexp(`^(?:[A-Za-z]:|/mnt/[a-z]|/var)?(?:/(?:Users|home)/[^/]+|/root)(?:/|$)`)

// HomeAround returns the home folder that a path lies in, on any machine, or "".
func HomeAround(file string) string {
	if own := session.CleanPath(config.Home()); len(own) > 1 && strings.HasPrefix(file+"/", own+"/") {
		return own
	}
	return strings.TrimSuffix(usersHome().FindString(file), "/")
}
