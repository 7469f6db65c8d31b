package failure

import (
	"path"
	"slices"
	"strings"
)

const (
	// placeFlags name the package or the module to test.
	placeFlags = " --filter -pl --package --bin "
	// topRunners run a task at the project's top, whichever folder they are called in.
	topRunners = " mise just task "
	// suiteFolders hold the tests of all the code beside them.
	suiteFolders = " test tests spec specs __tests__ "
)

// IsNarrow reports whether a run picked its tests by name, or ran only in places that hold none of some files of the repository.
// folder is where the shell was, if that is known.
func (run TestRun) IsNarrow(folder string, files []string) bool {
	startsAtTop := slices.ContainsFunc(run.Ran.Steps, func(step Invocation) bool {
		runner, _, _ := strings.Cut(checkOf(step.Words).program, " ")
		return among(topRunners, runner)
	})
	isNarrow := false
	for i, step := range slices.Concat(run.Ran.Steps, run.Ran.Echoed) {
		c := checkOf(step.Words)
		isToldByEcho := c.isOpaque() && i < len(run.Ran.Steps) && len(run.Ran.Echoed) > 0
		if isToldByEcho || !c.runsTests && !c.isOpaque() {
			continue
		}
		places := c.places(folderOf(step, folder))
		if startsAtTop {
			places = c.places("")
		}
		holdsFile := func(place string) bool { return holdsAny(place, files) }
		if slices.Contains([]string{"", ".", ".*"}, c.filter.text) && slices.ContainsFunc(places, holdsFile) {
			return false
		}
		isNarrow = true
	}
	return isNarrow
}

// folderOf prefers a step's own folder, if it is known where that lies in the repository.
func folderOf(step Invocation, otherwise string) string {
	if step.Folder == "" || path.IsAbs(step.Folder) || strings.ContainsAny(step.Folder, ":$~") {
		return otherwise
	}
	return step.Folder
}

// places lists the packages, folders and files that a check tests, when it is run in a folder.
func (c *check) places(folder string) (places []string) {
	for _, target := range c.targets {
		target, _, _ = strings.Cut(strings.TrimSuffix(target, "..."), "::")
		host, _, _ := strings.Cut(target, "/")
		if path.IsAbs(target) || c.program == "go test" && strings.Contains(strings.Trim(host, "."), ".") {
			// Neither a full path nor an import path says where the repository starts.
			target = path.Base(target)
		}
		places = append(places, path.Join(folder, target))
	}
	for _, option := range c.options {
		flag, name, _ := strings.Cut(option, "=")
		if name != "" && (among(placeFlags, flag) || flag == "-p" && strings.HasPrefix(c.program, "cargo")) {
			places = append(places, path.Base(name))
		}
	}
	if len(places) == 0 {
		return []string{folder}
	}
	return places
}

// holdsAny looks for a place anywhere in the files' paths, since the shell's folder is not always known.
func holdsAny(place string, files []string) bool {
	place = path.Clean("/" + place)
	if among(suiteFolders, path.Base(place)) {
		place = path.Dir(place)
	}
	return place == "/" || slices.ContainsFunc(files, func(file string) bool { return strings.Contains("/"+file+"/", place+"/") })
}
