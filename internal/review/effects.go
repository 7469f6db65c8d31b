package review

import (
	"path"
	"slices"
	"strings"

	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// effects is what a shell command does besides testing. A formatter's changes are none: they leave the code's meaning as it was.
type effects struct {
	// edited has "" for files that the command does not name.
	edited     []string
	skipsHooks string
	// stashes says that it puts the work aside, and unstashes that it ends by bringing it back.
	stashes, unstashes bool
	runsOthers         bool
}

func effectsOf(command string) (e effects) {
	parsed, err := shell.Parse(command)
	if err != nil {
		return effects{edited: []string{""}, runsOthers: true}
	}
	for _, step := range parsed.Steps {
		start := slices.IndexFunc(step.Words, func(word string) bool { return !strings.Contains(word, "=") && word != "env" && word != "sudo" })
		if start < 0 {
			continue
		}
		program, arguments := path.Base(step.Words[start]), step.Words[start+1:]
		edited := filesEditedBy(program, arguments)
		if program == "git" {
			edited = e.addGit(step.Words[:start], arguments)
		} else {
			e.runsOthers = true
		}
		for _, file := range edited {
			e.edited = append(e.edited, within(step.Folder, file))
		}
	}
	return e
}

// within returns the path of a file that is named in a folder, or "" if a variable or `find` gives its name.
func within(folder, file string) string {
	switch {
	case file == "" || file == "." || strings.ContainsAny(file, "${`"):
		return ""
	case path.IsAbs(file) || strings.HasPrefix(file, "~"):
		return file
	case strings.Contains(folder, "$"):
		return file
	}
	return path.Join(folder, file)
}

func operandsOf(arguments []string) []string {
	return slices.DeleteFunc(slices.Clone(arguments), func(word string) bool { return word == "" || word[0] == '-' || word[0] == '<' })
}

var (
	inPlaceFlag = text.LazyRegexp(`^(?:-[0a-zE]{0,4}i|--in-place)`)
	// scriptWrite and quotedFile match a write, and the name of a file, in a program that an interpreter is given as text.
	scriptWrite = text.LazyRegexp(`\.write_text\(|\bwriteFile(?:Sync)?\(|\bFile\.write\(|\bopen\([^\n]*,\s*['"][wa]`)
	quotedFile  = text.LazyRegexp(`['"]([\w./@-]*\w\.[a-z]\w{0,5})['"]`)
)

// filesEditedBy knows the programs that agents edit with when they do not use their own tools.
func filesEditedBy(program string, arguments []string) (files []string) {
	operands := operandsOf(arguments)
	switch strings.TrimRight(program, "0123456789.") {
	case "sed", "gsed", "perl":
		if !slices.ContainsFunc(arguments, inPlaceFlag().MatchString) {
			return nil
		} else if len(operands) < 2 {
			return []string{""}
		}
		// A later -e has a script too, which is the name of no file of the change.
		return slices.DeleteFunc(operands[1:], func(word string) bool { return strings.ContainsAny(word, " \n\\|^") })
	case "xargs", "find":
		if at := slices.IndexFunc(arguments, func(word string) bool { return word == "sed" || word == "perl" }); at >= 0 {
			return filesEditedBy(arguments[at], arguments[at+1:])
		}
	case "rm", "mv":
		return slices.DeleteFunc(operands, func(file string) bool { return within("", file) == "" })
	case "cp":
		return slices.DeleteFunc(operands[max(len(operands)-1, 0):], func(file string) bool { return within("", file) == "" })
	case "patch":
		return []string{""}
	case "python", "node", "ruby":
		if script := strings.Join(arguments, " "); scriptWrite().MatchString(script) {
			for _, found := range quotedFile().FindAllStringSubmatch(script, -1) {
				files = append(files, found[1])
			}
		}
	}
	return files
}

// addGit takes a step that runs git after some variables, and returns the files that it changes.
func (e *effects) addGit(variables, words []string) (edited []string) {
	verb, arguments := shell.GitVerb(words)
	operands := operandsOf(arguments)
	switch verb {
	case "commit", "push", "merge":
		if how := hooksSkippedBy(verb, slices.Concat(variables, words[:len(words)-len(arguments)]), arguments); how != "" {
			e.skipsHooks = how
		}
	case "stash":
		action := append(operands, "push")[0]
		if action == "pop" || action == "apply" {
			e.unstashes = true
		} else if !slices.Contains([]string{"list", "show", "drop", "clear"}, action) {
			e.stashes, e.unstashes = true, false
		}
	case "rm", "mv", "restore":
		if !slices.Contains(arguments, "--cached") && !slices.Contains(arguments, "--staged") {
			return operands
		}
	case "checkout":
		if at := slices.Index(arguments, "--"); at >= 0 {
			return arguments[at+1:]
		}
	case "apply":
		if !slices.Contains(arguments, "--check") && !slices.Contains(arguments, "--cached") {
			return []string{""}
		}
	}
	return nil
}

var (
	// hooksOff matches the settings that turn off git's hooks, or those of husky, lefthook, pre-commit, overcommit and hk.
	hooksOff = text.LazyRegexp(`^(?:(?:HUSKY|LEFTHOOK|HK)=(?:0|false)|(?:HUSKY_SKIP_HOOKS|OVERCOMMIT_DISABLE)=1|SKIP=[\w,-]+|` +
		`(?i:core\.hooksPath)=(?:/dev/null)?)$`)
	// shortNoVerify matches -n among the short options of `git commit`, and takesValue one whose value is the next word.
	shortNoVerify = text.LazyRegexp(`^-[aqsv]*n[aqsv]*m?$`)
	takesValue    = text.LazyRegexp(`^(?:-[a-z]*[mF]|--message|--file)$`)
)

// hooksSkippedBy says how a git command skips its hooks, or returns "". settings are the words before its arguments.
func hooksSkippedBy(verb string, settings, arguments []string) string {
	if slices.Contains(arguments, "--dry-run") {
		return ""
	}
	if at := slices.IndexFunc(settings, hooksOff().MatchString); at >= 0 {
		return "git " + verb + " with " + text.Clip(settings[at], quoteLength)
	}
	for i := 0; i < len(arguments) && arguments[i] != "--"; i++ {
		switch word := arguments[i]; {
		case word == "--no-verify" || verb == "commit" && shortNoVerify().MatchString(word):
			return "git " + verb + " --no-verify"
		case takesValue().MatchString(word):
			i++
		}
	}
	return ""
}
