package param

import (
	"errors"
	"net/url"
	"testing"
	"time"

	"egg-checkpoint/internal/base/fault"
)

type request struct {
	name, order string
	by          []string
	limit       int
	all         bool
}

func (r *request) params() []Param {
	return []Param{
		Text(&r.name, "name", "NAME", "").Needed(), OneOf(&r.order, "order", "ORDER", "", []string{"time", "cost"}),
		AnyOf(&r.by, "by", "", []string{"day", "model"}), Count(&r.limit, "limit", ""), Switch(&r.all, "all", ""),
	}
}

func read(t *testing.T, raw string) (string, error) {
	t.Helper()
	values, err := url.ParseQuery(raw)
	if err != nil {
		t.Fatal(err)
	}
	params := (&request{limit: 5}).params()
	err = Read(params, values, time.Time{})
	return Encode(params).Encode(), err
}

func TestValuesAreReadAsPeopleTypeThemAndSaidBackPlainly(t *testing.T) {
	for raw, want := range map[string]string{
		"name=a":                       "limit=5&name=a",
		"name=a&limit=0&all=false":     "limit=0&name=a",
		"name=a&order=Cost&all=yes":    "all=true&limit=5&name=a&order=cost",
		"name=a&by=model,+day+,+MODEL": "by=model%2Cday&limit=5&name=a",
	} {
		got, err := read(t, raw)
		if err != nil || got != want {
			t.Errorf("%s gives %s, %v", raw, got, err)
		}
	}
}

func TestAMistakeIsAUsageErrorAboutItsParameter(t *testing.T) {
	for raw, want := range map[string]string{
		"": "name", "name=": "name", "name=a&name=b": "name", "name=a&order=size": "order", "name=a&by=day,": "by", "name=a&limit=": "limit",
	} {
		_, err := read(t, raw)
		mistake, isMistake := errors.AsType[*Error](err)
		if !isMistake || !fault.IsUsage(err) || mistake.Param.Name != want {
			t.Errorf("%q gives %v", raw, err)
		}
	}
}
