package blame

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/gitinfo"
)

// Checkout is a working tree to read.
type Checkout struct {
	Git gitinfo.Git
	Top string
	// Folder is where the names of files start. It is Top or a folder in it.
	Folder string
}

// Origin is the commit that brought some lines into a file. Lines that are not committed have one with only Names.
type Origin struct {
	SHA, Subject        string
	Authored, Committed time.Time
	// Names are the paths, from the top, that the file is known to have had.
	Names []string
}

// Line is a line of a file or of a diff. In a diff, a line of context has no Origin.
type Line struct {
	Text   string
	Origin *Origin
}

// plainOutput undoes the settings that would change what git prints. A sandbox's git refuses most of the flags that do so.
var plainOutput = []gitinfo.Setting{
	{Key: "color.ui", Value: "never"}, {Key: "color.diff", Value: "never"}, {Key: "core.quotePath", Value: "false"},
	{Key: "log.showSignature", Value: "false"}, {Key: "log.showRoot", Value: "true"}, {Key: "log.follow", Value: "false"},
	{Key: "diff.noprefix", Value: "false"}, {Key: "diff.srcPrefix", Value: "a/"}, {Key: "diff.dstPrefix", Value: "b/"},
	{Key: "diff.renames", Value: "true"}, {Key: "diff.context", Value: "3"}, {Key: "diff.suppressBlankEmpty", Value: "false"},
	{Key: "diff.submodule", Value: "short"}, {Key: "i18n.logOutputEncoding", Value: "UTF-8"}, {Key: "blame.showRoot", Value: "false"},
	{Key: "diff.orderFile", Value: os.DevNull},
}

// largestText is the most that is read of a file or of diffs. It is far more than anyone writes, by hand or by agent.
const largestText = 16 << 20

var errTooLarge = fmt.Errorf("the limit is %d MB", largestText>>20)

// Call returns a call of git that prints the same whatever the user's settings are.
func (c Checkout) Call(args []string) gitinfo.Call {
	return gitinfo.Call{Dir: c.Top, Args: args, Config: plainOutput, Env: []string{"GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1"}}
}

func (c Checkout) run(ctx context.Context, args ...string) (string, error) {
	printed, err := c.Git.Output(ctx, c.Call(args))
	return string(printed), err
}

// runBounded stops git at largestText, and returns what it had printed with errTooLarge.
func (c Checkout) runBounded(ctx context.Context, args ...string) (string, error) {
	var printed strings.Builder
	err := c.Git.Stream(ctx, c.Call(args), func(output io.Reader) error {
		size, err := io.Copy(&printed, io.LimitReader(output, largestText+1))
		if size > largestText {
			return errTooLarge
		}
		return err
	})
	if printed.Len() > largestText {
		err = errTooLarge
	}
	return printed.String(), err
}

// IsShallow reports whether the clone lacks older history. If git cannot tell, it is taken to be whole.
func (c Checkout) IsShallow(ctx context.Context) bool {
	printed, _ := c.run(ctx, "rev-parse", "--is-shallow-repository")
	return strings.TrimSpace(printed) == "true"
}

func parseTime(seconds string) time.Time {
	unix, _ := strconv.ParseInt(seconds, 10, 64)
	return time.Unix(unix, 0)
}

// unquote reads a path as git prints it, which is in C's quotes if it has unusual characters.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}
