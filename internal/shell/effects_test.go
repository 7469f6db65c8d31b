package shell

import (
	"slices"
	"testing"
)

var shellWrites = map[string][]Write{
	"cat > a.go <<'EOF'\nx := $y\nEOF":               {{"a.go", "x := $y\n", false}},
	"cd web && cat <<EOF >> a.js\nx = \\$y\nEOF":     {{"web/a.js", "x = $y\n", true}},
	"cat <<'EOF' | sudo tee -a /etc/a\nline\nEOF":    {{"/etc/a", "line\n", true}},
	`printf 'one\ntwo' > "my notes.md"`:              {{"my notes.md", "one\ntwo", false}},
	"python3 <<'EOF' > out.txt\nprint('hello')\nEOF": nil,
	"echo failed 2> log; echo done > /dev/null":      nil,
	"echo 'never closed > a.go":                      nil,
}

func TestWritesAreOnlyTextThatTheCommandItselfHolds(t *testing.T) {
	for command, want := range shellWrites {
		if got := Writes(command); !slices.Equal(got, want) {
			t.Errorf("%q writes %+v, want %+v", command, got, want)
		}
	}
}

func TestRemovalsAndCommits(t *testing.T) {
	removed := Removals("cd web && git rm -f a.js && rm /tmp/b; git rm --cached c; echo rm d")
	if !slices.Equal(removed, []string{"web/a.js", "/tmp/b"}) {
		t.Errorf("removed %q", removed)
	}
	for command, want := range map[string][]string{
		"git -C web commit -am 'Add the tax'":                      {"Add the tax"},
		"git commit -m \"$(cat <<'EOF'\nSubject\n\nBody\nEOF\n)\"": {"Subject"},
		"git commit -F - <<EOF\nSubject\nEOF":                      {"Subject"},
		"timeout 60 git commit -m 'Add the tax'":                   {"Add the tax"},
		"git commit --amend --no-edit":                             {""},
		"git commit --dry-run; echo git commit; git log commit":    nil,
	} {
		if got := CommitSubjects(command); !slices.Equal(got, want) {
			t.Errorf("%q commits %q, want %q", command, got, want)
		}
	}
}

func TestAShortHeredocKeepsTheStepsAfterIt(t *testing.T) {
	for command, want := range map[string]string{
		"cat >a <<'E'\n1\n2\n3\nE\ngo test": "cat >a <<'E'\n1\n…\nE\ngo test",
		"cat <<E\n1\n2\n3\ncut off":         "cat <<E\n1\n2\n3\ncut off",
	} {
		if got := WithShortHeredocs(command); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzShell(f *testing.F) {
	for command := range shellWrites {
		f.Add(command)
	}
	f.Add("git -C commit -m; rm ")
	f.Fuzz(func(t *testing.T, command string) {
		_, _ = Parse(command)
		Removals(command)
		CommitSubjects(command)
		for _, write := range Writes(command) {
			if write.Path == "" || write.Text == "" {
				t.Errorf("%q writes %+v", command, write)
			}
		}
	})
}
