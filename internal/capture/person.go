package capture

import (
	"context"
	"os"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/session"
)

// personAt returns git's identity in a checkout, or "" if none is set. Git is kept from making one up from the machine's name.
func (r *Recorder) personAt(ctx context.Context, top string) string {
	ask := func(args ...string) string {
		// What `git -c` was given holds for one commit, and reaches us through its hook.
		printed, _ := r.Git.Line(ctx, gitinfo.Call{Dir: top, Args: args, Env: []string{"GIT_CONFIG_PARAMETERS="}})
		return printed
	}
	identity := "GIT_AUTHOR_IDENT"
	if os.Getenv("GIT_INDEX_FILE") != "" {
		// Git gives its hooks the author of the commit, who may be anyone.
		identity = "GIT_COMMITTER_IDENT"
		if name, address := ask("config", "--get", "user.name"), ask("config", "--get", "user.email"); name != "" && address != "" {
			return name + " <" + address + ">"
		}
	}
	printed := ask("-c", "user.useConfigOnly=true", "var", identity)
	if end := strings.LastIndexByte(printed, '>'); end >= 0 {
		return strings.TrimSuffix(printed[:end+1], " <>")
	}
	// Git has no identity without an address, but a name alone tells people apart.
	return ask("config", "--get", "user.name")
}

// wasRunByUser reports whether whoever captures a session is also who ran it.
// isLocal says that an agent on this machine is known to have written the transcript.
func wasRunByUser(s *agent.Session, own *agent.Checkout, isLocal bool) bool {
	folder := session.CleanPath(s.Folder)
	switch {
	case s.Folder == "":
		return isLocal
	case own.Holds(s.Folder) || disk.Within(s.Folder, config.Home()):
		return true
	case agent.HomeAround(folder) != "":
		return isLocal && exists(s.Folder)
	}
	return isLocal || exists(s.Folder)
}
