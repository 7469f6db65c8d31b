package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/paths"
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
	aside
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
	zone             *time.Location
}

func collect(runs []timeline.Run, request *Request) []item {
	c := &collector{reader: request.For, seen: map[string]bool{}, zone: cmp.Or(request.Zone, time.UTC)}
	c.severalPipelines = slices.ContainsFunc(runs, func(run timeline.Run) bool { return run.Pipeline != runs[0].Pipeline })
	byRecency := slices.Clone(runs)
	slices.SortStableFunc(byRecency, func(a, b timeline.Run) int { return cmp.Compare(b.End, a.End) })
	ages := map[string]int{}
	for age, run := range byRecency {
		ages[run.LastID] = age
	}
	for i, unfixed := range timeline.Unfixed(runs) {
		if runs[i].IsPersonal() {
			// On a branch, the first session says what it is for.
			isFirst := i == 0 && request.Filter.Branch != "" && !request.Cut
			c.addSession(&runs[i], unfixed, ages[runs[i].LastID], isFirst)
		} else {
			c.addRun(&runs[i], unfixed, ages[runs[i].LastID])
		}
	}
	c.addSharedFiles(runs)
	return c.items
}

func (c *collector) addSharedFiles(runs []timeline.Run) {
	const named, mostUrgent = 4, 3
	// One person's sessions change the same files in turn, which is no conflict.
	together := slices.ContainsFunc(runs, func(run timeline.Run) bool { return !run.IsPersonal() || run.Person != runs[0].Person })
	for rank, file := range timeline.SharedFiles(runs) {
		var names []string
		for _, agent := range file.Names[:min(len(file.Names), named)] {
			names = append(names, name(agent))
		}
		if more := len(file.Names) - named; more > 0 {
			names = append(names, fmt.Sprintf("%d more", more))
		}
		shared := item{section: sharedSection, tier: sharedFile, age: rank, format: placeholder + ": " + strings.Join(names, ", "),
			quotes: []string{file.Path}, cites: strings.Join(file.IDs[:min(len(file.IDs), named)], ", ")}
		if rank >= mostUrgent || !together {
			shared.tier, shared.age = otherWork, len(runs)/2
		}
		c.add(shared)
	}
}

const sharedSection = "Changed by several agents"

func (c *collector) add(i item) {
	i.order = len(c.items)
	c.items = append(c.items, i)
}

// adder adds an item to one section, unless its first quote is empty.
type adder func(tier int, id, format string, quotes ...string)

// adder gives each text once in a section, however many checkpoints or restarts repeat it.
func (c *collector) adder(section string, age int) adder {
	return func(tier int, id, format string, quotes ...string) {
		key := section + format + strings.Join(quotes, placeholder)
		if quotes[0] != "" && !c.seen[key] {
			c.seen[key] = true
			c.add(item{section: section, tier: tier, age: age, format: format, quotes: quotes, cites: id})
		}
	}
}

func (add adder) corrections(tier int, id string, corrections []digest.Correction) {
	for _, correction := range slices.Backward(corrections) {
		format, quotes := correctionItem(correction)
		add(tier, id, format, quotes...)
	}
}

func (add adder) unfixed(tier int, id string, failures []digest.Failure) {
	for _, failed := range digest.ByUrgency(failures) {
		add(tier, id, "Not seen to pass: "+placeholder+" gave "+placeholder, cmp.Or(failed.Subject, failed.Tool), failed.Result)
	}
}

// changed gives the first few files the tier, and the rest the last one.
func (add adder) changed(tier int, id string, names []string) {
	list := func(tier int, label string, files []string) {
		add(tier, id, label+strings.TrimSuffix(strings.Repeat(placeholder+", ", len(files)), ", "), files...)
	}
	inside, outside := paths.Apart(names)
	for files := range slices.Chunk(inside, 6) {
		list(tier, "Changed: ", files)
		tier = otherWork
	}
	for files := range slices.Chunk(outside, 6) {
		list(aside, "Changed outside the repository: ", files)
	}
}

// addRun adds an agent of a pipeline.
func (c *collector) addRun(run *timeline.Run, unfixed []digest.Failure, age int) {
	section := name(run.Role)
	if run.Phase != "" {
		section = name(string(run.Phase)) + ": " + section
	}
	if c.severalPipelines && run.Pipeline != "" {
		section = name(string(run.Pipeline)) + ", " + section
	}
	add := c.adder(section, age)
	gist, id := run.Gist()
	outcomeTier, wordTier := otherWork, otherWork
	if run.Unfinished() {
		outcomeTier, wordTier = failedOutcome, failure
	}
	c.add(item{
		section: section, tier: outcomeTier, age: age, format: "Outcome: " + name(cmp.Or(string(run.Status), "unfinished")), cites: run.LastID,
	})
	if run.Unfinished() {
		add(failedOutcome, id, "Transcript cut short: "+placeholder, gist.Truncated)
	}
	add(otherWork, id, "Task: "+placeholder, gist.Task)
	add.corrections(failure, id, gist.Corrections)
	add.unfixed(failure, id, unfixed)
	add.anchors(run)
	add(wordTier, id, "Last word: "+placeholder, gist.LastWord)
	c.addMessages(run, section, age)
	add.changed(otherWork, id, gist.Changed)
}

func (add adder) anchors(run *timeline.Run) {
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
	pipeline := digest.Clip(string(run.Pipeline), fullQuote)
	for _, row := range slices.Backward(run.Rows) {
		if row.Digest == nil {
			continue
		}
		for _, message := range row.Digest.Messages {
			key := strings.Join([]string{pipeline, message.ID, message.From, message.Text}, placeholder)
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
