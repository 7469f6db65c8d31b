// Package property makes property tests repeatable.
package property

import (
	"flag"
	"testing"
)

// Run is m.Run with a fixed seed for rapid. Pass -rapid.seed to try another.
func Run(m *testing.M) int {
	for name, value := range map[string]string{"rapid.seed": "20260302", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	return m.Run()
}
