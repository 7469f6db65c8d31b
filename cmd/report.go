package cmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/view"

	"egg-checkpoint/output"
)

func newReport(a *app) *cobra.Command {
	var path string
	var whole bool
	command := commandOf(a, ask.Report, cobra.Command{
		Example: "egg-checkpoint --demo report --pipeline issue-42 -o issue-42.html",
		PreRunE: func(*cobra.Command, []string) error {
			if path == "" {
				return fault.Usagef("report needs -o FILE.html")
			}
			return nil
		},
	}, func(ctx context.Context, selection *ask.Selection, overview *ask.Overview) error {
		page, err := view.RenderReport(overview, view.ReportOptions{Filter: selection.Filter, Now: a.now().In(a.settings.Zone), Whole: whole})
		if err != nil {
			return err
		}
		return a.deliver(&overview.Meta, func() error { return writeReport(ctx, a, path, page, len(overview.Rows)) })
	})
	command.Use += " -o FILE"
	command.Flags().StringVarP(&path, "output", "o", "", "The `FILE` to write, or - for standard output")
	command.Flags().BoolVar(&whole, "whole", false, "Keep every transcript whole, however large the page gets")
	return command
}

func writeReport(ctx context.Context, a *app, path string, page []byte, checkpoints int) error {
	if path == "-" {
		return a.streams.Write(page)
	}
	err := writeResult(path, page)
	if err != nil {
		return err
	}
	return output.Print(ctx, a.printer, view.Written(path, len(page), checkpoints))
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
