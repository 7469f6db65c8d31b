package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/snapshot"
	"egg-checkpoint/internal/snapshot/filetree"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// SnapshotTypes lays out the types of target, and how each is saved.
func SnapshotTypes(types []snapshot.Type) output.Document[[]snapshot.Type] {
	records := [][]string{{"name", "inherits", "strategy"}}
	var rows [][]output.Span
	for _, t := range types {
		records = append(records, []string{t.Name, string(t.Inherits), t.Strategy})
		rows = append(rows, []output.Span{output.S(t.Name), output.S(string(t.Inherits)), output.S(t.Strategy)})
	}
	return output.Document[[]snapshot.Type]{
		Value:   types,
		Records: func() [][]string { return records },
		Text: func(page *output.Page) {
			page.Table([]output.Column{{Title: "TYPE"}, {Title: "INHERITS"}, {Title: "STRATEGY"}}, rows)
		},
	}
}

func snapshotRecords(snapshots ...snapshot.Snapshot) [][]string {
	records := [][]string{{"id", "type", "strategy", "target", "created_at", "reason", "checkpoint", "pipeline_id", "not_covered"}}
	for _, s := range snapshots {
		records = append(records, []string{
			s.ID, s.Type, s.Strategy, s.Target, s.CreatedAt.String(), s.Reason,
			string(s.Checkpoint), string(s.Pipeline), strings.Join(s.NotCovered, "\n"),
		})
	}
	return records
}

// Snapshots lays out a list of snapshots as a table.
func Snapshots(snapshots []snapshot.Snapshot, zone *time.Location) output.Document[[]snapshot.Snapshot] {
	return output.Document[[]snapshot.Snapshot]{
		Value:   snapshots,
		Records: func() [][]string { return snapshotRecords(snapshots...) },
		Text: func(page *output.Page) {
			var rows [][]output.Span
			for _, s := range snapshots {
				if home := config.Home(); page.Width > 0 && home != "" && strings.HasPrefix(s.Target, home+"/") {
					s.Target = "~" + strings.TrimPrefix(s.Target, home)
				}
				rows = append(rows, []output.Span{
					output.In(output.Cyan, s.ID), output.S(when(page, s.CreatedAt, zone)),
					output.S(s.Strategy), output.S(s.Target), output.S(s.Reason),
				})
			}
			if len(rows) > 0 {
				page.Table([]output.Column{
					{Title: "ID"}, {Title: "CREATED"}, {Title: "STRATEGY", Optional: true},
					{Title: "TARGET", Shrinks: true}, {Title: "WHY", Shrinks: true},
				}, rows)
			}
		},
	}
}

// SnapshotCreated says what a new snapshot holds. It starts with the id, for scripts.
func SnapshotCreated(s snapshot.Snapshot) output.Document[snapshot.Snapshot] {
	return output.Document[snapshot.Snapshot]{
		Value:   s,
		Records: func() [][]string { return snapshotRecords(s) },
		Text: func(page *output.Page) {
			var saved []string
			if s.Image != "" {
				saved = append(saved, "the filesystem of "+s.Target)
			}
			if s.Folder != "" && s.Strategy != snapshot.None {
				saved = append(saved, fmt.Sprintf("%s in %s", text.Plural(s.Files, "file"), s.Folder))
			}
			page.Field(output.In(output.Cyan, s.ID+"  "), output.S("holds "+cmp.Or(strings.Join(saved, ", and "), "nothing")))
		},
	}
}

func changeRecords(changes []snapshot.Change) [][]string {
	records := [][]string{{"change", "in", "path"}}
	for _, change := range changes {
		records = append(records, []string{change.Kind, change.In, change.Path})
	}
	return records
}

func changedPath(change snapshot.Change) string {
	if change.In == snapshot.InContainer {
		return change.Path + " (in the container)"
	}
	return change.Path
}

// SnapshotChanges lists each path on a line.
func SnapshotChanges(changes []snapshot.Change) output.Document[[]snapshot.Change] {
	styles := map[string]output.Style{filetree.Added: output.Green, filetree.Modified: output.Yellow, filetree.Deleted: output.Red}
	return output.Document[[]snapshot.Change]{
		Value:   changes,
		Records: func() [][]string { return changeRecords(changes) },
		Text: func(page *output.Page) {
			for _, change := range changes {
				page.Field(output.In(styles[change.Kind], fmt.Sprintf("%-9s ", change.Kind)), output.S(changedPath(change)))
			}
		},
	}
}

// RestorePlan says what a restore will do, one line for each thing.
func RestorePlan(s snapshot.Snapshot, changes []snapshot.Change) (lines []string) {
	const shown = 15
	lines = append(lines, fmt.Sprintf("Restoring %s to %s changes %s.", s.Target, s.ID, text.Plural(len(changes), "path")))
	if s.Image != "" {
		lines = append(lines, "The container is replaced, so its processes end.")
	}
	actions := map[string]string{filetree.Added: "remove", filetree.Modified: "revert", filetree.Deleted: "bring back"}
	for _, change := range changes[:min(len(changes), shown)] {
		lines = append(lines, fmt.Sprintf("  %-11s %s", actions[change.Kind], changedPath(change)))
	}
	if len(changes) > shown {
		lines = append(lines, fmt.Sprintf("  and %d more: see `egg-checkpoint snapshot diff %s`", len(changes)-shown, s.ID))
	}
	return lines
}

// SnapshotRestored says how to take a restore back.
func SnapshotRestored(r *snapshot.Restored) output.Document[*snapshot.Restored] {
	return output.Document[*snapshot.Restored]{
		Value:   r,
		Records: func() [][]string { return changeRecords(r.Changes) },
		Text: func(page *output.Page) {
			page.Paragraph(fmt.Sprintf("Restored %s to %s.", r.Target, r.ID))
			if r.Undo != "" {
				page.Paragraph(fmt.Sprintf("`egg-checkpoint snapshot restore %s` undoes this.", r.Undo))
			}
		},
	}
}

// SnapshotsRemoved lists the snapshots that were removed, and the space that this freed.
func SnapshotsRemoved(r snapshot.Removed) output.Document[snapshot.Removed] {
	records := [][]string{{"id"}}
	for _, id := range r.IDs {
		records = append(records, []string{id})
	}
	return output.Document[snapshot.Removed]{
		Value:   r,
		Records: func() [][]string { return records },
		Text: func(page *output.Page) {
			summary := fmt.Sprintf("Removed %s, which freed %s of saved files.", text.Plural(len(r.IDs), "snapshot"), text.Size(r.Freed))
			if r.DryRun {
				summary = fmt.Sprintf("Would remove %s.", text.Plural(len(r.IDs), "snapshot"))
			}
			for _, id := range r.IDs {
				page.Line(output.S(id))
			}
			page.Paragraph(summary)
		},
	}
}
