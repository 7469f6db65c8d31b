package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/timeline"
	"egg-checkpoint/output"
)

// Tiers say what survives a tight bound, first to last. Within one, newer work comes first.
const (
	addressedToReader = iota
	failedOutcome
	failure
	sharedFile
	otherWork
)

// item is one line of a brief.
type item struct {
	section string
	// order is its place on the page, and tier and age its claim to one.
	order, tier, age int
	// format has a placeholder for each quote.
	format string
	quotes []string
	cites  string
}

// markdownEscapes keep a quote from ending early, or from becoming a link, an image or HTML.
var markdownEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "<", `\<`, "[", `\[`, "`", "\\`")

// quote keeps stored text on one line and between quotation marks, so that it cannot pass for our own words.
func quote(text string, limit int) string {
	return `"` + markdownEscapes.Replace(output.Safe(digest.Clip(strings.Join(strings.Fields(text), " "), limit))) + `"`
}

// name leaves an ordinary label bare, and quotes any other.
func name(text string) string {
	if len(text) <= 60 && checkpoint.ShellWord(text) == text {
		return text
	}
	return quote(text, 60)
}

func (i item) line(quoteLimit int) string {
	line := i.format
	for _, text := range i.quotes {
		line = strings.Replace(line, placeholder, quote(text, quoteLimit), 1)
	}
	return "- " + line + " (" + i.cites + ")\n"
}

// placeholder cannot come from stored text, whose controls are spelled out.
const placeholder = "\x00"

type collector struct {
	reader           string
	items            []item
	seen             map[string]bool
	severalPipelines bool
}

func collect(runs []timeline.Run, reader string) []item {
	c := &collector{reader: reader, seen: map[string]bool{}, severalPipelines: len(timeline.Lanes(runs)) > 1}
	byRecency := slices.Clone(runs)
	slices.SortStableFunc(byRecency, func(a, b timeline.Run) int { return cmp.Compare(b.End, a.End) })
	ages := map[string]int{}
	for age, run := range byRecency {
		ages[run.LastID] = age
	}
	for i, unfixed := range timeline.Unfixed(runs) {
		c.addRun(&runs[i], unfixed, ages[runs[i].LastID])
	}
	for rank, file := range timeline.SharedFiles(runs) {
		const named, mostUrgent = 4, 3
		var roles []string
		for _, role := range file.Roles[:min(len(file.Roles), named)] {
			roles = append(roles, name(role))
		}
		if more := len(file.Roles) - named; more > 0 {
			roles = append(roles, fmt.Sprintf("%d more", more))
		}
		shared := item{section: sharedSection, tier: sharedFile, age: rank, format: placeholder + ": " + strings.Join(roles, ", "),
			quotes: []string{file.Path}, cites: strings.Join(file.IDs[:min(len(file.IDs), named)], ", ")}
		if rank >= mostUrgent {
			shared.tier, shared.age = otherWork, len(runs)/2
		}
		c.add(shared)
	}
	return c.items
}

const sharedSection = "Changed by several agents"

func (c *collector) add(i item) {
	i.order = len(c.items)
	c.items = append(c.items, i)
}

func (c *collector) addRun(run *timeline.Run, unfixed []digest.Failure, age int) {
	section := name(run.Role)
	if run.Role == checkpoint.UnknownAgent && run.Pipeline == "" {
		// A person's own sessions have no labels to tell them apart.
		section = "session " + name(run.Rows[0].SessionID)
	}
	if run.Phase != "" {
		section = name(string(run.Phase)) + ": " + section
	}
	if c.severalPipelines && run.Pipeline != "" {
		section = name(string(run.Pipeline)) + ", " + section
	}
	// Each text is given once in a section, however many checkpoints or restarts repeat it.
	add := func(tier int, id, label string, quotes ...string) {
		if key := section + label + strings.Join(quotes, placeholder); quotes[0] != "" && !c.seen[key] {
			c.seen[key] = true
			c.add(item{section: section, tier: tier, age: age, format: label, quotes: quotes, cites: id})
		}
	}
	gist, id := run.Gist()
	outcomeTier, wordTier := otherWork, otherWork
	if run.Unfinished() {
		outcomeTier, wordTier = failedOutcome, failure
	}
	c.add(item{section: section, tier: outcomeTier, age: age, format: "Outcome: " + name(cmp.Or(string(run.Status), "unfinished")), cites: run.LastID})
	if run.Unfinished() {
		add(failedOutcome, id, "Transcript cut short: "+placeholder, gist.Truncated)
	}
	add(otherWork, id, "Task: "+placeholder, gist.Task)
	for _, correction := range slices.Backward(gist.Corrections) {
		label, quotes := correctionItem(correction)
		add(failure, id, label, quotes...)
	}
	for _, failed := range digest.ByUrgency(unfixed) {
		add(failure, id, "Not seen to pass: "+placeholder+" gave "+placeholder, cmp.Or(failed.Subject, failed.Tool), failed.Result)
	}
	anchors, anchorsID := newestAnchors(run)
	for _, list := range []struct {
		tier  int
		label string
		texts []string
	}{{failure, "Open error: ", anchors.Errors}, {otherWork, "Left to do: ", anchors.Remaining}, {otherWork, "Decided: ", anchors.Decisions}} {
		for _, text := range list.texts {
			add(list.tier, anchorsID, list.label+placeholder, text)
		}
	}
	add(wordTier, id, "Last word: "+placeholder, gist.LastWord)
	c.addMessages(run, section, age)
	for files := range slices.Chunk(gist.Changed, 6) {
		add(otherWork, id, "Changed: "+strings.TrimSuffix(strings.Repeat(placeholder+", ", len(files)), ", "), files...)
	}
}

// newestAnchors returns the agent's last account of where it stood, which replaces its earlier ones.
func newestAnchors(run *timeline.Run) (gist digest.Digest, id string) {
	for _, row := range slices.Backward(run.Rows) {
		if row.Digest != nil && row.Digest.HasAnchors {
			return *row.Digest, row.ID
		}
	}
	return digest.Digest{}, ""
}

// addMessages gives each message once, though its sender and its receiver both record it.
func (c *collector) addMessages(run *timeline.Run, section string, age int) {
	for _, row := range slices.Backward(run.Rows) {
		if row.Digest == nil {
			continue
		}
		for _, message := range row.Digest.Messages {
			key := strings.Join([]string{string(run.Pipeline), message.ID, message.From, message.Text}, placeholder)
			if c.seen[key] {
				continue
			}
			c.seen[key] = true
			i := item{section: section, tier: otherWork, age: age, quotes: []string{cmp.Or(message.Text, message.Type)}, cites: row.ID,
				format: fmt.Sprintf("From %s to %s: %s", name(message.From), name(message.To), placeholder)}
			if c.isForReader(message.To) {
				i.section, i.tier = "For "+name(c.reader), addressedToReader
			}
			c.add(i)
		}
	}
}

// isForReader takes a reviewer and a reviewer_code for each other, and a message to all for everyone's.
func (c *collector) isForReader(to string) bool {
	to = checkpoint.Keyword(to)
	return c.reader != "" && (to == c.reader || strings.HasPrefix(c.reader, to+"_") || strings.HasPrefix(to, c.reader+"_") ||
		slices.Contains([]string{"all", "*", "broadcast"}, to))
}
