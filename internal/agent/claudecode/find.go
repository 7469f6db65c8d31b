package claudecode

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
)

// Agent is Claude Code. The zero value is ready to use.
type Agent struct {
	// looseParts has the subagents' files that older versions put right in a folder, by session.
	looseParts perFolder[map[string][]string]
	openings   perFolder[*openings]
}

// perFolder works something out once for each folder.
type perFolder[T any] struct {
	mutex sync.Mutex
	known map[string]T
}

func (p *perFolder[T]) get(dir string, find func(dir string) T) T {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if _, found := p.known[dir]; !found {
		if p.known == nil {
			p.known = map[string]T{}
		}
		p.known[dir] = find(dir)
	}
	return p.known[dir]
}

// Name implements agent.Agent.
func (*Agent) Name() string { return "claude-code" }

// longestProjectName is where Claude Code cuts a project's name, and adds a hash.
const longestProjectName = 200

// projectName is how Claude Code names the project of a folder. Different folders can share a name.
func projectName(folder string) string {
	var name []byte
	for _, unit := range utf16.Encode([]rune(norm.NFC.String(folder))) {
		if isLetter, isDigit := unit|0x20 >= 'a' && unit|0x20 <= 'z', unit >= '0' && unit <= '9'; !isLetter && !isDigit {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	return string(name[:min(len(name), longestProjectName)])
}

// Home is Claude Code's own folder.
func Home() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(config.Home(), ".claude"))
}

func projectsFolder() string { return filepath.Join(Home(), "projects") }

// OfCheckout implements agent.Agent. It takes in sessions that were started in a subfolder.
func (*Agent) OfCheckout(top string, since time.Time) (transcripts []agent.Transcript, searched string) {
	projects := projectsFolder()
	own := filepath.Join(projects, projectName(top))
	var found []agent.Transcript
	entries, _ := os.ReadDir(projects)
	for _, project := range entries {
		dir := filepath.Join(projects, project.Name())
		if dir == own || strings.HasPrefix(dir, own+"-") || project.Name() == os.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME") {
			found = append(found, transcriptsIn(dir)...)
		}
	}
	return slices.DeleteFunc(found, func(t agent.Transcript) bool {
		return t.Active.Before(since) || !belongsTo(top, t.Path, filepath.Dir(t.Path) == own)
	}), own
}

func transcriptsIn(dir string) (found []agent.Transcript) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || entry.IsDir() || !isLines(entry.Name()) || isPart(entry.Name()) {
			continue
		}
		transcript := agent.Transcript{Path: filepath.Join(dir, entry.Name()), Active: info.ModTime()}
		// While a subagent works, the session's own file stands still.
		for _, part := range partsUnder(filepath.Join(dir, stem(entry.Name()))) {
			if info, err := os.Stat(part); err == nil && info.ModTime().After(transcript.Active) {
				transcript.Active = info.ModTime()
			}
		}
		found = append(found, transcript)
	}
	return found
}

// belongsTo keeps out the sessions of a neighbour such as shop-admin, whose project's name is that of shop/admin.
func belongsTo(top, transcript string, inOwnProject bool) bool {
	folder, _ := firstOf(transcript, func(l *line) string { return l.Folder })
	if _, err := os.Stat(folder); err != nil {
		return inOwnProject && projectName(folder) != projectName(top) || disk.Within(folder, top)
	}
	theirs, _ := gitinfo.TopFolder(folder)
	return theirs == top || inOwnProject && projectName(folder) != projectName(top)
}

func firstOf(path string, field func(*line) string) (value string, err error) {
	err = eachLine(path, jsonl.StartBytes, func(l *line) error {
		if field(l) != "" {
			value = field(l)
			return jsonl.ErrStop
		}
		return nil
	})
	return value, err
}

func isLines(name string) bool { return strings.EqualFold(filepath.Ext(name), ".jsonl") }

func isPart(name string) bool { return strings.HasPrefix(name, "agent-") && isLines(name) }

func isFileName(text string) bool {
	return filepath.IsLocal(text) && filepath.Base(text) == text && text != "."
}

// Claim implements agent.Agent. It goes by the name alone, since a transcript may begin with any kind of line.
func (*Agent) Claim(file string, _ agent.Peek) (transcripts []string, part bool) {
	if name := filepath.Base(file); isPart(name) || !isLines(name) {
		return nil, isPart(name)
	}
	return []string{file}, false
}

// Length implements agent.Agent.
func (*Agent) Length(path string) (int64, error) { return agent.FileLength(path) }

func partsUnder(dir string) (parts []string) {
	// The separator makes the walk enter a link to a folder.
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && isPart(entry.Name()) {
			parts = append(parts, file)
		}
		return err
	})
	return parts
}

// partsOf lists a session's subagents' files. If it is alone in its file, they may also be under the file's name.
func (f *Agent) partsOf(transcript, session string, alone bool) (parts []string) {
	dir := filepath.Dir(transcript)
	if isFileName(session) {
		parts = partsUnder(filepath.Join(dir, session))
	}
	if alone && stem(transcript) != session && filepath.Ext(transcript) != "" && isFileName(stem(transcript)) {
		parts = append(parts, partsUnder(filepath.Join(dir, stem(transcript)))...)
	}
	return append(parts, f.looseParts.get(dir, loosePartsIn)[session]...)
}

func loosePartsIn(dir string) map[string][]string {
	bySession := map[string][]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if part := filepath.Join(dir, entry.Name()); isPart(entry.Name()) {
			// One that cannot be read is reported as unused.
			session, _ := firstOf(part, func(l *line) string { return l.SessionID })
			bySession[session] = append(bySession[session], part)
		}
	}
	return bySession
}

// Continues implements agent.Agent. Claude Code adds some bookkeeping after a session has ended.
func (*Agent) Continues(path string, length int64) bool {
	return jsonl.HasAfter(path, length, func(text []byte) bool {
		l := parseLine(text)
		return l != nil && l.isConversation()
	})
}

// Everywhere implements agent.Lister.
func (*Agent) Everywhere(since time.Time) (transcripts []agent.Transcript) {
	projects, _ := os.ReadDir(projectsFolder())
	for _, project := range projects {
		transcripts = append(transcripts, transcriptsIn(filepath.Join(projectsFolder(), project.Name()))...)
	}
	return slices.DeleteFunc(transcripts, func(t agent.Transcript) bool { return t.Active.Before(since) })
}
