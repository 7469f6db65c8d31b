package text

import (
	"strings"
	"testing"
)

func hide(name, text string) string {
	if name == "password" || strings.HasPrefix(text, "secret") {
		return "x"
	}
	return text
}

func TestStrings(t *testing.T) {
	for value, want := range map[string]string{
		`"secret"`: `"x"`,
		`{"a": ["secret", 1.50, null, {"b": "secret"}]}`: `{"a":["x",1.50,null,{"b":"x"}]}`,
		`{"password": ["a", "b"], "user": "c"}`:          `{"password":["x","x"],"user":"c"}`,
		`{"secret1": 1, "secret2": 2}`:                   `{"x#1":1,"x#2":2}`,
		`{"a": 1, "a": 2}`:                               `{"a":1,"a":2}`,
	} {
		if got, err := MapJSONStrings([]byte(value), hide); string(got) != want || err != nil {
			t.Errorf("%s gives %s, %v", value, got, err)
		}
	}
	if got, err := MapJSONStrings([]byte(`{"a": "secret`), hide); err == nil {
		t.Errorf("cut JSON gives %s", got)
	}
}
