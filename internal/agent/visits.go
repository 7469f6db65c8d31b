package agent

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/blame"
)

// CameToWorkIn reports whether a session that started outside a checkout went on in it, or edited it from a folder around it.
func (s *Session) CameToWorkIn(own *Checkout) bool {
	if s.Folder == "" || own.Holds(s.Folder) {
		return false
	}
	if start, _ := gitinfo.TopFolder(s.Folder); disk.Within(own.Top, start) {
		return s.EditedIn(own)
	}
	return slices.ContainsFunc(s.folders, own.Holds) && (s.EditedIn(own) || own.HasAnyOf(s.commits))
}

// visited returns the checkout that is being captured if the session came to it from elsewhere, and else nil.
func (s *Session) visited() *Checkout {
	if own := s.reading.checkout; own != nil && own.Exists() && s.CameToWorkIn(own) {
		return own
	}
	return nil
}

// EditedIn reports whether the session changed a file of a checkout. Before that clone was made, another repository
// may have been at its path, so an older session counts only if the checkout has what it wrote.
func (s *Session) EditedIn(own *Checkout) bool {
	edited := slices.ContainsFunc(s.Touched("edit", "write", "create", "delete"), own.Holds)
	return edited && (s.Written >= own.Made() || s.wroteWhatIsIn(own))
}

// wroteWhatIsIn reports whether most of the lines that the session wrote in a checkout are in its files now.
func (s *Session) wroteWhatIsIn(own *Checkout) bool {
	written := map[string]map[blame.Hash]bool{}
	for i := range s.toolCalls {
		for _, change := range s.toolCalls[i].Changes {
			file := wholePath(s.Folder, change.Path)
			if written[file] == nil {
				written[file] = map[blame.Hash]bool{}
			}
			hashes, _ := blame.ParseHashes(change.After)
			for _, hash := range hashes {
				written[file][hash] = true
			}
		}
	}
	lines, kept := 0, 0
	for file, hashes := range written {
		if !own.Holds(file) {
			continue
		}
		lines += len(hashes)
		content, _ := disk.ReadText(file)
		for _, hash := range blame.HashText(string(content)) {
			if hashes[hash] {
				kept++
				delete(hashes, hash)
			}
		}
	}
	const fewest = 2
	return kept >= fewest && 2*kept > lines
}

// Around lists the transcripts of sessions that may have come to a checkout from elsewhere, and have been active since a time.
func (all List) Around(top string, since time.Time) (transcripts []Transcript) {
	for _, agent := range all {
		for _, transcript := range around(agent, top, since) {
			if transcript.Unreadable == nil {
				transcript.Agent = agent
				transcripts = append(transcripts, transcript)
			}
		}
	}
	return transcripts
}

// around takes only the folders above the checkout where transcripts cannot be searched, since each would have to be read.
func around(agent Agent, top string, since time.Time) (transcripts []Transcript) {
	if lister, canList := agent.(Lister); canList {
		return lister.Everywhere(since)
	}
	for above := filepath.Dir(top); above != filepath.Dir(above); above = filepath.Dir(above) {
		found, _ := agent.OfCheckout(above, since)
		transcripts = append(transcripts, found...)
	}
	return transcripts
}

// MayVisit is false for a transcript that names no path into a checkout. It is much quicker than reading the session.
func (t Transcript) MayVisit(top string) (may bool) {
	if _, canSearch := t.Agent.(Lister); !canSearch {
		return true
	}
	// A path from a folder above has only the checkout's name in common with the whole one.
	whole, name := inJSON(top), inJSON(filepath.Base(top)+string(filepath.Separator))
	_ = jsonl.Each(t.Path, 0, func(line []byte) error {
		if may = bytes.Contains(line, name) || mentions(line, whole); may {
			return jsonl.ErrStop
		}
		return nil
	})
	return may
}

func inJSON(path string) []byte { return []byte(strings.ReplaceAll(path, `\`, `\\`)) }

// mentions reports whether JSON has a folder's path, and not only a longer name that starts with it.
func mentions(text, folder []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, folder)
		if !found || len(rest) == 0 {
			return false
		}
		if strings.IndexByte(`"/\`, rest[0]) >= 0 {
			return true
		}
		text = rest
	}
}
