package gitinfo

import (
	"cmp"
	"context"
	"fmt"

	"egg-checkpoint/internal/base/fault"
)

// The oldest git that takes settings from its environment, which keeps credentials off the disk and the command line.
const oldestMajor, oldestMinor = 2, 31

// CheckVersion returns an error if git is too old. A git that does not print its version, as in a sandbox, passes.
func (g Git) CheckVersion(ctx context.Context) error {
	printed, _ := g.Line(ctx, Call{Args: []string{"version"}})
	var major, minor int
	read, _ := fmt.Sscanf(printed, "git version %d.%d", &major, &minor)
	if read < 2 || cmp.Or(major-oldestMajor, minor-oldestMinor) >= 0 {
		return nil
	}
	return fault.WithNext(fmt.Errorf("git %d.%d is too old", major, minor), "Install git %d.%d or later.", oldestMajor, oldestMinor)
}
