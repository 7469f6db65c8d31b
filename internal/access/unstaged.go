package access

import (
	"context"
	"fmt"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
)

// KeepOutOfCommits makes git ignore the store at a place, if that lies inside a checkout. Call it before adding to the store.
// It fails if git tracks the store already, since no rule keeps a change to a tracked file from being staged.
func (o *Opener) KeepOutOfCommits(ctx context.Context, place config.Place) error {
	if dir, isFile := strings.CutPrefix(place.Address, "file://"); isFile {
		place = config.PlaceNamed(dir, "")
	}
	dir := place.Address
	if dir == "" || place.Kind != config.InFolder && place.Kind != config.InRepository || !gitinfo.InsideCheckout(dir) {
		return nil
	}
	patterns, files := []string{"*"}, []string{"."}
	if place.Kind == config.InFolder {
		if hasIndex, hasFiles := config.StoreFilesIn(dir); !hasIndex && !hasFiles {
			return nil
		}
		// The folder may hold files of the user's too.
		patterns = []string{"/" + checkpoint.IndexPath, "/checkpoints/", "/" + disk.PartialPattern, "/.gitignore"}
		files = []string{checkpoint.IndexPath, "checkpoints"}
	}
	// Git would take a bare repository for the one that is meant, so it is asked from the checkout's top.
	top, _ := gitinfo.TopFolder(dir)
	call := gitinfo.Call{Dir: top, Args: []string{"ls-files", "--"}, Env: []string{"GIT_LITERAL_PATHSPECS=1"}}
	for _, file := range files {
		call.Args = append(call.Args, dir+"/"+file)
	}
	if tracked, _ := o.Git.Line(ctx, call); tracked != "" {
		return fault.WithNext(fmt.Errorf("git tracks the store %s, so its transcripts would go into the next commit of %s", dir, top),
			"Run `git rm -r --cached %s` there, which keeps the files.", checkpoint.ShellWord(dir))
	}
	if err := disk.GitIgnore(dir, patterns...); err != nil {
		return fmt.Errorf("cannot make git ignore the store %s: %w", dir, err)
	}
	return nil
}
