package acceptance

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/testkit/synth"
)

var screenshots = flag.String("screenshots", "", "write pictures of the demo's report to this folder")

type browser struct {
	*world
	tab context.Context
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.Check(b.t, chromedp.Do(b.tab, actions...))
}

func (b browser) open(args ...string) {
	b.t.Helper()
	b.ok(append([]string{"report", "-o", b.path("report.html")}, args...)...)
	b.do(chromedp.Navigate("file://" + b.path("report.html")))
}

// search deletes the slash, which the driver types even where the page has cancelled its key.
func (b browser) search(text string) { b.do(chromedp.KeyEvent("/" + kb.Backspace + text)) }

func (b browser) expect(expression, want string) {
	b.t.Helper()
	var got string
	if !eventually(func() bool {
		got, _ = chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+expression+")"))
		return strings.Contains(got, want)
	}) {
		b.t.Fatalf("%s is %.300q, want %q", expression, got, want)
	}
}

func TestTheReportInChromium(t *testing.T) {
	chromium := needs(t, "chromium")
	t.Parallel()
	w := newWorld(t)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.Env("HOME="+w.path("home")),
		chromedp.WindowSize(1100, 1180), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("disable-component-update", true))...)
	defer closeBrowser()
	tab, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	b := browser{w, tab}

	b.open("--demo", "--pipeline", "issue-42")
	b.expect(`document.querySelector(".figures dd").textContent`, "$35.47")
	for scheme, background := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(18, 22, 28)"} {
		preference := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		testkit.Must(chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: preference}))
		picture := testkit.Must(chromedp.Run(tab, chromedp.CaptureScreenshot()))
		b.expect(`getComputedStyle(document.body).backgroundColor`, background)
		if *screenshots != "" {
			testkit.Check(t, os.WriteFile(filepath.Join(*screenshots, "report-"+scheme+".png"), picture, 0o600))
		}
	}

	// By keyboard alone: search, move to the run that is left, and close it.
	b.search("REFUSED")
	b.expect(`document.querySelector("#found").textContent + document.querySelector("mark").textContent`,
		"2 matching in 1 of 7 runsrefused")
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	b.expect(`[document.activeElement.parentNode.id, document.querySelectorAll("details[open]").length]`, "ckpt-1c081c6afa4b6b32,0")

	const attack = `"</script><img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>\u202e"`
	testkit.WriteFolder(t, w.path("store"), testkit.Store(t, strings.ReplaceAll(`{"id":"ckpt-aaaa0001","session_status":"failed",
		"agent_type":@,"pipeline_id":@,"commit_sha":@,"session":{"model":@},"token_usage":{"output_tokens":1},
		"tool_calls":[{"name":"Bash","parameters":{"command":@},"success":false,"result_summary":@}],
		"transcript":{"messages":[{"role":"assistant","content":@}]}}`, "@", attack)))
	b.open("--store", w.path("store"))
	b.search("<img")
	b.expect(`document.querySelector("details pre").textContent`, `</script><img src=x`)
	b.expect(`[document.title, document.images.length, document.scripts.length,
		performance.getEntriesByType("resource").length, /\u202e/.test(document.body.textContent)]`,
		"Agents' work · egg-checkpoint,0,2,0,false")

	// A large page draws no transcript until one is opened.
	testkit.WriteFolder(t, w.path("store"), testkit.Synthetic(t, synth.Store{Count: 200, Turns: 4, TextBytes: 200}))
	b.open("--store", w.path("store"))
	b.expect(`[document.querySelectorAll("details").length > 100, document.querySelectorAll("details li").length]`, "true,0")
	b.do(chromedp.Click(chromedp.CSS(".lane a")))
	b.expect(`document.querySelectorAll("details[open] li").length > 1`, "true")
}
