package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// touchedFiles lists what was changed, then what was only read, with the files outside the repository apart.
// Each file comes once, since every checkpoint of a run repeats the earlier ones.
func touchedFiles(page *output.Page, rows []summary.Row) {
	const mostChanged, mostRead, mostOutside = 100, 12, 4
	changes := map[string]bool{}
	for _, row := range rows {
		for _, file := range row.Files {
			changes[file.Name()] = changes[file.Name()] || file.Changes()
		}
	}
	delete(changes, ".")
	var changed, read []string
	for name, isChanged := range changes {
		if isChanged {
			changed = append(changed, name)
		} else {
			read = append(read, name)
		}
	}
	changed, changedOutside := session.SplitOutside(slices.Sorted(slices.Values(changed)))
	read, readOutside := session.SplitOutside(slices.Sorted(slices.Values(read)))
	fileList(page, "changed", changed, mostChanged)
	fileList(page, "read", read, mostRead)
	fileList(page, "outside, changed", changedOutside, mostOutside)
	fileList(page, "outside, read", readOutside, mostOutside)
}

// fileList fills lines with whole paths. It breaks them in a pipe too, where one line would run to thousands of characters.
func fileList(page *output.Page, label string, names []string, most int) {
	if len(names) == 0 {
		return
	}
	if more := len(names) - most; more > 1 {
		names = append(names[:most:most], fmt.Sprintf("and %s more (--json has them all)", text.Count(more)))
	}
	label = fmt.Sprintf("      %-7s  ", label)
	room := cmp.Or(page.Width, 120) - len(label)
	line := names[0]
	for _, name := range names[1:] {
		if output.Width(line+", "+name) < room {
			line += ", " + name
			continue
		}
		page.Field(dim(label), output.S(line+","))
		label, line = strings.Repeat(" ", len(label)), name
	}
	page.Field(dim(label), output.S(line))
}

// showChanged lists one checkpoint's changed files, a line each.
func showChanged(page *output.Page, names []string) {
	const shown = 40
	list := func(suffix string, names []string) {
		if len(names) == 0 {
			return
		}
		page.Heading("Changed " + text.Plural(len(names), "file") + suffix)
		for _, name := range names[:min(len(names), shown)] {
			page.Field(output.S("  "), output.S(name))
		}
		leftOut(page, len(names)-shown)
	}
	inside, outside := session.SplitOutside(names)
	list("", inside)
	list(" outside the repository", outside)
}
