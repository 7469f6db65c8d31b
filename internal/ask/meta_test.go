package ask

import (
	"strings"
	"testing"

	"egg-checkpoint/checkpoint"
)

func TestAnEmptyAnswerNamesItsStoreAndTheNextStep(t *testing.T) {
	here, nowhere := Meta{Store: "acme/checkpoints"}, Meta{Store: "acme/checkpoints", NoStore: true}
	for next, why := range map[string]string{
		"`doctor`":           nowhere.WhyEmpty(&checkpoint.Filter{Issue: 7}, "refund"),
		"`capture` adds":     here.WhyEmpty(&checkpoint.Filter{}, ""),
		"Leave a filter out": here.WhyEmpty(&checkpoint.Filter{Issue: 7}, ""),
		"`search WORDS`":     here.WhyEmpty(&checkpoint.Filter{}, "refund"),
		"'**/total.go'":      here.WhyEmpty(&checkpoint.Filter{File: "total.go"}, ""),
	} {
		if !strings.Contains(why, next) || !strings.Contains(why, "acme/checkpoints") {
			t.Errorf("%q lacks the store or %s", why, next)
		}
	}
}

func TestAnAbsorbedAnswerKeepsItsWarningsOnce(t *testing.T) {
	var all, first, second Meta
	first.Warn(Stale, "1s old")
	second.Warn(Stale, "2s old")
	second.Warn(Skipped, "ckpt-1")
	for _, part := range []Meta{first, second, second} {
		all.Absorb(part)
	}
	if len(all.Warnings) != 2 || !all.Has(Stale) || !all.Has(Skipped) || !all.Incomplete() {
		t.Errorf("got %+v", all.Warnings)
	}
}
