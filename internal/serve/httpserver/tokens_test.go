package httpserver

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
