package pull

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// ownWork tells the work of a session's own checkout from what it did for other projects.
// A pull request's address cannot, since a fork or a renamed repository has another name.
type ownWork struct {
	checkouts session.Checkouts
	// recorded has the branches that the agent's program wrote down.
	recorded map[string]bool
	// pushed has the branches that were pushed from the checkout, and pushedElsewhere those from any other folder.
	pushed, pushedElsewhere map[string]bool
	// starts has the folder in which each call began. It is "" for the session's own.
	starts []string
}

func ownWorkOf(c *checkpoint.Checkpoint) *ownWork {
	w := &ownWork{recorded: map[string]bool{string(c.Branch): true}, pushed: map[string]bool{}, pushedElsewhere: map[string]bool{}}
	for _, response := range c.Responses() {
		w.recorded[response.Branch] = true
	}
	w.starts = startsOf(c.ToolCalls)
	w.checkouts = session.CheckoutsAt(topsOf(c, w.starts)...)
	for i := range c.ToolCalls {
		if call := &c.ToolCalls[i]; !call.Failed() && strings.Contains(commandOf(call), " push") {
			w.addPushes(i, call)
		}
	}
	return w
}

// topsOf returns the folders of a session's checkouts, as far as it or its files tell them.
func topsOf(c *checkpoint.Checkpoint, starts []string) (tops []string) {
	if c.CheckoutPath != "" {
		tops = append(tops, c.CheckoutPath)
	}
	checkouts := session.CheckoutsOf(c)
	for _, file := range c.Files {
		top, isInside := strings.CutSuffix(session.CleanPath(file.Path), "/"+checkouts.Relative(file.Path))
		if isInside && session.IsAbsPath(top) && !slices.Contains(tops, top) {
			tops = append(tops, top)
		}
	}
	if c.CheckoutPath != "" {
		return tops
	}
	// They were guessed, and a project beside this one can pass for a worktree. Only the one in which it began is sure.
	first := slices.IndexFunc(starts, session.IsAbsPath)
	if first < 0 || slices.ContainsFunc(c.ToolCalls[:first], checkpoint.ToolCall.IsCommand) {
		return tops[:min(1, len(tops))]
	}
	tops = slices.DeleteFunc(tops, func(top string) bool { return session.CheckoutsAt(top).Relative(starts[first]) == "" })
	return append(tops, starts[first])
}

// startsOf takes a `cd` to last into later calls, unless they name their folder or the agent's program undid it.
func startsOf(calls []checkpoint.ToolCall) []string {
	starts, current := make([]string, len(calls)), ""
	for i := range calls {
		command := commandOf(&calls[i])
		if command == "" {
			continue
		}
		var given struct {
			Workdir string `json:"workdir"`
			DirPath string `json:"dir_path"`
		}
		// Most calls name no folder.
		_ = checkpoint.Decode(calls[i].Parameters, &given)
		named := cmp.Or(given.Workdir, given.DirPath)
		starts[i] = cmp.Or(named, current)
		if strings.Contains(string(calls[i].Result), "cwd was reset") {
			current = ""
		} else if named == "" && !calls[i].Subagent && strings.Contains(command, "cd ") {
			// One more step tells where the command ends.
			if parsed, _ := shell.Parse(command + "\ntrue"); len(parsed.Steps) > 0 {
				current = folderAfter(current, parsed.Steps[len(parsed.Steps)-1].Folder)
			}
		}
	}
	return starts
}

// folderAfter returns where a `cd` leads. A folder that only the shell knows is taken to be outside the checkout.
func folderAfter(start, target string) string {
	switch {
	case strings.ContainsAny(target, "$`~") || target == "-":
		return "~"
	case session.IsAbsPath(target):
		return target
	case len(start) > session.MaxPathBytes:
		return "~"
	}
	return path.Join(start, target)
}

// ranInside reports whether a step of a call ran in the checkout, given the folder that the call itself went to.
func (w *ownWork) ranInside(call int, folder string) bool {
	folder = folderAfter(w.starts[call], folder)
	return w.checkouts.Relative(folder) != "" || w.checkouts.Relative(gitBashDrive().ReplaceAllString(folder, "$1:/")) != ""
}

