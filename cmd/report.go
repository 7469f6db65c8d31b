package cmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/analysis/price"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/reader"
	"egg-checkpoint/internal/ui/report"
	"egg-checkpoint/internal/ui/text"
	"egg-checkpoint/output"
)

type reportOptions struct {
	selection
	path string
}

func newReport(a *app) *cobra.Command {
	var options reportOptions
	command := &cobra.Command{
		Use:     "report -o FILE",
		Short:   "Write one HTML page with timeline, cost, failures and transcripts",
		Long:    "The page needs no network. It holds whole transcripts, so share it with care.",
		Example: "egg-checkpoint --demo report --pipeline issue-42 -o issue-42.html",
		Args:    takes(),
		RunE:    a.action(func(ctx context.Context, _ []string) error { return options.run(ctx, a) }),
	}
	command.Flags().StringVarP(&options.path, "output", "o", "", "The `FILE` to write, or - for standard output")
	options.addFlags(a, command, 500)
	return command
}

func (o *reportOptions) run(ctx context.Context, a *app) error {
	if o.path == "" {
		return fault.Usagef("report needs -o FILE.html")
	}
	filter, err := o.filter(a)
	if err != nil {
		return err
	}
	prices, err := price.Load(a.settings.Prices)
	if err != nil {
		return err
	}
	facts, err := read(a, func(r *reader.Reader) (*report.Facts, error) { return report.Gather(ctx, r, filter, o.limit, prices) })
	if err != nil {
		return err
	}
	page, err := facts.Render(a.now().In(a.settings.Zone))
	switch {
	case err != nil:
		return err
	case a.settings.Strict && facts.List.Incomplete():
		err = errStrict
	case o.path == "-":
		err = a.streams.Write(page)
	default:
		if err = writeResult(o.path, page); err == nil {
			err = output.Print(ctx, a.printer, text.Written(o.path, len(page), len(facts.List.Rows)))
		}
	}
	if a.warn(&facts.List.Meta); err == nil {
		a.noteExtent(facts.List, &query.ListRequest{Filter: filter})
	}
	return err
}

// writeResult replaces a file whole, so that a failure leaves the old one. A device or a pipe is written in place.
func writeResult(path string, content []byte) (err error) {
	if info, statErr := os.Stat(path); statErr == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(path, content, disk.FileMode)
	} else if _, err = os.Stat(filepath.Dir(path)); err == nil {
		err = disk.Edit(path, content, disk.FileMode)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
