package ask

import (
	"net/url"
	"reflect"
	"testing"
	"time"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
)

// Whatever a question accepts, a client can say again, and gets the same request.
func FuzzParameters(f *testing.F) {
	f.Add("issue=%2342&agent_type=Reviewer-Code&since=2026-03-08&tz=Asia/Tokyo&text=+a+&include=run,files&limit=0")
	f.Add("by=day,role,day&sum_snapshots=1&budget=$7.50&id=abcd&role=Tool&tail=3&max_tokens=11&for=coder&files=yes")
	f.Add("limit=-1&id=&since=2026-03-08&until=2026-03-01")
	f.Fuzz(func(t *testing.T, raw string) {
		values, _ := url.ParseQuery(raw)
		for _, q := range All() {
			env, request, again := Env{Now: time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)}, q.NewRequest(), q.NewRequest()
			if err := env.Read(request, values); err != nil {
				if !fault.IsUsage(err) {
					t.Errorf("%q gives %v, which is no usage error", raw, err)
				}
				continue
			}
			err := env.Read(again, param.Encode(request.Params()))
			if err != nil || !reflect.DeepEqual(request, again) {
				t.Errorf("%q is %+v, and then %+v (%v)", raw, request, again, err)
			}
		}
	})
}

func TestMistakesNameTheirParameter(t *testing.T) {
	for _, c := range []struct {
		q         Question
		raw, want string
	}{
		{List, "limit=-1", `invalid limit "-1": use a whole number from 0 up`},
		{List, "branch=", `invalid branch "": give it a value, or leave it out`},
		{List, "pr=1&pr=2", `invalid pr "1": give it only once`},
		{List, "since=2026-03-08&until=2026-03-01", `invalid until "2026-03-01": the period ends before it starts`},
		{Show, "", "id is missing: it is required"},
		{Brief, "max_tokens=9", `invalid max_tokens "9": use a number from 10 up`},
		{Transcript, "id=a&errors=maybe", `invalid errors "maybe": use true or false`},
	} {
		values, _ := url.ParseQuery(c.raw)
		err := (&Env{Now: time.Now()}).Read(c.q.NewRequest(), values)
		if err == nil || err.Error() != c.want {
			t.Errorf("%s gives %v", c.raw, err)
		}
	}
}
