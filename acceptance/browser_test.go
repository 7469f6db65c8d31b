package acceptance

import (
	"context"
	"flag"
	"fmt"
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
		chromedp.WindowSize(1200, 1180), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("disable-component-update", true))...)
	defer closeBrowser()
	tab, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	b := browser{w, tab}

	b.open("--demo", "--tz", "UTC")
	for scheme, background := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(18, 22, 28)"} {
		preference := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		testkit.Must(chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: preference}))
		picture := testkit.Must(chromedp.Run(tab, chromedp.CaptureScreenshot()))
		b.expect(`getComputedStyle(document.body).backgroundColor`, background)
		if *screenshots != "" {
			testkit.Check(t, os.WriteFile(filepath.Join(*screenshots, "report-"+scheme+".png"), picture, 0o600))
		}
	}
	b.checkFilter()
	b.checkWithoutScripts()
	b.checkStoredText()

	testkit.WriteFolder(t, w.path("store"), testkit.Synthetic(t, synth.Store{Count: 200, Turns: 4, TextBytes: 200}))
	for _, source := range []string{"--demo", "--store=" + w.path("store")} {
		b.open(source)
		b.checkLayout()
	}
}

// visible is an expression for the text of the elements that a reader can see.
func visible(selector string) string {
	return fmt.Sprintf(`"[" + [...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.textContent) + "]"`, selector)
}

func (b browser) checkFilter() {
	b.search("cleo WISH")
	b.expect(`found.textContent`, "1 pull request, 0 errors, 1 session")
	b.expect(visible("#pulls tbody th, .name"), "[#55,Keep a wish list]")

	// A link leads to a session even if the filter hides it.
	b.do(chromedp.Click(chromedp.CSS("tr:not([hidden]) summary")), chromedp.Click(chromedp.CSS("[open] li + li a")))
	b.expect(visible("[open] .name"), "[Share a wish list by link]")
	b.expect(visible("[open] .message pre"), "a link that friends can open")

	b.open("--demo")
	b.search("before tax")
	b.expect(`found.textContent`, " 0 sessions")
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(" "), chromedp.Click(chromedp.CSS(".item:not([hidden]) .name")))
	b.expect(visible("ol pre"), "Coupons now come off before tax")
	b.expect(visible("ol pre")+`.includes("One coupon for each order")`, "false")
}

func (b browser) checkWithoutScripts() {
	disable := func(value bool) {
		testkit.Must(chromedp.Call(b.tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: value}))
	}
	disable(true)
	defer disable(false)
	b.open("--demo")
	b.expect(visible("#filter"), "[]")
	b.expect(visible(".legend th"), "Sample Ana")
	b.do(chromedp.Click(chromedp.CSS(`[for="by-model"]`)))
	b.expect(visible(".legend th"), "[claude-opus-4-6,claude-sonnet-4-6,claude-haiku-4-5]")
	// This session is among the older ones, which are folded away at first.
	b.do(chromedp.Click(chromedp.CSS("tbody tr.item:last-child summary")), chromedp.Click(chromedp.CSS("[open] li a")))
	b.expect(visible("[open] .message pre"), "Add a search box")
}

func (b browser) checkStoredText() {
	const markup = `"</script></title><img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>\u202e"`
	testkit.WriteFolder(b.t, b.path("store"), testkit.Store(b.t, strings.ReplaceAll(`{"id":"ckpt-aaaa0001","session_status":"failed",
		"agent_type":@,"pipeline_id":@,"commit_sha":@,"person":@,"title":@,"branch":@,"repo":@,"pr_number":7,
		"session":{"model":"claude-opus-4-6"},"token_usage":{"output_tokens":1000},
		"tool_calls":[{"name":"Bash","parameters":{"command":@},"success":false,"result_summary":@},{"name":@}],
		"transcript":{"messages":[{"role":"assistant","content":@},{"role":@,"content":"x"}]}}`, "@", markup)))
	b.open("--store", b.path("store"))
	b.expect(`["#spend", "#pulls .item", "#errors .item", "ol"].map((part) => document.querySelector(part).textContent.includes("</script>"))`,
		"true,true,true,true")
	b.expect(`[document.title == "run", document.images.length, document.scripts.length,
		performance.getEntriesByType("resource").length, /\u202e/.test(document.body.textContent)]`, "false,0,1,0,false")
}

// checkLayout sees that long lists are folded. Then it opens everything,
// and looks for a page that is wider than its window, and for an axis whose labels collide.
func (b browser) checkLayout() {
	narrow := emulation.SetDeviceMetricsOverrideParams{Width: 390, Height: 800, DeviceScaleFactor: 1}
	testkit.Must(chromedp.Call(b.tab, emulation.SetDeviceMetricsOverride, narrow))
	b.expect(`[...document.querySelectorAll(".folded")].some((e) => e.checkVisibility())`, "false")
	b.expect(`document.querySelectorAll("details, .unfold input").forEach((e) => { e.open = e.checked = true })`, "undefined")
	for _, width := range []int64{390, 800, 1400} {
		window := emulation.SetDeviceMetricsOverrideParams{Width: width, Height: 800, DeviceScaleFactor: 1}
		testkit.Must(chromedp.Call(b.tab, emulation.SetDeviceMetricsOverride, window))
		b.expect(`[innerWidth, document.documentElement.scrollWidth > innerWidth, [...document.querySelectorAll(".dates, .axis")].some((axis) =>
			[...axis.children].filter((label) => label.checkVisibility()).map((label) => {
				const range = document.createRange();
				range.selectNodeContents(label);
				return range.getBoundingClientRect();
			}).some((box, i, all) => i > 0 && box.left < all[i - 1].right))]`, fmt.Sprint(width, ",false,false"))
	}
}
