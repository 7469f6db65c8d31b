package session

import (
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestRelative(t *testing.T) {
	tops := CheckoutsAt("/src/shop", "/src/shop/trees/fix", `c:\Work\shop`)
	for file, want := range map[string]string{
		"/src/shop/cart/a.go": "cart/a.go", "/src/shop": ".", "/src/shop-admin/a.go": "", "/src/shop/../notes.md": "",
		"/src/shop/trees/fix/a.go": "a.go", "/src/shop/.claude/worktrees/x/a.go": "a.go", `C:\Work\shop\cart\a.go`: "cart/a.go",
		"/home/egg/repos/shop/a.go": "a.go", "./a.go": "a.go", "../a.go": "", "~/a.go": "",
	} {
		if got := tops.Relative(file); got != want {
			t.Errorf("%s is %q, want %q", file, got, want)
		}
	}
}

func TestGuess(t *testing.T) {
	names := PathNames{"cart/tax/rate.go": true, "README.md": true, ".claude/settings.json": true, "web/app.ts": true}
	for name, c := range map[string]struct{ files, folders, want []string }{
		"started in a subfolder": {[]string{"/w/shop/web/app.ts"}, []string{"/w/shop/web"}, []string{"/w/shop"}},
		"only new files":         {[]string{"/w/shop/new.go"}, []string{"/w/shop", "/w/shop/web"}, []string{"/w/shop"}},
		"the home's settings":    {[]string{"/Users/a/.claude/settings.json"}, []string{"/Users/a/shop"}, []string{"/Users/a/shop"}},
		"a neighbour's README":   {[]string{"/w/blog/README.md"}, []string{"/w/shop"}, []string{"/w/shop"}},
		"a second checkout":      {[]string{"/w/two/cart/tax/rate.go"}, []string{"/w/shop"}, []string{"/w/shop", "/w/two"}},
		"a worktree inside": {
			[]string{"/w/shop/web/app.ts"}, []string{"/w/shop/.worktrees/a/b"}, []string{"/w/shop/.worktrees/a/b"},
		},
		"a landmark alone": {[]string{"/w/shop/x/y.go", "/w/shop/go.mod"}, nil, []string{"/w/shop"}},
		"nothing to go by": {[]string{"/w/shop/x/y.go"}, nil, nil},
	} {
		if got := GuessCheckouts(PathEvidence{Files: c.files, Folders: c.folders, IsName: names.Has}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAnOldCheckpointIsPlacedByItsCommands(t *testing.T) {
	const file = "/Users/a/work/cart/tax.go"
	c := &checkpoint.Checkpoint{
		Files:     []checkpoint.FileOperation{{Path: file}},
		ToolCalls: []checkpoint.ToolCall{{Name: "Bash", Result: "\tmodified:   cart/tax.go\n"}},
	}
	if got := CheckoutsOf(c).Relative(file); got != "cart/tax.go" {
		t.Errorf("got %q", got)
	}
	c.Program, c.Files[0].Relative = checkpoint.ClaudeCode, "work/cart/tax.go"
	if got := CheckoutsOf(c).Relative(file); got != "work/cart/tax.go" {
		t.Errorf("what capture recorded gives way to %q", got)
	}
}

func FuzzARelativePathStaysInItsRepository(f *testing.F) {
	f.Add("/home/made-up/shop/cart/total.go", `C:\shop\..\cart`)
	f.Add("/shop/.worktrees/a/../../x", "../x")
	f.Fuzz(func(t *testing.T, file, other string) {
		tops := CheckoutsAt(GuessCheckouts(PathEvidence{Files: []string{file, other}, Repo: "acme/shop", IsName: PathNames{"cart": true}.Has})...)
		if relative := tops.Relative(file); strings.HasPrefix(relative, "/") || relative == ".." || strings.HasPrefix(relative, "../") {
			t.Errorf("%q is named %q", file, relative)
		}
	})
}
