package claudecode

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/djherbis/times"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent/jsonl"
)

// A session that is resumed or forked into a new file begins with copies of the earlier one's lines.
// Their tokens were spent once, and count with the file that had them first.

// original is a line as an earlier file has it.
type original struct {
	session, response string
	at                checkpoint.Time
}

func originalOf(l *line) original {
	o := original{session: l.SessionID, at: l.Timestamp}
	if l.Message != nil {
		o.response = l.Message.ID
	}
	return o
}

func lineKey(l *line) string { return cmp.Or(l.UUID, string(l.Type)+l.Timestamp.String()) }

func addOriginals(path string, into map[string]original) error {
	return eachLine(path, 0, func(l *line) error {
		into[lineKey(l)] = originalOf(l)
		return nil
	})
}

// owner deals with a resumed session, whose file begins with lines under the earlier session's id.
// If that session has its own file, the lines that it holds are copies, and the rest are this file's.
func (r *fileReader) owner(l *line) (session string, copied bool) {
	if l.SessionID == stem(r.path) || !isFileName(l.SessionID) {
		return l.SessionID, false
	}
	originals, looked := r.resumed[l.SessionID]
	if !looked {
		earlier := filepath.Join(filepath.Dir(r.path), l.SessionID+".jsonl")
		originals = map[string]original{}
		if addOriginals(earlier, originals) == nil {
			r.into.Origins = append(r.into.Origins, earlier)
		} else {
			originals = nil
		}
		r.resumed[l.SessionID] = originals
	}
	if originals == nil {
		return l.SessionID, false
	}
	_, copied = originals[lineKey(l)]
	return stem(r.path), copied
}

// isForked reports whether a line is another session's in all but its session id, which a fork changes.
func (r *fileReader) isForked(l *line) bool {
	theirs, found := r.forked[l.UUID]
	ours := originalOf(l)
	return found && theirs.session != ours.session && theirs.response == ours.response && theirs.at == ours.at
}

// opening is how a transcript begins.
type opening struct {
	path, session, folder string
	// at is the first time in the file. Where a fork has copied that too, born tells the two apart.
	at             checkpoint.Time
	born, modified time.Time
	// first is the first line of the conversation. If that is a summary, it may be from the middle of another file.
	first     string
	firstAt   checkpoint.Time
	isSummary bool
}

// openings are those of a folder, oldest first. byPath and byFirst have their places.
type openings struct {
	all     []opening
	byPath  map[string]int
	byFirst map[string][]int
}

func openingsIn(dir string) *openings {
	found := &openings{byPath: map[string]int{}, byFirst: map[string][]int{}}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		o := opening{path: filepath.Join(dir, entry.Name())}
		if isLines(o.path) && !isPart(entry.Name()) && o.read() {
			found.all = append(found.all, o)
		}
	}
	slices.SortStableFunc(found.all, byAge)
	for i, o := range found.all {
		found.byPath[o.path], found.byFirst[o.first] = i, append(found.byFirst[o.first], i)
	}
	return found
}

func byAge(a, b opening) int { return cmp.Or(cmp.Compare(a.at, b.at), a.born.Compare(b.born)) }

// mayBeFromElsewhere reports whether the first line is from another project's folder, or is older than its file.
func (o *opening) mayBeFromElsewhere() bool {
	project := filepath.Base(filepath.Dir(o.path))
	isOlder := o.firstAt < o.at || checkpoint.At(o.born.Add(-time.Minute)) > o.firstAt
	return isOlder || project[:min(len(project), longestProjectName)] != projectName(o.folder)
}

// read is not ok unless the first line has a real UUID: only that is the same in two files by no accident.
func (o *opening) read() (ok bool) {
	const uuidLength = 36
	info, err := os.Stat(o.path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if stat, err := times.Stat(o.path); err == nil && stat.HasBirthTime() {
		o.born = stat.BirthTime()
	}
	o.modified = info.ModTime()
	err = eachLine(o.path, 0, func(l *line) error {
		o.at = cmp.Or(o.at, l.Timestamp)
		if !l.isConversation() {
			return nil
		}
		o.session, o.first, o.firstAt, o.isSummary = l.SessionID, l.UUID, l.Timestamp, l.IsSummary
		o.folder = l.Folder
		return jsonl.ErrStop
	})
	return err == nil && len(o.first) == uuidLength
}

// forkedFrom lists the earlier transcripts of other sessions that hold this one's first line.
// It looks in the folders of other projects only if none is beside it, and the line looks copied.
func (f *Agent) forkedFrom(path string) (origins []string) {
	dir := filepath.Dir(path)
	beside := f.openings.get(dir, openingsIn)
	at, found := beside.byPath[filepath.Clean(path)]
	if !found {
		return nil
	}
	fork, projects := &beside.all[at], filepath.Dir(dir)
	origins = fork.originsAmong(beside, at)
	if len(origins) > 0 || filepath.Base(projects) != "projects" || !fork.mayBeFromElsewhere() {
		return origins
	}
	entries, _ := os.ReadDir(projects)
	for _, project := range entries {
		if other := filepath.Join(projects, project.Name()); other != dir {
			others := f.openings.get(other, openingsIn)
			earlier, _ := slices.BinarySearchFunc(others.all, *fork, byAge)
			origins = append(origins, fork.originsAmong(others, earlier)...)
		}
	}
	return origins
}

// originsAmong looks among a number of the oldest. Only a summary can be from a file that begins otherwise.
func (o *opening) originsAmong(others *openings, earlier int) (origins []string) {
	consider := func(i int) {
		if other := &others.all[i]; i < earlier && other.session != o.session && other.holdsStartOf(o) {
			origins = append(origins, other.path)
		}
	}
	if o.isSummary {
		for i := range earlier {
			consider(i)
		}
		return origins
	}
	for _, i := range others.byFirst[o.first] {
		consider(i)
	}
	return origins
}

func (o *opening) holdsStartOf(fork *opening) (holds bool) {
	holds = o.first == fork.first
	if holds || !fork.isSummary || checkpoint.At(o.modified.Add(time.Minute)) < fork.firstAt {
		return holds
	}
	// One that cannot be read is reported when it is captured.
	_ = jsonl.Each(o.path, 0, func(text []byte) error {
		holds = bytes.Contains(text, []byte(fork.first))
		if holds {
			return jsonl.ErrStop
		}
		return nil
	})
	return holds
}
