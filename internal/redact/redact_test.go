package redact

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/internal/text"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the planted secrets")
	copies = flag.Int("copies", 3, "secrets to plant in each form and showing")
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(*seed, 1)) }

// survives reports whether eight bytes of a secret in a row are in the text.
func survives(secret, text string) bool {
	for start := 0; start+8 <= len(secret); start++ {
		if strings.Contains(text, secret[start:start+8]) {
			return true
		}
	}
	return false
}

// A random secret may happen to look like words or code. So a few may survive, but never many in one form.
func TestPlantedSecretsAreRemoved(t *testing.T) {
	redactor, random := testkit.Must(New()), seeded()
	total, left, forms := 0, 0, 0
	for _, group := range planted {
		for _, form := range group.forms {
			var missed []string
			for _, showing := range slices.Sorted(maps.Keys(showings)) {
				for range *copies {
					secret := group.make(random)
					got, _ := redactor.Text(showings[showing](strings.Replace(form, "@@", secret, 1)))
					if survives(secret, got) {
						missed = append(missed, upTo(got, 0, 200))
					}
					if again, count := redactor.Text(got); again != got || count != 0 {
						t.Errorf("%q was redacted again, to %q", got, again)
					}
				}
			}
			if len(missed) >= max(*copies, 2) {
				t.Errorf("%d secrets survive in %q, such as %q", len(missed), form, missed[0])
			} else if len(missed) > 0 {
				t.Logf("%d survive, such as %q", len(missed), missed[0])
			}
			total, left, forms = total+len(showings)**copies, left+len(missed), forms+1
		}
	}
	t.Logf("%d of %d secrets survive, in %d forms and %d showings", left, total, forms, len(showings))
	if left*500 > total {
		t.Error("that is more than 1 in 500")
	}
}

func TestHarmlessTextStays(t *testing.T) {
	redactor := testkit.Must(New("", "short"))
	cases := string(testkit.Must(os.ReadFile("testdata/harmless.txt")))
	for text := range strings.SplitSeq(cases, "\n") {
		for _, show := range showings {
			shown := show(strings.ReplaceAll(text, "⏎", "\n"))
			if got, count := redactor.Text(shown); got != shown || count != 0 {
				t.Errorf("%q became %q", shown, got)
				break
			}
		}
	}
}

func TestOnlyTheSecretGoes(t *testing.T) {
	redactor, random := testkit.Must(New("our-own-token")), seeded()
	for _, c := range []struct{ before, secret, after, kind string }{
		{"export T=", "gh" + "p_" + base62(36)(random), " && go", "github-pat"},
		{"(", "AK" + "IA" + drawn(upper, 16)(random), ")", "aws-access-token"},
		{"jwt ", jwt(random), "\n", "jwt"},
		{`{"db_password": "`, base62(22)(random), `"}`, "password"},
		{`{\"api_key\": \"`, base62(32)(random), `\"}\nnext`, "secret"},
		{"postgres://app:", "sunshine", "@db/shop", "url-credentials"},
		{"postgres://app:", "p@ss/w0rd", "@db/shop", "url-credentials"},
		{"> Authorization: Bearer ", base62(30)(random), "\r\n", "secret"},
		{"/v1?token=", base62(30)(random), "&page=2", "secret"},
		{"Cookie: lang=en; sid=", base62(30)(random), "; theme=dark", "cookie"},
		{"PGPASSWORD='", "x9$Kq!7 zP@2mW#", "' psql", "password"},
		{`{"password": "`, `x9\"Kq7zP2mW`, `"}`, "password"},
		{"key:\n", strings.TrimSpace(keyFile(random)), "\ndone", "private-key"},
		{"", "MIIEvQ" + "IBADANBg" + keyLines(640)(random), "\ndone", "private-key"},
		{"kind: Secret\ndata:\n  a: ", "YWRtaW4=", "\ntype: Opaque\n---\ndata:\n  b: plain", "kubernetes-secret"},
		{"\x1b[1mTOKEN\x1b[0m=", base62(30)(random), " \x1b[0m", "secret"},
		{"İ is ", "our-own-token", "!", "token"},
	} {
		got, count := redactor.Text(c.before + c.secret + c.after)
		if want := c.before + markStart + c.kind + "]" + c.after; got != want || count != 1 {
			t.Errorf("got %q (%d), want %q", got, count, want)
		}
	}
}

func TestANameCanGiveItsValueAway(t *testing.T) {
	redactor, value := testkit.Must(New()), base62(24)(seeded())
	sent := `{"api_key":["@@"],"id":"@@","Authorization":"Basic @@","Cookie":"a=@@","token":"","secret":"a\npassword=@@"}`
	got, err := text.MapJSONStrings([]byte(strings.ReplaceAll(sent, "@@", value)), func(name, text string) string {
		redacted, _ := redactor.Field(name, text)
		return redacted
	})
	want := `{"api_key":["[REDACTED:secret]"],"id":"` + value + `","Authorization":"Basic [REDACTED:secret]",` +
		`"Cookie":"a=[REDACTED:cookie]","token":"","secret":"a\npassword=[REDACTED:password]"}`
	if string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOnlyRandomValuesOfTellingVariablesAreKnown(t *testing.T) {
	secret := base62(24)(seeded())
	got := InEnvironment([]string{
		"SHOP_TOKEN=" + secret, "BUILD_ID=" + base62(30)(seeded()), "PWD=/srv/x9Kq7zP2mW",
		"DB_PASSWORD=checkout1", "SSH_AUTH_SOCK=/tmp/x9Kq7zP2mW/a",
	})
	if !slices.Equal(got, []string{secret}) {
		t.Errorf("got %q", got)
	}
}

func TestEveryVendorRuleCompilesAndCanBeReached(t *testing.T) {
	rules := vendorRules()
	for _, rule := range rules {
		rule.pattern()
		if len(rule.Keywords) == 0 {
			t.Errorf("%s has no keyword, so it would never run", rule.ID)
		}
	}
	if len(rules) < 200 {
		t.Errorf("only %d rules were read", len(rules))
	}
}

func FuzzASecretIsFoundInAnyText(f *testing.F) {
	f.Add("key= token ://a:b@", "sk.ey-----BEGIN")
	for _, group := range planted {
		for _, form := range group.forms {
			before, after, _ := strings.Cut(form, "@@")
			f.Add(before, after)
		}
	}
	secret := "gh" + "p_" + base62(36)(seeded())
	f.Fuzz(func(t *testing.T, before, after string) {
		redactor := testkit.Must(New())
		redactor.Text(before + after)
		if got, _ := redactor.Field(after, before+" "+secret+" "+after); strings.Contains(got, secret[4:]) {
			t.Errorf("got %q", got)
		}
	})
}

func BenchmarkTextWithoutSecrets(b *testing.B) {
	redactor, text := testkit.Must(New()), numbered(string(testkit.Must(os.ReadFile("view.go"))))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		redactor.Text(text)
	}
}
