package cmd

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/view"
)

func newErrors(a *app) *cobra.Command {
	return commandOf(a, ask.Errors, cobra.Command{
		Long: "`--like -` reads the output from standard input.",
		Example: `egg-checkpoint --demo errors
egg-checkpoint --demo errors --like 'connection refused'
make test 2>&1 | egg-checkpoint errors --like -`,
		PreRunE: func(command *cobra.Command, _ []string) error {
			like, _ := command.Flags().Lookup("like").Value.(*config.TextFlag)
			if like.String() != "-" {
				return nil
			}
			pasted, err := readPasted(a)
			if err != nil {
				return invalidFlag("like", "-", err)
			}
			like.Value = pasted
			return nil
		},
	}, func(ctx context.Context, request *ask.ErrorsLookup, found *ask.ErrorGroups) error {
		return respond(ctx, a, &found.Meta, view.Errors(found.Groups, request.Like != nil, a.settings.Zone))
	})
}

func readPasted(a *app) (string, error) {
	content, err := disk.ReadAtMost(disk.AsUTF8(a.streams.In), incident.MaxOutput)
	pasted := string(content)
	switch {
	case errors.Is(err, disk.ErrTooLarge):
		return "", errors.New("standard input is " + err.Error() + "; pass its end, with `tail`")
	case err != nil:
		return "", err
	case strings.TrimSpace(pasted) == "":
		return "", errors.New("standard input is empty; put 2>&1 before the pipe, since errors go to the other stream")
	case strings.Count(pasted, "\x00") > len(pasted)/4:
		return "", errors.New("standard input is " + disk.ErrNotText.Error())
	case !strings.Contains(pasted, "\n"):
		return strings.ReplaceAll(pasted, "\r", "\n"), nil
	}
	return pasted, nil
}
