package asktest

import "egg-checkpoint/internal/blame"

// checkpoints are made up: a coder's run of two checkpoints, a reviewer's failed run, and a stub of another repository.
var checkpoints = []string{
	`{"id":"ckpt-aaaa0001","trigger_type":"commit","commit_sha":"c0ffee1234","session_id":"coder-1","agent_type":"coder",
	"pipeline_id":"issue-7","issue_number":7,"pipeline_phase":"implement","branch":"refunds","repo":"acme/shop",
	"created_at":"2026-03-02T09:10:00Z","session":{"started_at":"2026-03-02T09:00:00Z","model":"claude-sonnet-4-5"},
	"token_usage":{"input_tokens":1000000},
	"files_touched":[{"path":"/home/egg/repos/shop/billing/refund.go","operation":"edit"}],
	"tool_calls":[` + refundEdit + `,` + failedBuild + `],
	"transcript":{"messages":[{"role":"user","content":"Add refunds"}]}}`,

	`{"id":"ckpt-aaaa0002","session_status":"completed","session_id":"coder-1","agent_type":"coder",
	"pipeline_id":"issue-7","issue_number":7,"pr_number":12,"pipeline_phase":"implement","branch":"refunds","repo":"acme/shop",
	"created_at":"2026-03-02T23:30:00Z","session":{"started_at":"2026-03-02T09:00:00Z","model":"claude-sonnet-4-5"},
	"token_usage":{"input_tokens":3000000},
	"files_touched":[{"path":"/home/egg/repos/shop/billing/refund.go","operation":"edit"},
		{"path":"/home/egg/repos/shop/README.md","operation":"read"}],
	"tool_calls":[` + refundEdit + `,` + failedBuild + `,` + passedBuild + `,` + refundCommit + `],
	"transcript":{"messages":[{"role":"user","content":"Add refunds"},{"role":"assistant","content":"Refunds round to the cent."}]}}`,

	`{"id":"ckpt-bbbb0003","session_status":"failed","session_id":"reviewer-1","agent_type":"reviewer",
	"pipeline_id":"issue-7","issue_number":7,"pipeline_phase":"pr","branch":"refunds","repo":"acme/shop",
	"created_at":"2026-03-04T10:00:00Z",
	"session":{"agent_role":"reviewer_code","started_at":"2026-03-04T09:00:00Z","model":"claude-sonnet-4-5"},
	"token_usage":{"output_tokens":1000000},
	"tool_calls":[{"name":"Bash","parameters":{"command":"go test ./billing"},"result_summary":"--- FAIL: TestRefund","success":false}],
	"transcript":{"messages":[{"role":"user","content":"Review the REFUNDS change"}]}}`,

	`{"id":"ckpt-cccc0004","session_status":"expired","session_id":"other-1","agent_type":"tester","repo":"acme/site",
	"created_at":"2026-03-09T10:00:00Z"}`,
}

// Both of the coder's checkpoints hold the failure, and only the newer holds the pass.
const (
	failedBuild = `{"name":"Bash","parameters":{"command":"make"},"result_summary":"cart/tax.go:4:2: undefined: Vat","success":false}`
	passedBuild = `{"name":"Bash","parameters":{"command":"go generate"},"success":true},
		{"name":"Bash","parameters":{"command":"make"},"success":true}`
)

// Both of the coder's checkpoints hold the edit, which a lookup must give once, with the newer.
const (
	refundLine = "func Refund(order Order, cents int) error { return ledger.Credit(order.Customer, cents) }"
	refundEdit = `{"name":"Edit","success":true,"timestamp":"2026-03-02T09:05:00Z",
		"parameters":{"file_path":"/home/egg/repos/shop/billing/refund.go","old_string":"// later","new_string":"` + refundLine + `"}}`
	refundCommit = `{"name":"Bash","success":true,"timestamp":"2026-03-02T23:00:00Z",
		"parameters":{"command":"git commit -am 'Round refunds'"},"result_summary":"[refunds 5eed123] Round refunds"}`
)

