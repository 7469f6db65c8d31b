package pull

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// Opening is a pull request that a session opened. Its Title and Branch are "" where the transcript does not tell.
type Opening struct {
	checkpoint.PullLink `json:",inline"`
	Title               string `json:"title,omitzero"`
	Branch              string `json:"branch,omitzero"`
	// Linked says that it may have been opened earlier: the agent's program named it, or the session pushed to it.
	Linked bool `json:"linked,omitzero"`
	// Own says that it is for the work of the session's own checkout, whatever repository its address names.
	Own bool `json:"own,omitzero"`
}

// OpeningsOf lists the pull requests that a checkpoint's session opened or pushed to, in any repository, oldest first.
func OpeningsOf(c *checkpoint.Checkpoint) (openings []Opening) {
	work := sync.OnceValue(func() *ownWork { return ownWorkOf(c) })
	isListed := func(link checkpoint.PullLink) bool {
		return slices.ContainsFunc(openings, func(o Opening) bool { return o.Number == link.Number && sameRepo(o.Repo, link.Repo) })
	}
	for i := range c.ToolCalls {
		openings = append(openings, openedBy(&c.ToolCalls[i], i, work)...)
		for _, continued := range continuedIn(&c.ToolCalls[i], i, work) {
			if !isListed(continued.PullLink) {
				openings = append(openings, continued)
			}
		}
	}
	for _, link := range c.PullLinks {
		if link.Number > 0 && !isListed(link) && !isVisited(c, link.Number) {
			openings = append(openings, Opening{PullLink: link, Linked: true})
		}
	}
	slices.SortStableFunc(openings, func(a, b Opening) int { return cmp.Compare(a.At, b.At) })
	return openings
}

// LastOpened returns the last pull request that a checkpoint's session opened in its own repository, or 0.
func LastOpened(c *checkpoint.Checkpoint) checkpoint.Number {
	for _, opening := range slices.Backward(OpeningsOf(c)) {
		if opening.Own || sameRepo(opening.Repo, string(c.Repo)) {
			return opening.Number
		}
	}
	return 0
}

// sameRepo leaves the owner out, since a pull request from a fork is opened under another. No name fits any.
func sameRepo(a, b string) bool { return a == "" || b == "" || repoName(a) == repoName(b) }

func repoName(repo string) string { return strings.ToLower(path.Base(repo)) }

const addressPattern = `https?://[^/\s]+/([\w./-]+?)/(?:pull|-/merge_requests|merge_requests)/(\d{1,15})`

var (
	addressLine = text.LazyRegexp(`(?m)^[ \t]*` + addressPattern + `[ \t\r]*$`)
	addressKey  = text.LazyRegexp(`(?i)url\\?"\s*:\s*\\?"` + addressPattern + `\\?"`)
	anyAddress  = text.LazyRegexp(addressPattern)
)

// LinkAt reads the address of a pull request. Its number is 0 if there is none.
func LinkAt(address string, at checkpoint.Time) checkpoint.PullLink {
	return linkOf(anyAddress().FindStringSubmatch(address), at)
}

func linkOf(match []string, at checkpoint.Time) checkpoint.PullLink {
	if match == nil {
		return checkpoint.PullLink{At: at}
	}
	number, _ := strconv.ParseInt(match[2], 10, 64)
	return checkpoint.PullLink{Number: checkpoint.Number(number), Repo: match[1], At: at}
}

// openedBy goes by the command together with what it printed. An address alone may be one that was only read.
func openedBy(call *checkpoint.ToolCall, at int, work func() *ownWork) (openings []Opening) {
	if strings.HasSuffix(call.Name, "create_pull_request") || strings.HasSuffix(call.Name, "create_merge_request") {
		return openedByTool(call, work)
	}
	if !call.IsCommand() || !mayHaveAddress(call) {
		return nil
	}
	creations := hostCommands(call.Subject(), "create", "new")
	if len(creations) == 0 {
		return nil
	}
	addresses := addressLine().FindAllStringSubmatch(string(call.Result), len(creations))
	for i, address := range addresses {
		opening := Opening{PullLink: linkOf(address, call.Timestamp)}
		// Where one of several failed, nothing tells which address is whose.
		if len(addresses) == len(creations) {
			opening.Title = optionIn(creations[i].Words, "--title", "-t")
			opening.Branch = withoutOwner(optionIn(creations[i].Words, headOptions...))
			opening.Own = work().isCreatedBy(at, creations[i])
		}
		openings = append(openings, opening)
	}
	return openings
}

