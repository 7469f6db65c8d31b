package agent

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/testkit"
)

// madeUp returns letters and digits that look random, so that this file holds nothing that a scanner would take for a key.
func madeUp(seed any) string {
	sum := sha256.Sum256(fmt.Append(nil, seed))
	return strings.NewReplacer("+", "q", "/", "Z").Replace(base64.RawStdEncoding.EncodeToString(sum[:]))[:36]
}

// fillWith sets each plain string in a struct, so that a field that is added later is tested too.
func fillWith(text string, pointer any) {
	value := reflect.ValueOf(pointer).Elem()
	for _, field := range value.Fields() {
		if field.CanSet() && field.Type() == reflect.TypeFor[string]() {
			field.SetString(text)
		}
	}
}

func storedOf(t *testing.T, session *Session, labels Labels) string {
	t.Helper()
	session.Saw(checkpoint.Time(1_772_442_000_000_000))
	_, content, err := session.Build(labels, "acme/shop")
	testkit.Check(t, err)
	return string(content)
}

func TestNoFieldKeepsASecret(t *testing.T) {
	secret := madeUp("fields")
	text := "error: gh" + "p_" + secret
	session := testkit.Must(NewReading()).Session(text)
	call, result, response, labels := Call{}, Result{Failed: true}, Response{}, Labels{}
	for _, pointer := range []any{session, &call, &result, &response.Response, &labels} {
		fillWith(text, pointer)
	}
	labels.Commit, response.Output = "", 1
	call.Parameters = fmt.Appendf(nil, `{%q: [%[1]q]}`, text)
	call.Files = []FileUse{{Path: text, Operation: "write", Edits: []Edit{{Old: text, New: text + " again"}}}}
	session.Prompt(text, "1", 0)
	session.Say("assistant", text, "2", 0)
	session.Call(call)
	session.Result(result)
	session.Use("3", response)

	stored := storedOf(t, session, labels)
	if at := strings.Index(strings.ToLower(stored), strings.ToLower(secret[:8])); at >= 0 {
		t.Errorf("the secret is stored after %q", stored[max(at-80, 0):at])
	}
	for _, key := range []string{"title", "person", "shell_command", "failure_excerpt", "person_said", "branch"} {
		if !strings.Contains(stored, `"`+key+`"`) {
			t.Errorf("%s is not stored, so it was not tested", key)
		}
	}
}

func TestACutLeavesNoPartOfASecret(t *testing.T) {
	var key strings.Builder
	for line := range 4000 {
		key.WriteString(madeUp(line) + "\n")
	}
	token := "gh" + "p_" + madeUp("cut")
	session := testkit.Must(NewReading()).Session("cuts")
	session.Prompt(strings.Repeat("word ", 20)+token, "1", 0)
	session.Result(Result{Text: "-----BEGIN PRIVATE" + " KEY-----\n" + key.String()})
	for shift := range len(token) {
		session.Result(Result{Text: strings.Repeat(" ", resultBytes*3/4-shift) + token + strings.Repeat(" .", resultBytes)})
	}
	stored := storedOf(t, session, Labels{})
	for _, part := range []string{token[:6], madeUp(0), madeUp(3999)} {
		if strings.Contains(stored, part) {
			t.Errorf("%q is stored", part)
		}
	}
}
