package failure

import (
	"slices"
	"testing"
)

func keysIn(output string) (keys []string) {
	for _, symptom := range Symptoms(output) {
		keys = append(keys, symptom.Key)
	}
	return keys
}

func TestOneErrorHasOneKeyInAnyCircumstances(t *testing.T) {
	for _, pair := range [][2]string{
		{"cart/tax.go:4:2: undefined: Foo", "/srv/ci/web/vat.go:97:11: undefined: Foo"},
		{"src/a.ts(3,9): error TS2304: Cannot find name 'rate'.", `C:\src\b.ts(30,1): error TS2304: Cannot find name 'rate'.`},
		{"Error: connect ECONNREFUSED 127.0.0.1:5432", "\x1b[31mError: connect ECONNREFUSED 127.0.0.1:6001\x1b[0m\r\n"},
		{"--- FAIL: TestTax (0.00s)", "--- FAIL: TestTax (12.50s)"},
		{"bash: line 1: jq: command not found", "zsh: command not found: jq"},
		{"fatal: bad object 1a2b3c4d", "fatal: bad object 99ffee0011"},
		{"Error: cannot open '/home/ana/shop/seed.sql' after 300ms", "Error: cannot open '/Users/ben/seed.sql' after 2.5s"},
	} {
		if one, other := keysIn(pair[0]), keysIn(pair[1]); len(one) == 0 || !slices.Equal(one, other) {
			t.Errorf("%q is not %q", one, other)
		}
	}
}

func TestDifferentErrorsShareNoKey(t *testing.T) {
	for _, pair := range [][2]string{
		{"a.go:4:2: undefined: Foo\nFAIL\tshop [build failed]", "a.go:4:2: undefined: Bar\nFAIL\tshop [build failed]"},
		{"Error: status 404", "Error: status 500"},
		{"--- FAIL: TestTax (0.00s)\nFAIL", "--- FAIL: TestVat (0.00s)\nFAIL"},
		{"error: Cannot find module 'lodash/fp'", "error: Cannot find module 'ramda/fp'"},
		{"(fail) adds tax\nExpected: 3\nReceived: 4", "(fail) adds vat\nExpected: 3\nReceived: 4"},
	} {
		one, other := keysIn(pair[0]), keysIn(pair[1])
		if len(one) == 0 || slices.ContainsFunc(one, func(key string) bool { return slices.Contains(other, key) }) {
			t.Errorf("%q and %q", one, other)
		}
	}
}

func TestARewordedCommandDoesTheSameWork(t *testing.T) {
	for _, c := range []struct {
		failed, excerpt, next string
		want                  bool
	}{
		{"python gen.py --all", "bash: python: command not found", "python3 gen.py --all", true},
		{"git push origin", "fatal: The current branch has no upstream branch", "git push -u origin work", true},
		{"git push origin work", "fatal: no access", "git fetch origin work", false},
		{"go test ./...", goFails, "go test ./... -run TestOther", false},
		{"deploy now --fast", "Error: unknown flag", "deploy now --help", false},
	} {
		if got := parse(c.next).rewords(parse(c.failed), c.excerpt); got != c.want {
			t.Errorf("%q after %q: %v", c.next, c.failed, got)
		}
	}
}
