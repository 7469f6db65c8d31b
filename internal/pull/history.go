package pull

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// History is what reached a repository's default branch.
type History struct {
	Branch   string
	Landings []Landing
	// Commits are those that are no merges. Each comes after its parents.
	Commits []Commit
	// Shallow says that the clone lacks older commits, and Cut that there were too many to read.
	Shallow, Cut bool
}

// Landing is one arrival on the default branch: a merge with what it brought in, or a single commit.
type Landing struct {
	SHA string
	// Number is 0, and Branch is "", where the message has none.
	Number        checkpoint.Number
	Title, Branch string
	// Begun is when its first commit was written.
	Begun, At checkpoint.Time
	// Within is the place of the landing that brought this one in, as for a pull request into another's branch, or -1.
	Within int
	// Squashed has the subjects that a squash lists.
	Squashed []string
}

// Commit is one commit of a History.
type Commit struct {
	SHA, Subject        string
	Authored, Committed checkpoint.Time
	// Landing is its place in History.Landings.
	Landing int
}

// logged is a commit as git prints it.
type logged struct {
	Commit
	parents []string
	body    string
	// byHost says that the host made it, as it does a squash.
	byHost bool
	seen   bool
}

// add gives each commit from a tip back its landing, which is the innermost pull request that brought it in.
// within is the place of the landing that the tip is part of, or -1.
func (h *History) add(log map[string]*logged, tip string, within int) {
	var line []*logged
	for c := log[tip]; c != nil && !c.seen; c = log[c.firstParent()] {
		c.seen, line = true, append(line, c)
	}
	// From the oldest on, what a branch merged from the default one has been seen before the branch is reached.
	for _, c := range slices.Backward(line) {
		c.Landing = within
		landing, isMerge := landingOf(c), len(c.parents) > 1
		landing.Within = within
		// Inside a pull request, a number that a person wrote after a subject is that of an issue.
		if within < 0 || landing.Number != 0 && (isMerge || c.byHost || h.Landings[within].Number == 0) {
			c.Landing, h.Landings = len(h.Landings), append(h.Landings, landing)
		}
		if !isMerge {
			h.Commits = append(h.Commits, c.Commit)
			own := &h.Landings[c.Landing]
			own.Begun, own.Title = min(own.Begun, c.Authored), cmp.Or(own.Title, c.Subject)
			continue
		}
		for _, parent := range c.parents[1:] {
			h.add(log, parent, c.Landing)
		}
	}
}

func (c *logged) firstParent() string {
	if len(c.parents) == 0 {
		return ""
	}
	return c.parents[0]
}

var (
	// These are the subjects of GitHub, Gitea, Bitbucket, Azure, git itself (and GitLab), and a squash on most hosts.
	mergeSubjects = []func() *text.Regexp{
		text.LazyRegexp(`^Merge pull request #(?P<number>\d+)(?: from [^/\s]+/(?P<branch>\S+))?`),
		text.LazyRegexp(`^Merge pull request '(?P<title>.*)' \(#(?P<number>\d+)\) from (?:\S+:)?(?P<branch>\S+)`),
		text.LazyRegexp(`^Merged in (?P<branch>\S+) \(pull request #(?P<number>\d+)\)`),
		text.LazyRegexp(`^Merged PR (?P<number>\d+): (?P<title>.*)`),
		text.LazyRegexp(`^Merge (?:branch ['"]?|remote-tracking branch '[^/']+/)(?P<branch>[^'"\s]+)`),
		text.LazyRegexp(`^(?P<title>.*\S) \([#!](?P<number>\d+)\)$`),
	}
	mergeRequestLine = text.LazyRegexp(`(?m)^See merge request \S*!(\d+)\s*$`)
)

// landingOf reads what a host wrote into a commit's message.
func landingOf(c *logged) Landing {
	landing, number := Landing{SHA: c.SHA, Begun: c.Committed, At: c.Committed}, ""
	for _, pattern := range mergeSubjects {
		match := pattern().FindStringSubmatch(c.Subject)
		if match == nil {
			continue
		}
		part := func(name string) string {
			if at := pattern().SubexpIndex(name); at > 0 {
				return match[at]
			}
			return ""
		}
		number, landing.Title, landing.Branch = part("number"), part("title"), part("branch")
		break
	}
	body := c.body
	if at := strings.LastIndex(body, "See merge request "); at >= 0 {
		if match := mergeRequestLine().FindStringSubmatch(body[at:]); match != nil {
			number, body = match[1], body[:at]
		}
	}
	parsed, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return landing
	}
	landing.Number = checkpoint.Number(parsed)
	if strings.HasPrefix(c.Subject, "Merge") {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
		landing.Title = cmp.Or(landing.Title, strings.TrimSpace(firstLine))
	}
	for line := range strings.Lines(body) {
		if subject, isItem := strings.CutPrefix(line, "* "); isItem && len(c.parents) == 1 {
			landing.Squashed = append(landing.Squashed, strings.TrimSpace(subject))
		}
	}
	return landing
}
