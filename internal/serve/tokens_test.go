package serve

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"egg-checkpoint/internal/testkit"
)

func TestTheTokenFileIsReadHoweverItWasSaved(t *testing.T) {
	read := func(content string) string {
		path := filepath.Join(t.TempDir(), "tokens")
		testkit.WriteFile(t, path, content)
		return strings.ToLower(fmt.Sprint(testkit.Must(readTokens(path))))
	}
	const plain = "one write acme/shop\ntwo # reads\n"
	for _, saved := range []string{
		"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"one\tWRITE,\tAcme/Shop \r  two\n\n\n",
		testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)),
	} {
		if got, want := read(saved), read(plain); got != want {
			t.Errorf("%q gives %s, want %s", saved, got, want)
		}
	}
}

func TestALineThatLacksItsTokenIsRefused(t *testing.T) {
	for _, line := range []string{
		" write acme/shop", "WRITE", " acme/shop", "acme/shop write", ",write,acme/shop", ";write;acme/shop", `"","write"`, `'' write`,
		`"acme/shop"`, "$TOKEN write", "${TOKEN} write", `"$TOKEN"`, "ci-${TOKEN}", "$(cat)", "%TOKEN%", "$env:TOKEN", "{{token}} write",
		"<token> write", "__TOKEN__", "null write", "None acme/shop", "undefined", "ci_ write", "TOKEN= write", "- write", "//", "EOF",
	} {
		grants, err := parseTokens("f3a9c1d07be24e55\n" + line + "\n")
		if len(grants) > 0 || err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q gives %d grants and %v", line, len(grants), err)
		}
	}
}

func TestTheUsualKindsOfTokenAreAccepted(t *testing.T) {
	for _, token := range []string{
		"f3a9c1d07be24e55", "3f2b8c1e-5d4a-4e7b-9c6f-0a1b2c3d4e5f", "q7Lw/9ZkPm2xVb8RtY4uHg==", "q7Lw+9Zk/m2xVb8RtY4uHgAa",
		"ci_q7Lw9ZkPm2xVb8RtY4uH_", "$2b$10$q7Lw9ZkPm2xVb8Rt", "team:q7Lw9ZkPm2xVb8Rt",
	} {
		grants, err := parseTokens("  " + token + " write acme/shop\n")
		if findGrant(grants, &http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}}) == nil {
			t.Errorf("%q is not let in: %v", token, err)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("one write acme/shop, acme/site\n\n two # reads")
	f.Fuzz(func(t *testing.T, content string) {
		const token = "s3cr3t-t0k3n"
		if _, err := parseTokens(content + " " + token); err != nil && strings.Contains(err.Error(), token) {
			t.Errorf("the token is repeated: %v", err)
		}
		grants, _ := parseTokens(content)
		if findGrant(grants, &http.Request{Header: http.Header{"Authorization": {"Bearer "}}}) != nil {
			t.Error("an empty token is let in")
		}
	})
}
