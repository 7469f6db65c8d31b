package cache

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/cache/pagefile"
)

// Work returns what a row's session wrote and committed.
func (d *Details) Work(row int) (blame.Work, error) { return decodePart(d, row, workPart, decodeWork) }

// encodeWork gives an empty record for no work, which is what most checkpoints of a reviewer have.
func encodeWork(work blame.Work) (e pagefile.Encoder) {
	for _, edit := range work.Edits {
		e.Bool(true)
		e.String(edit.Path)
		e.Bool(edit.FromTop)
		e.Count(edit.Entry)
		e.Int(int64(edit.At))
		e.Bytes(edit.Lines.Bytes())
		e.String(edit.Marks)
		e.Bytes(edit.Removed.Bytes())
		e.Bool(edit.Cut)
	}
	for _, made := range work.Commits {
		e.Bool(false)
		e.String(made.SHA)
		e.String(made.Subject)
		e.Count(made.Entry)
		e.Int(int64(made.At))
		e.Int(int64(made.Until))
		e.Bool(made.Running)
	}
	return e
}

func decodeWork(record []byte) (work blame.Work, err error) {
	d := pagefile.Decode(record)
	for d.More() {
		if isEdit := d.Bool(); isEdit {
			work.Edits = append(work.Edits, blame.Edit{
				Path: d.String(), FromTop: d.Bool(), Entry: d.Count(), At: checkpoint.Time(d.Int()),
				Lines: blame.HashesFrom(d.Bytes()), Marks: d.String(), Removed: blame.HashesFrom(d.Bytes()), Cut: d.Bool(),
			})
		} else {
			work.Commits = append(work.Commits, blame.Made{
				SHA: d.String(), Subject: d.String(), Entry: d.Count(),
				At: checkpoint.Time(d.Int()), Until: checkpoint.Time(d.Int()), Running: d.Bool(),
			})
		}
	}
	return work, d.Err()
}
