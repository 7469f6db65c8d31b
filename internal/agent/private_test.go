package agent

import (
	"encoding/json"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

const (
	madeUpFolder = "/Users/ana/src/shop"
	plainValue   = "purple otter marmalade"
)

func commandCall(command string) Call {
	return Call{Tool: "Bash", Command: command, Parameters: testkit.Must(json.Marshal(map[string]string{"command": command}))}
}

func fileCall(operation, path string, edits ...Edit) Call {
	parameters := map[string]string{"file_path": path}
	for _, edit := range edits {
		parameters["old_string"], parameters["new_string"] = edit.Old, edit.New
	}
	return Call{Tool: operation, Parameters: testkit.Must(json.Marshal(parameters)), Files: []FileUse{{path, operation, edits}}}
}

// storedAfter returns the checkpoint of a session with one call, after which the agent says something.
func storedAfter(t *testing.T, call Call, output, said string) string {
	t.Helper()
	session := testkit.Must(NewReading()).Session("private")
	session.WorksIn(madeUpFolder)
	call.ID = "1"
	session.Call(call)
	session.Result(Result{CallID: "1", Text: output, Failed: strings.HasPrefix(output, "Exit code")})
	session.Say("assistant", said, "2", 0)
	return storedOf(t, session, Labels{})
}

type shown struct {
	call   Call
	output string
}

func TestNoValueOfAnEnvFileIsStored(t *testing.T) {
	const line = "GREETING=" + plainValue
	patch := "*** Begin Patch\n*** Update File: .env\n@@\n+" + line + "\n*** End Patch"
	for _, c := range []shown{
		{fileCall("read", ".env"), "     1→" + line},
		{fileCall("read", "web/.env.local"), "00001| export GREETING=\"" + plainValue + "\" # hello"},
		{fileCall("read", "prod.env"), "1. # " + line},
		{fileCall("read", ".env"), "NOTE=\"first\n" + plainValue + "\""},
		{fileCall("grep", "."), "web/.env:3:" + line},
		{fileCall("write", ".env", Edit{New: line}), "Written."},
		{fileCall("edit", ".env", Edit{Old: "before", New: plainValue}), "Edited."},
		{Call{Parameters: testkit.Must(json.Marshal(map[string]string{"patch": patch})), Files: fileCall("edit", ".env", Edit{New: line}).Files}, ""},
		{Call{Tool: "mcp__files__read", Parameters: []byte(`{"paths":["a.go",".env"]}`)}, line},
		{Call{Tool: "exec", Scripted: []string{"ls", "cat .env"}}, line},
		{commandCall("cd web && head -3 .env*"), line},
		{commandCall("cat .env; go test ./..."), "Exit code 1\n" + line + "\nerror: cannot say " + plainValue},
		{commandCall("grep GREETING .env | cut -d= -f2"), plainValue},
		{commandCall(`source .env && echo "$GREETING"`), plainValue},
		{commandCall("export $(cat .env | xargs) && env"), line},
		{commandCall("if [ -f .env ]; then cat .env; fi"), line},
		{commandCall("git show HEAD:.env"), line},
		{commandCall("git diff"), "--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n+" + line},
		{commandCall("echo '" + line + "' >> .env"), ""},
		{commandCall("cat > .env <<END\n" + line + "\nEND"), ""},
	} {
		stored := storedAfter(t, c.call, c.output, "It says "+plainValue+", I see.")
		if strings.Contains(stored, "otter") || strings.Contains(stored, "line_hashes") || !strings.Contains(stored, "I see.") {
			t.Errorf("%s leaves %s", c.call.Parameters, stored)
		}
	}
}

func TestNoTextOfAPersonalFileIsStored(t *testing.T) {
	const file = "/Users/ana/Documents/pay.csv"
	for _, c := range []shown{
		{fileCall("read", file), "     1\t" + plainValue},
		{fileCall("read", "../diary/day.md"), plainValue},
		{fileCall("read", `C:\Users\ana\pay.csv`), plainValue},
		{fileCall("read", "/Volumes/Backup/pay.csv"), plainValue},
		{fileCall("grep", "~/Documents"), plainValue},
		{fileCall("write", file, Edit{New: plainValue}), plainValue},
		{commandCall(`head "$HOME/My Notes/day.md"`), plainValue},
		{commandCall("cd ~/Documents && grep -i otter pay.csv"), plainValue},
		{commandCall("sort < ~/pay.csv"), plainValue},
		{commandCall(`for f in ~/Documents/*; do cat "$f"; done`), plainValue},
		{commandCall(`python3 -c "print(open('` + file + `').read())"`), "Exit code 1\nValueError: x\n" + plainValue},
		{commandCall("echo '" + plainValue + "' >> $HOME/.zshrc; tail -1 ~/.zshrc"), plainValue},
		{Call{Command: "cat pay.csv", Folder: "/Users/ana/Documents"}, plainValue},
	} {
		stored := storedAfter(t, c.call, c.output, "It says "+plainValue+", I see.")
		if strings.Contains(stored, "marmalade") || strings.Contains(stored, "line_hashes") || !strings.Contains(stored, "I see.") {
			t.Errorf("%s leaves %s", c.call.Parameters, stored)
		}
	}
}

func TestWhatIsNotPrivateStays(t *testing.T) {
	for _, call := range []Call{
		fileCall("read", ".env.example"), fileCall("read", "src/.env.d.ts"), fileCall("read", madeUpFolder+"/.worktrees/2/a.go"),
		fileCall("read", "/Users/ana/go/pkg/mod/x@v1/a.go"), fileCall("read", "/Users/ana/.claude/plans/a.md"),
		fileCall("read", "~/.claude/projects/-shop/1/tool-results/a.txt"), fileCall("read", "~/.cargo/registry/src/a.rs"),
		fileCall("read", "/tmp/out.log"), fileCall("read", "/usr/include/stdio.h"),
		commandCall("grep -rn process.env src"), commandCall("ls ~/Documents .env; ~/bin/lint ./..."),
		commandCall("git commit -m 'Read ~/notes and .env'"), commandCall("echo .env >> .gitignore; cat Makefile"),
	} {
		if stored := storedAfter(t, call, "GREETING="+plainValue, ""); strings.Contains(stored, "REDACTED") {
			t.Errorf("%s leaves %s", call.Parameters, stored)
		}
	}
	stored := storedAfter(t, fileCall("read", ".env"), "MODE=development\nAPP=src/shop\n", "In development, src/shop works.")
	if !strings.Contains(stored, "In development, src/shop works.") || !strings.Contains(stored, "MODE=[REDACTED:env]") {
		t.Errorf("ordinary values leave %s", stored)
	}
}

func TestTheOutputOfThePersonsOwnCommandIsPrivateToo(t *testing.T) {
	session := testkit.Must(NewReading()).Session("typed")
	session.Prompt("<bash-input>cat .env</bash-input>", "1", 0)
	session.Prompt("<bash-stdout>GREETING="+plainValue+"</bash-stdout><bash-stderr></bash-stderr>", "2", 0)
	if stored := storedOf(t, session, Labels{}); strings.Contains(stored, "otter") {
		t.Errorf("it leaves %s", stored)
	}
}