// gitBashDrive matches how Git Bash spells a drive of Windows.
var gitBashDrive = text.LazyRegexp(`^/([a-zA-Z])/`)

func (w *ownWork) addPushes(at int, call *checkpoint.ToolCall) {
	parsed, _ := shell.Parse(call.Subject())
	for _, step := range parsed.Steps {
		verb := slices.Index(step.Words, "push")
		if verb < 1 || !slices.ContainsFunc(step.Words[:verb], func(word string) bool { return path.Base(word) == "git" }) {
			continue
		}
		pushed, folder := w.pushed, step.Folder
		if slices.Contains(step.Words[:verb], "-C") {
			folder = folderAfter(folder, cmp.Or(optionIn(step.Words[:verb], "-C"), "~"))
		}
		if !w.ranInside(at, folder) {
			pushed = w.pushedElsewhere
		}
		for _, branch := range pushedBy(step.Words[verb+1:], string(call.Result)) {
			pushed[branch] = true
		}
	}
}

var pushReport = text.LazyRegexp(`(?m)^ [ +*] .* -> (\S+)`)

// pushedBy returns the branches that the arguments of `git push` name, or else those that it printed.
func pushedBy(arguments []string, printed string) (branches []string) {
	operands := slices.DeleteFunc(slices.Clone(arguments), func(word string) bool { return strings.HasPrefix(word, "-") })
	for _, refspec := range operands[min(1, len(operands)):] {
		if branch := strings.TrimPrefix(withoutOwner(strings.TrimPrefix(refspec, "+")), "refs/heads/"); branch != "HEAD" {
			branches = append(branches, branch)
		}
	}
	if len(branches) == 0 {
		for _, report := range pushReport().FindAllStringSubmatch(printed, -1) {
			branches = append(branches, report[1])
		}
	}
	return branches
}

// has reports whether a branch is one of the checkout's. Every repository has a default branch, so its name tells nothing.
func (w *ownWork) has(branch string) bool {
	return !isTrunk(branch) && (w.recorded[branch] || w.pushed[branch])
}

// hasAlone is has, for a branch whose name the session did not use in another project too.
func (w *ownWork) hasAlone(branch string) bool { return w.has(branch) && !w.pushedElsewhere[branch] }

// isCreatedBy reports whether a `gh pr create` in a call was for the checkout's work. Without a head, it takes the branch at hand.
func (w *ownWork) isCreatedBy(call int, creation shell.Step) bool {
	namesHead := slices.ContainsFunc(creation.Words, func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return slices.Contains(headOptions, name)
	})
	return w.ranInside(call, creation.Folder) && (!namesHead || w.has(withoutOwner(optionIn(creation.Words, headOptions...))))
}

var headKey = text.LazyRegexp(`"(?:headRefName|source_branch)"\s*:\s*"([^"\s]+)"`)

// continuedIn returns the pull request that a call showed, if the session pushed to its branch from the checkout.
func continuedIn(call *checkpoint.ToolCall, at int, work func() *ownWork) []Opening {
	printed := string(call.Result)
	if !call.IsCommand() || !mayHaveAddress(call) {
		return nil
	}
	heads, addresses := headKey().FindAllStringSubmatch(printed, 2), addressKey().FindAllStringSubmatch(printed, 2)
	if len(heads) != 1 || len(addresses) != 1 {
		return nil
	}
	views, branch := hostCommands(call.Subject(), "view"), heads[0][1]
	if len(views) != 1 || isTrunk(branch) || !work().pushed[branch] || !work().ranInside(at, views[0].Folder) {
		return nil
	}
	// From its own folder, a session can look at any project's pull request.
	if optionIn(views[0].Words, "--repo", "-R") != "" && !work().hasAlone(branch) {
		return nil
	}
	return []Opening{{PullLink: linkOf(addresses[0], call.Timestamp), Branch: branch, Linked: true, Own: true}}
}