var headOptions = []string{"--head", "-H", "--source-branch", "-s"}

func mayHaveAddress(call *checkpoint.ToolCall) bool {
	return strings.Contains(string(call.Result), "/pull/") || strings.Contains(string(call.Result), "/merge_requests/")
}

// openedByTool reads a call of a host's MCP server.
func openedByTool(call *checkpoint.ToolCall, work func() *ownWork) []Opening {
	match := addressKey().FindStringSubmatch(string(call.Result))
	if match == nil {
		match = anyAddress().FindStringSubmatch(string(call.Result))
	}
	if match == nil || call.Failed() {
		return nil
	}
	var given struct {
		Title        string `json:"title"`
		Head         string `json:"head"`
		HeadBranch   string `json:"head_branch"`
		SourceBranch string `json:"source_branch"`
	}
	// Without them it is an opening all the same.
	_ = checkpoint.Decode(call.Parameters, &given)
	branch := withoutOwner(cmp.Or(given.Head, given.HeadBranch, given.SourceBranch))
	return []Opening{{PullLink: linkOf(match, call.Timestamp), Title: given.Title, Branch: branch, Own: work().hasAlone(branch)}}
}

func withoutOwner(head string) string { return head[strings.IndexByte(head, ':')+1:] }

// hostCommands returns each `gh pr VERB` and `glab mr VERB` in a command, with only its arguments as its words.
func hostCommands(command string, verbs ...string) (steps []shell.Step) {
	if !strings.Contains(command, " pr ") && !strings.Contains(command, " mr ") {
		return nil
	}
	parsed, _ := shell.Parse(command)
	for _, step := range parsed.Steps {
		words := step.Words
		program := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "gh" || path.Base(word) == "glab" })
		for i := program + 1; program >= 0 && i+1 < len(words); i++ {
			if (words[i] == "pr" || words[i] == "mr") && slices.Contains(verbs, words[i+1]) {
				steps = append(steps, shell.Step{Folder: step.Folder, Words: words[i+2:]})
				break
			}
		}
	}
	return steps
}

// optionIn returns "" for a value that the shell would have expanded, or that a cut has torn apart.
func optionIn(arguments []string, names ...string) string {
	for i, argument := range arguments {
		name, value, isJoined := strings.Cut(argument, "=")
		if !slices.Contains(names, name) {
			continue
		}
		if !isJoined && i+1 < len(arguments) {
			value = arguments[i+1]
		}
		if strings.IndexAny(value, `$"'`) != 0 {
			return strings.NewReplacer(`\"`, `"`, "\\`", "`").Replace(value)
		}
	}
	return ""
}

// isVisited reports whether a session commented on a pull request, or dealt with it in another way that does not make it its own.
func isVisited(c *checkpoint.Checkpoint, number checkpoint.Number) bool {
	names := func(text string) bool {
		return strings.TrimLeft(text, "#!") == number.String() || LinkAt(text, 0).Number == number
	}
	return slices.ContainsFunc(c.ToolCalls, func(call checkpoint.ToolCall) bool {
		command := commandOf(&call)
		if strings.Contains(command, "gh api ") && strings.Contains(command, "/"+number.String()+"/") {
			return true
		}
		visits := hostCommands(command, "comment", "note", "review", "approve", "close", "reopen", "merge", "edit", "ready", "view")
		return slices.ContainsFunc(visits, func(visit shell.Step) bool {
			return slices.ContainsFunc(visit.Words, names) || names(string(call.Result))
		})
	})
}
