package pull

import (
	"encoding/json"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

func TestAPullRequestForTheCheckoutsWorkIsItsOwnUnderAnyName(t *testing.T) {
	type calls = []checkpoint.ToolCall
	const upstream = "https://github.com/upstream/store/pull/12"
	in := func(folder string, call checkpoint.ToolCall) checkpoint.ToolCall {
		call.Parameters = testkit.Must(json.Marshal(map[string]string{"workdir": folder}))
		return call
	}
	byTool := func(head string) checkpoint.ToolCall {
		parameters := testkit.Must(json.Marshal(map[string]string{"head": head}))
		return checkpoint.ToolCall{Name: "_create_pull_request", Parameters: parameters, Result: `{"url":"` + upstream + `"}`}
	}
	create, push := ran("gh pr create --fill", upstream), ran("git push origin tax", "")
	view := ran("gh pr view 12 --json url,headRefName", `{"headRefName":"tax","url":"`+upstream+`"}`)
	for name, c := range map[string]struct {
		calls calls
		want  string
	}{
		"opened in the checkout":         {calls{create}, "12"},
		"in a folder of it":              {calls{in("/shop/web", ran("cd .. && gh pr create", upstream))}, "12"},
		"with its branch as the head":    {calls{ran("gh pr create -R upstream/store -H me:tax", upstream)}, "12"},
		"with a head that it pushed":     {calls{ran("git push -u origin HEAD:vat", ""), byTool("me:vat")}, "12"},
		"opened earlier, and pushed to":  {calls{view, push}, "12"},
		"after a cd to another checkout": {calls{ran("cd ../store && gh pr create", upstream)}, ""},
		"after a cd to who knows where":  {calls{ran(`cd "$dir" && gh pr create`, upstream)}, ""},
		"after a cd in an earlier call":  {calls{ran("cd /store", ""), create}, ""},
		"after a cd that was undone":     {calls{ran("cd /store && ls", "Shell cwd was reset to /shop"), create}, "12"},
		"run in another checkout":        {calls{in("/shop-site", create)}, ""},
		"with another head":              {calls{ran("gh pr create -R upstream/store -H vat", upstream)}, ""},
		"with a head that is not told":   {calls{ran(`gh pr create -R upstream/store -H "$head"`, upstream)}, ""},
		"with a head pushed elsewhere":   {calls{ran("git -C /store push origin tax", ""), byTool("tax")}, ""},
		"only viewed":                    {calls{view}, ""},
		"viewed, and another pushed":     {calls{view, ran("git push origin vat", "")}, ""},
		"viewed in another checkout":     {calls{in("/store", view), push}, ""},
	} {
		attribution := Attribute([]Trail{TrailOf(checkpointOf("tax", c.calls...))}, homeWith(nil))
		if got := attribution.NumberAt("one", 100*hour).String(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFilesTellTheCheckoutWhereItsFolderWasNotRecorded(t *testing.T) {
	for folder, want := range map[string]checkpoint.Number{"/d/shop/web": 12, "/d/site": 0} {
		c := checkpointOf("tax", ran("cd "+folder+" && gh pr create", "https://github.com/upstream/store/pull/12"))
		c.CheckoutPath, c.Program = "", "claude-code"
		c.Files = []checkpoint.FileOperation{{Path: `D:\shop\go.mod`, Relative: "go.mod"}, {Path: `D:\site\go.mod`, Relative: "go.mod"}}
		if got := LastOpened(c); got != want {
			t.Errorf("in %s: got %d, want %d", folder, got, want)
		}
	}
}

func TestEqualNumbersOfAForkAndItsUpstreamAreNotAddedUp(t *testing.T) {
	opened := trailsOf([][]Stretch{{on("tax", 1).opening(7, "acme/shop")}, {on("vat", 5).opening(7, "upstream/shop")}})
	if got := verdicts(opened, homeWith(nil)); got != "7- | ?" {
		t.Errorf("both opened: got %q", got)
	}
	if got := verdicts(opened[1:], homeWith([]arrival{{Landing{Number: 7}, "", 1, 2, nil}})); got != "?" {
		t.Errorf("one merged before: got %q", got)
	}
}
