package cost

import (
	"encoding/json"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

func TestEveryDimensionIsAKeyOfALine(t *testing.T) {
	for _, dimension := range Dimensions() {
		var line Line
		line.label(dimension, "7")
		if printed := strings.ReplaceAll(string(testkit.Must(json.Marshal(line))), `"`, ""); !strings.HasPrefix(printed, "{"+dimension+":7,") {
			t.Errorf("by %s, a line is %s", dimension, printed)
		}
	}
}
