package blame

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"
)

// Topic is the line that a story is about. It picks what to quote of a long text.
type Topic struct {
	file string
	// names are the longer words of the line and of those around it, in lower case.
	names []string
}

var longWord = text.LazyRegexp(`[\pL_][\pL\d_-]{4,}`)

// TopicOf returns the topic of a file's line, which is counted from 1.
func TopicOf(file string, lines []string, line int) Topic {
	const around, mostBytes = 2, 2000
	near := strings.Join(lines[max(line-1-around, 0):min(line+around, len(lines))], "\n")
	names := longWord().FindAllString(strings.ToLower(near[:min(len(near), mostBytes)]), -1)
	slices.Sort(names)
	return Topic{file, slices.Compact(names)}
}

func (t Topic) isNamedIn(said string) bool { return strings.Contains(said, path.Base(t.file)) }

// closeness says how much a text has to do with the line. Its file's name counts for several words, and its path for more.
func (t Topic) closeness(said string) (score int) {
	const perName = 2
	for _, name := range []string{t.file, path.Base(t.file)} {
		if strings.Contains(said, name) {
			score += perName
		}
	}
	said = strings.ToLower(said)
	for _, name := range t.names {
		if strings.Contains(said, name) {
			score++
		}
	}
	return score
}

// Lengths, in characters, of a text that is quoted whole, and of the two parts of a longer one.
const (
	longestText = 900
	longestHead = 650
	longestPart = 400
)

// excerpt returns a short text whole. Of a long one it returns the start, and the passage that has most to do with the line.
func (t Topic) excerpt(said string) string {
	const leastCloseness = 2
	if whole := strings.TrimSpace(said); text.Clip(whole, longestText) == whole {
		return whole
	}
	lines := session.Prose(said)
	best, bestScore := -1, leastCloseness-1
	for i, start := 0, 0; i < len(lines); i++ {
		start += len(lines[i]) + 1
		if score := t.closeness(lines[i]); start > longestHead && i > 0 && score > bestScore {
			best, bestScore = i, score
		}
	}
	if best < 0 {
		return session.Opening(said, longestText)
	}
	head := session.Opening(strings.Join(lines[:best], "\n"), longestHead)
	return head + "\n[…]\n" + text.Clip(strings.Join(lines[best:], "\n"), longestPart)
}

func (t Topic) quote(entry session.Entry) *session.Entry {
	entry.Text = t.excerpt(entry.Text)
	return &entry
}
