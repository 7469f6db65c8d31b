package all_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/all"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/readertest"
)

// world is a home with one agent's sample in it, and the checkout that the sample's sessions name.
type world struct {
	program, home, top string
	want               struct {
		Session string `json:"session"`
		// Alone says that the program has no subagents.
		Alone    bool              `json:"alone"`
		Sessions int               `json:"sessions"`
		Tokens   checkpoint.Tokens `json:"tokens"`
	}
}

// forEachAgent fails for an agent that has no sample, so that no reader escapes the suite.
func forEachAgent(t *testing.T, test func(t *testing.T, w *world)) {
	for _, format := range all.Agents() {
		t.Run(format.Name(), func(t *testing.T) { test(t, newWorld(t, format.Name())) })
	}
}

func newWorld(t *testing.T, program string) *world {
	return changedWorld(t, program, func(file string) string { return file })
}

// changedWorld passes each of the sample's files through change.
func changedWorld(t *testing.T, program string, change func(file string) string) *world {
	root := testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	w := &world{program: program, home: filepath.Join(root, "home"), top: filepath.Join(root, "clock")}
	for _, name := range []string{
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_DATA_HOME", "OPENCODE_DB",
		"PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR",
	} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", w.home)
	testkit.WriteFile(t, filepath.Join(w.top, ".git", "HEAD"), "ref: refs/heads/main\n")
	move := strings.NewReplacer("/srv/clock", w.top, "-srv-clock", regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(w.top, "-")).Replace
	for _, file := range testkit.Must(txtar.ParseFile(filepath.Join("testdata", program+".txtar"))).Files {
		path := filepath.Join(w.home, move(file.Name))
		switch {
		case file.Name == "want.json":
			testkit.Check(t, checkpoint.Decode(file.Data, &w.want))
		case strings.HasSuffix(path, ".db"):
			testkit.WriteFile(t, path, "")
			execute(path, change(move(string(file.Data))))
		default:
			testkit.WriteFile(t, path, change(move(string(file.Data))))
			// A fork is told from its parent by which file was made first.
			time.Sleep(5 * time.Millisecond)
		}
	}
	return w
}

func execute(database, statements string) {
	db := testkit.Must(sql.Open("sqlite", database))
	defer db.Close()
	testkit.Must(db.Exec("begin;" + statements + ";commit"))
}

// format is new each time, as it is for each capture.
func (w *world) format() agent.Agent { return testkit.Must(all.Agents().Named(w.program)) }

func (w *world) transcripts() []agent.Transcript {
	found, _ := all.Agents().OfCheckout(w.top, time.Time{})
	return found
}

// main returns the transcript of the first session.
func (w *world) main(t *testing.T) string {
	const idInName = 8
	found := w.transcripts()
	i := slices.IndexFunc(found, func(one agent.Transcript) bool { return strings.Contains(one.Path, w.want.Session) })
	if i < 0 {
		i = slices.IndexFunc(found, func(one agent.Transcript) bool { return strings.Contains(one.Path, w.want.Session[:idInName]) })
	}
	if i < 0 {
		t.Fatalf("%s is not among %v", w.want.Session, found)
	}
	return found[i].Path
}

func (w *world) read(t *testing.T) readertest.Captured {
	return readertest.Read(t, w.format(), w.main(t))
}

// add puts a record at the end of the first session.
func (w *world) add(t *testing.T, record string) {
	database, _, isDatabase := strings.Cut(w.main(t), "#ses_")
	if isDatabase {
		execute(database, `insert into message select 'z' || count(*), '`+w.want.Session+`', max(time_created) + 1, 1, '`+record+`' from message`)
		return
	}
	path := w.main(t)
	testkit.WriteFile(t, path, string(testkit.Must(os.ReadFile(path)))+record+"\n")
}
