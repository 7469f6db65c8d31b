package view

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"egg-checkpoint/internal/access"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/cache"
	"egg-checkpoint/internal/text"
	"egg-checkpoint/output"
)

// Doctor lists each step, and then which source answers.
func Doctor(d *access.Diagnosis) output.Document[*access.Diagnosis] {
	styles := map[string]output.Style{
		access.StepOK: output.Green, access.StepSkipped: output.Dim, access.StepWarning: output.Yellow, access.StepFailed: output.Red,
	}
	return output.Document[*access.Diagnosis]{
		Value: d,
		Records: func() [][]string {
			records := [][]string{{"name", "status", "found", "next"}}
			for _, step := range d.Steps {
				records = append(records, []string{step.Name, step.Status, step.Found, string(step.Next)})
			}
			return records
		},
		Text: func(page *output.Page) {
			for _, step := range d.Steps {
				page.Field(output.In(styles[step.Status], fmt.Sprintf("%-8s %-16s", step.Status, step.Name)), output.S(step.Found))
				if step.Next != "" {
					page.Field(dim(fmt.Sprintf("%24s ", "next:")), output.S(string(step.Next)))
				}
			}
			if d.OK {
				page.Gap()
				page.Paragraph(fmt.Sprintf("Answers come from %s, by way of: %s.", d.Store, d.Source))
			}
		},
	}
}

// Synced is one sentence.
func Synced(s *ask.Synced) output.Document[*ask.Synced] {
	return output.Document[*ask.Synced]{
		Value: s,
		Records: func() [][]string {
			return [][]string{
				{"store", "checkpoint_count", "added_count", "skipped_count"},
				{s.Store, output.Decimal(s.Checkpoints), output.Decimal(s.Added), output.Decimal(s.Skipped)},
			}
		},
		Text: func(page *output.Page) {
			if !s.NoStore {
				page.Paragraph(fmt.Sprintf("Synced %s, %s of them new, from %s.",
					text.Plural(s.Checkpoints, "checkpoint"), text.Count(s.Added), s.Store))
			}
		},
	}
}

// CacheReport is what `cache info` and `cache clear` print as JSON.
type CacheReport struct {
	Path   string        `json:"path"`
	Bytes  int64         `json:"total_bytes"`
	Stores []cache.Usage `json:"stores"`
}

// Cache describes the cache, or with cleared, what was just removed from it.
func Cache(root string, stores []cache.Usage, cleared bool, now time.Time) output.Document[CacheReport] {
	report := CacheReport{Path: root, Stores: stores}
	records := [][]string{{"store", "path", "checkpoint_count", "cached_count", "cache_bytes", "mirror_bytes", "checked_at"}}
	var rows [][]output.Span
	for _, s := range stores {
		report.Bytes += s.CacheBytes + s.MirrorBytes
		records = append(records, []string{
			string(s.Store), s.Path, output.Decimal(s.Checkpoints), output.Decimal(s.Read), output.Decimal(s.CacheBytes),
			output.Decimal(s.MirrorBytes), s.CheckedAt.String(),
		})
		checked := ""
		if s.CheckedAt != 0 {
			checked = text.Age(now.Sub(s.CheckedAt.In(time.UTC))) + " ago"
		}
		rows = append(rows, []output.Span{
			output.S(cmp.Or(string(s.Store), "(nothing usable)")), output.S(text.Count(s.Read) + "/" + text.Count(s.Checkpoints)),
			output.S(text.Size(s.CacheBytes)), output.S(text.Size(s.MirrorBytes)), output.S(checked),
		})
	}
	return output.Document[CacheReport]{
		Value:   report,
		Records: func() [][]string { return records },
		Text: func(page *output.Page) {
			sentence := "%s holds %s, %s."
			if cleared {
				sentence = "Cleared %s of %s, %s."
			}
			page.Paragraph(fmt.Sprintf(sentence, root, text.Plural(len(stores), "store"), text.Size(report.Bytes)))
			if !cleared && len(rows) > 0 {
				page.Gap()
				page.Table([]output.Column{
					{Title: "STORE", Shrinks: true}, {Title: "READ", Right: true}, {Title: "CACHE", Right: true}, {Title: "MIRROR", Right: true},
					{Title: "CHECKED"},
				}, rows)
			}
		},
	}
}

// WrittenFile is what `report` prints as JSON.
type WrittenFile struct {
	Path        string `json:"path"`
	Bytes       int    `json:"bytes"`
	Checkpoints int    `json:"checkpoint_count"`
}

// Written says where a report went.
func Written(path string, bytes, checkpoints int) output.Document[WrittenFile] {
	return output.Document[WrittenFile]{
		Value: WrittenFile{path, bytes, checkpoints},
		Records: func() [][]string {
			return [][]string{{"path", "bytes", "checkpoint_count"}, {path, output.Decimal(bytes), output.Decimal(checkpoints)}}
		},
		Text: func(page *output.Page) {
			page.Paragraph(fmt.Sprintf("Wrote %s: %s, %s.", path, text.Plural(checkpoints, "checkpoint"), text.Size(int64(bytes))))
		},
	}
}

// Health lists a store's problems.
func Health(health *store.Health) output.Document[*store.Health] {
	return output.Document[*store.Health]{
		Value: health,
		Records: func() [][]string {
			records := [][]string{{"where", "problem", "repairable"}}
			for _, problem := range health.Problems {
				records = append(records, []string{problem.Where, problem.Message, strconv.FormatBool(problem.InIndex)})
			}
			return records
		},
		Text: func(page *output.Page) {
			for _, problem := range health.Problems {
				page.Field(output.In(output.Red, fmt.Sprintf("%-22s ", problem.Where)), output.S(problem.Message))
			}
			page.Gap()
			checked, found := text.Plural(health.Checkpoints, "checkpoint"), text.Plural(len(health.Problems), "problem")
			page.Paragraph(fmt.Sprintf("Checked %s in %s: %s.", checked, health.Store, found))
			if health.Repaired {
				page.Paragraph("Rebuilt the index.")
			}
		},
	}
}
