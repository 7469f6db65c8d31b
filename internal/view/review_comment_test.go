package view

import "testing"

func TestStoredTextInACommentIsInertAndTellsNothingOfTheMachine(t *testing.T) {
	for stored, want := range map[string]string{
		"go test ./... -run TestRate/half/up":            "`go test ./... -run TestRate/half/up`",
		"pytest /home/sample/work/shop/tests/test_a.py":  "`pytest …/test_a.py`",
		"go test -coverprofile=/srv/ci/7/cover.out":      "`go test -coverprofile=…/cover.out`",
		`dotnet test D:\clients\marmalade\Shop.csproj`:   "`dotnet test …/Shop.csproj`",
		"DB_PASSWORD='two words' make test":              "`DB_PASSWORD=… make test`",
		"mocha --url https://staging.example.com/orders": "`mocha --url https:…/orders`",
		"x` @acme/all\n\n<img src=y> ![z](w) `":          "`x' @acme/all  ‹img src=y› ![z](w) '`",
		" \n":                                            "",
	} {
		if got := inert(stored); got != want {
			t.Errorf("%q became %q, want %q", stored, got, want)
		}
	}
}