func writersOf(keys blame.Hashes) string { return "writers?hashes=" + keys.String() }

const (
	work    = `[.writers[] | [.checkpoint_id[-1:], .repo, [.edits[]?.path], [.commits[]?.sha]]]`
	ids     = `[.checkpoints[].id[-1:]] | join("")`
	dollars = `[.breakdown[].cost_usd]`
)

var checks = []check{
	{"list?", ids, `"4321"`},
	{"list?limit=2", `[(` + ids + `), .more, .total]`, `["43",true,4]`},
	{"list?after=ckpt-bbbb0003", ids, `"21"`},
	{"list?pipeline=issue-7&trigger=commit", ids, `"1"`},
	{"list?issue=7&phase=implement", ids, `"21"`},
	{"list?pr=12", ids, `"2"`},
	{"list?agent_type=reviewer_code", ids, `"3"`},
	{"list?agent_type=codder", ids, "error: use one of"},
	{"list?status=expired", ids, `"4"`},
	{"list?session=coder-1", ids, `"21"`},
	{"list?branch=refunds&repo=ACME/shop", ids, `"321"`},
	{"list?file=*.md", ids, `"2"`},
	{"list?since=2d", ids, `"4"`},
	{"list?until=2026-03-02&tz=Asia/Tokyo", ids, `"1"`},
	{"list?issue=8", `[.checkpoints, (.notes[0] | startswith("No checkpoints match --issue 8"))]`, `[[],true]`},
	{"list?runs=true", ids, `"432"`},
	{"list?sort=cost&limit=2", `[.checkpoints[].run_cost_usd]`, `[15,9]`},
	{"list?changed=billing/refund.go", `[.checkpoints[] | .id[-1:], .title, .files[].relative_path]`,
		`["2","Add refunds","billing/refund.go"]`},
	{"list?changed=README.md", `[.checkpoints, (.notes[0] | startswith("No run changed"))]`, `[[],true]`},

	{"context?files=true&pr=12", `[.checkpoints[].files[].operation]`, `["edit","read"]`},
	{"search?text=refunds", ids, `"321"`},
	{"search?text=THE+CENT", `.checkpoints[].matching_snippets`, `["[assistant] Refunds round to the cent."]`},
	{"search?text=go+test", ids, `""`},
	{"search?text=go+test&tool_calls=true", `.checkpoints[].matching_snippets`, `["[tool] go test ./billing"]`},
	{"search?words=cents+rounding", `[.checkpoints[] | .id[-1:], .match.field, .match.entry, .match.snippet]`,
		`["2","answer",2,"Refunds «round» to the «cent»."]`},
	{"search?words=refund", `[(` + ids + `), .total]`, `["23",2]`},
	{"search?words=refund&limit=1", `[(` + ids + `), .more, .total]`, `["2",true,2]`},
	{"search?words=refund&trigger=commit", ids, `"1"`},
	{"search?words=refund&agent_type=reviewer_code", ids, `"3"`},
	{"search?words=review+quokka", `[.checkpoints[] | .id[-1:], .match.missing_words]`, `["3",["quokka"]]`},
	{`search?words=refund+"GO+TEST"`, ids, `"3"`},
	{`search?words="test+go"`, `[.checkpoints, (.notes[0] | startswith("No sessions match"))]`, `[[],true]`},
	{"search?words=refund&role=user", `[.checkpoints[].match.field] | unique`, `["prompt"]`},
	{"search?words=cents&role=user", ids, `""`},
	{"search?text=refund&role=user", `.`, "error: a role goes with words"},
	{"search?words=?!", `.`, "error: use some letters or digits"},

	{"errors?", `[.errors[] | .error, .count, .session_ids[]]`,
		`["--- FAIL: TestRefund",1,"reviewer-1","cart/tax.go:4:2: undefined: Vat",1,"coder-1"]`},
	{"errors?limit=1", `[(.errors | length), .total]`, `[1,2]`},
	{"errors?trigger=commit", `[.errors[] | .last.id[-1:], .passed]`, `["1",null]`},
	{"errors?like=/srv/web/vat.go:97:1:+undefined:+Vat", `[.errors[].passed | .id[-1:], .pass.preceded_by[].text]`, `["2","go generate"]`},
	{"errors?like=UNDEFINED", `[.errors[].count]`, `[1]`},
	{"errors?like=undefined:+Va", `[.errors, (.notes[0] | startswith("No failure is like"))]`, `[[],true]`},
	{"errors?like=?!", `.`, "error: it has no words"},

	{"show?id=bbbb", `.checkpoint.session.agent_role`, `"reviewer_code"`},
	{"show?id=c0ffee", `.checkpoint.id`, `"ckpt-aaaa0001"`},
	{"show?id=aaaa", `.`, "error: ambiguous"},
	{"show?id=dddd", `.`, "error: no checkpoint matches"},
	{"transcript?id=bbbb&errors=true", `[.entries[] | .subject, .text]`, `["go test ./billing","--- FAIL: TestRefund"]`},

	{"cost?", `[.total_cost_usd, .failed_cost_usd, .checkpoint_count]`, `[24,15,3]`},
	{"cost?by=day", dollars, `[9,15]`},
	{"cost?by=day&tz=Asia/Tokyo", dollars, `[3,6,15]`},
	{"cost?trigger=session_end&session=coder-1", dollars, `[6]`},
	{"cost?status=completed", dollars, `[9]`},
	{"cost?session=coder-1&sum_snapshots=true", dollars, `[12]`},
	{"cost?budget=23.99", `.over_budget`, `true`},

	{"cost?by=pr,merge", `[.breakdown[] | .pr, .merge, .cost_usd]`, `[null,null,18,12,null,6]`},
	{"cost?by=session", `[.breakdown[].title]`, `["Add refunds","Review the REFUNDS change"]`},
	{"trails?session=coder-1", `[.trails[] | (.checkpoints | length), (.stretches[] | .branch, .given, .commits[].sha)]`,
		`[2,"refunds",12,"c0ffee1234"]`},

	{"timeline?issue=7", `[.runs[] | .role, (.commits | length)]`, `["coder",1,"reviewer_code",0]`},
	{"brief?issue=7", `.markdown | [contains("Add refunds"), contains("--- FAIL: TestRefund")]`, `[true,true]`},
	{"brief?", `.`, "error: a brief needs"},

	{writersOf(blame.FileKeys("billing/refund.go")), work, `[["2","acme/shop",["billing/refund.go"],[]]]`},
	{writersOf(blame.HashText(refundLine)), work, `[["2","acme/shop",["billing/refund.go"],[]]]`},
	{writersOf((&blame.SessionCommit{SHA: "c0ffee1"}).Keys()), work, `[["1","acme/shop",[],["c0ffee1234"]]]`},
	{writersOf((&blame.SessionCommit{Subject: "Round refunds"}).Keys()), work, `[["2","acme/shop",[],["5eed123"]]]`},
	{writersOf(blame.FileKeys("billing/tax.go")), `.writers`, `[]`},
	{"activity?sessions=coder-1", `[.sessions[] | .checkpoint_id[-1:], .events[].kind]`, `["2","edit","commit","commit"]`},
	{"activity?branches=refunds&since=2026-03-03T00:00:00Z", `[.sessions[].session_id]`, `["reviewer-1"]`},
	{"activity?pipelines=issue-7&repos=acme/site", `.sessions`, `[]`},
	{"review?change=refunds", `[.tests, .session_ids, .findings[].tests]`, `["failed",["coder-1","reviewer-1"],["TestRefund"]]`},
	{"review?change=c0ffee1234", `[.commits[] | .sha, .session_ids]`, `["c0ffee1234",["coder-1"]]`},
	{"review?change=coupons", `.`, "error: no checkpoint matches"},
	{"review?", `.`, "error: name a branch"},
	{"blame?file=billing/refund.go", `[.sessions[].session_id]`, `["coder-1"]`},
	{"blame?file=billing/refund.go:3", `.`, "error: no checkout"},
}
