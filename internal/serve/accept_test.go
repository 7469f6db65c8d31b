package serve

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestALabelOverItsLimitIsRefusedByName(t *testing.T) {
	h := shared(t)
	const limit = "over 2,000 bytes"
	sent, long := spent("ckpt-aaaa0001", "acme/shop", 1, 1), strings.Repeat("word ", 401)
	with := func(object, keys string) string { return strings.Replace(sent, object+"{", object+"{"+keys+",", 1) }
	response := func(keys string) string { return `{"timestamp":"2026-03-02T09:00:00Z",` + keys + `}` }
	var kinds []string
	for i := range maxSpendKinds + 1 {
		kinds = append(kinds, response(fmt.Sprintf(`"model":"m%d"`, i)))
	}
	refusals := map[string]string{
		strings.Replace(sent, `"s"`, `"`+long+`"`, 2):                              limit,
		with(`"token_usage":`, `"responses":[`+strings.Join(kinds, ",")+`]`):       "over 1,000 combinations",
		with(`"token_usage":`, `"by_model":[{"model":"`+long+`"}]`):                limit,
		with(`"token_usage":`, `"unrecorded":[`+strings.Repeat(`"",`, 2000)+`""]`): "unrecorded: " + limit,
	}
	for key := range strings.FieldsSeq("title person program opening") {
		refusals[with("", `"`+key+`":"`+long+`"`)] = key + ": " + limit
	}
	for key := range strings.FieldsSeq("branch pipeline_id") {
		refusals[with("", `"`+key+`":"`+long+`"`)] = "together: " + limit
	}
	for key := range strings.FieldsSeq("agent_role model") {
		refusals[with(`"session":`, `"`+key+`":"`+long+`"`)] = key + ": " + limit
	}
	for key := range strings.FieldsSeq("model branch mode region") {
		refusals[with(`"token_usage":`, `"responses":[`+response(`"`+key+`":"`+long+`"`)+`]`)] = limit
	}
	for checkpoint, reason := range refusals {
		h.expect(h.deliver("shop", checkpoint), http.StatusBadRequest, reason)
	}
	h.expect(h.deliver("shop", with("", `"title":"`+long[:maxLabelBytes]+`"`)), http.StatusCreated, "")
}

func TestAValueIsRedactedByTheNameOfItsField(t *testing.T) {
	h := shared(t)
	const value = "Zk3q9ZxV7mPw" + "2LtR8yHc"
	call := `"tool_calls":[{"name":"Connect","timestamp":"2026-03-02T09:00:00Z",
		"parameters":{"password":"` + value + `","build":"` + value + `x"}}],`
	h.expect(h.deliver("shop", "{"+call+spent("ckpt-aaaa0001", "acme/shop", 1, 1)[1:]), http.StatusCreated, "")
	shown := h.get("/ckpt-aaaa0001?checkpoint_repo=acme/bare")
	h.expect(shown, http.StatusOK, `"password":"[REDACTED`)
	h.expect(shown, http.StatusOK, `"build":"`+value+`x"`)
}
