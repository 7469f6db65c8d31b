package api

import (
	"net/url"
	"reflect"
	"testing"
	"time"

	"egg-checkpoint/internal/base/fault"
)

// Whatever the server accepts, the client can say again, and gets the same request.
func FuzzParameters(f *testing.F) {
	f.Add("issue=%2342&agent_type=Reviewer-Code&since=2026-03-08&tz=Asia/Tokyo&text=+a+&include=run,files&limit=0&by=day,role&sum_snapshots=1&source_repo=a/b")
	now := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, raw string) {
		values, _ := url.ParseQuery(raw)
		list, listErr := ParseList(values, now)
		spend, spendErr := ParseSpend(values, now)
		_, targetErr := ParseTarget(values)
		for _, err := range []error{listErr, spendErr, targetErr} {
			if err != nil && !fault.IsUsage(err) {
				t.Errorf("%q gives %v, which is no 400", raw, err)
			}
		}
		if again, err := ParseList(listValues(list), now); listErr == nil && (err != nil || again != list) {
			t.Errorf("%q is %+v, and then %+v (%v)", raw, list, again, err)
		}
		spend.Zone = time.UTC
		if again, err := ParseSpend(spendValues(spend, ""), now); spendErr == nil && (err != nil || !reflect.DeepEqual(again, spend)) {
			t.Errorf("%q is %+v, and then %+v (%v)", raw, spend, again, err)
		}
	})
}
