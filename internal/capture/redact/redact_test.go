package redact

import (
	"math/rand/v2"
	"strings"
	"testing"

	"egg-checkpoint/internal/base/jsonwalk"
	"egg-checkpoint/internal/testkit"
)

// Secrets are made up as the test runs, so that no scanner takes this file for a leak.
func made(alphabet string, length int) string {
	random, secret := rand.New(rand.NewPCG(uint64(length), 1)), make([]byte, length)
	for i := range secret {
		secret[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(secret)
}

const (
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	base62 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

func TestEveryRuleCompilesAndCanBeReached(t *testing.T) {
	rules := testkit.Must(loadRules())
	for _, r := range rules.all {
		if r.compiled(); r.Regex != "" && len(r.Keywords) == 0 {
			t.Errorf("%s has no keyword, so it would never run", r.ID)
		}
	}
	if len(rules.all) < 200 {
		t.Errorf("only %d rules were read", len(rules.all))
	}
}

func TestSecretsGoAndTheirSurroundingsStay(t *testing.T) {
	redactor := testkit.Must(New("our-own-token"))
	for _, c := range [][3]string{
		{"export T=", "ghp_" + made(base62, 36), " && go"},
		{"(", "AKIA" + made(upper, 16), ")"},
		{"use ", "sk-ant-api03-" + made(base62, 93) + "AA", ", then"},
		{"", "sk-ant-oat01-" + made(base62, 80), ""},
		{"bot ", "xoxb-" + made("123456789", 12) + "-" + made("123456789", 13) + "-" + made(base62, 24), "."},
		{"[", "sk_live_" + made(base62, 24), "]"},
		{"jwt ", "eyJ" + made(base62, 30) + ".eyJ" + made(base62, 900) + "." + made(base62, 43), "\n"},
		{"aws_secret_access_key = ", made(base62, 19) + "/" + made(base62, 20), "\n"},
		{`{"db_password": "`, made(base62, 22), `"}`},
		{"postgres://app:", "hunter2", "@db/shop"},
		{"> Authorization: Bearer ", made(base62, 30), "\r\n"},
		{"key:\n", "-----BEGIN RSA PRIVATE" + " KEY-----\n" + strings.Repeat(made(base62, 64)+"\n", 50) + "-----END RSA PRIVATE KEY-----", "\ndone"},
		{"", "-----BEGIN OPENSSH PRIVATE" + " KEY-----\n" + made(base62, 70), "\n(cut)"},
		{"git clone https://", made("0123456789abcdef", 40), "@github.com/a/b"},
		{"PGPASSWORD='", "x9$Kq!7 zP@2mW#", "' psql"},
		{"AWS_SECRET_ACCESS_KEY=", "/" + made(base62, 39), " aws"},
		{"DB_PASSWORD=", made(base62, 12) + "!" + made(base62, 9), "\n"},
		{"docker login --password ", made(base62, 18), " -u a"},
		{"mysql -uroot -p", made(base62, 14), " shop"},
		{"machine h login a password ", made(base62, 15), "\n"},
		{"Cookie: ", "session=" + made(base62, 40), "\n"},
		{"- name: API_TOKEN\n  value: ", made(base62, 32), "\n"},
		{`{\"api_key\": \"`, made(base62, 32), `\"}`},
		{"İ is ", "our-own-token", "!"},
	} {
		got, count := redactor.Text(c[0] + c[1] + c[2])
		mark, _ := strings.CutPrefix(got, c[0]+markStart)
		if name, after, _ := strings.Cut(mark, "]"); count != 1 || after != c[2] || strings.ContainsAny(name, " \n") || len(name) > 30 {
			t.Errorf("%.40q became %.120q (%d)", c[0]+c[1], got, count)
		}
		if again, count := redactor.Text(got); again != got || count != 0 {
			t.Errorf("%q was redacted again, to %q", got, again)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	redactor := testkit.Must(New("", "short"))
	for _, text := range []string{
		"commit 5096431701350c7cb86e6158d5bd0e97d53557a9 by the author, in short",
		"token := lexer.NextToken(); key = cacheKeyFor(user42)",
		"password=${DB_PASSWORD} at https://example.com:8443/a@b",
		"ssh://git@github.com/acme/shop and settings.DefaultGatewayRequestLimit",
		"GITHUB_TOKEN=$(gh auth token) API_KEY=<your-key-here> run --token-file tokens.txt",
		"session 0b6f1c52-7a31-4e0f-9c1d-2f5a8e7d4b90",
	} {
		if got, count := redactor.Text(text); got != text || count != 0 {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestANameCanGiveItsValueAway(t *testing.T) {
	redactor, value := testkit.Must(New()), made(base62, 24)
	got, err := jsonwalk.Strings([]byte(`{"api_key":["`+value+`"],"id":"`+value+`","n":1e400}`), func(name, text string) string {
		redacted, _ := redactor.Field(name, text)
		return redacted
	})
	if want := `{"api_key":["[REDACTED:generic-api-key]"],"id":"` + value + `","n":1e400}`; string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzASecretIsFoundInAnyText(f *testing.F) {
	f.Add("key= token ://a:b@", "sk.ey-----BEGIN")
	secret := "ghp_" + made(base62, 36)
	f.Fuzz(func(t *testing.T, before, after string) {
		if got, _ := testkit.Must(New()).Field(after, before+" "+secret+" "+after); strings.Contains(got, secret[4:]) {
			t.Errorf("got %q", got)
		}
	})
}
