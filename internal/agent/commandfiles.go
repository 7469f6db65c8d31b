package agent

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"egg-checkpoint/internal/redact"
	"egg-checkpoint/internal/shell"
	"egg-checkpoint/internal/text"
)

// shellUse is what a command's text says of the files that it uses. Paths are whole, or start with "~".
type shellUse struct {
	// read are the files that it may print, and written those that it puts its own text into.
	read, written []string
	// cutsLines says that it prints parts of lines, or variables. runsOthers says that it also runs a program that is no reader.
	cutsLines, runsOthers bool

	// folder is that of the step that is being read.
	folder string
}

var (
	// quietPrograms print nothing of the files that they are given.
	quietPrograms = strings.Fields(`ls mkdir rmdir rm cp mv ln touch chmod chown test [ which stat file du df wc find tree realpath readlink
		dirname basename pwd export set unset true false sleep open rsync install md5sum shasum sha256sum tee cd`)
	// readers print the files that they are given. patternReaders take a pattern or a script first.
	readers = strings.Fields(`cat head tail less more bat nl tac sort uniq diff cmp comm column strings paste fold zcat pdftotext
		Get-Content gc type source . xargs`)
	patternReaders = strings.Fields(`grep egrep fgrep rg ag ack zgrep Select-String sed awk gawk jq yq`)
	cutters        = strings.Fields(`cut awk gawk sed tr rev base64 xxd od hexdump printenv`)
	// interpreters take a program as text, which may name files.
	interpreters = strings.Fields(`python python3 node ruby perl php deno bun pwsh powershell sqlite3 sh bash zsh`)
	wrappers     = strings.Fields(`sudo env command exec nohup time`)
)

var (
	// substitution and loopItems match what a command's steps leave out.
	substitution = text.LazyRegexp(`\$\(([^()]*)\)`)
	loopItems    = text.LazyRegexp(`\bfor \w+ in ([^;\n]*)`)
	spelling     = strings.NewReplacer("$HOME", "~", "${HOME}", "~", "$env:USERPROFILE", "~", `\ `, " ")
)

// filesOfCommand reads a command that runs in a folder. One that is over the parser's limits is taken word by word.
func filesOfCommand(command, folder string) shellUse {
	use := shellUse{folder: folder}
	parsed, err := shell.Parse(command)
	if err != nil {
		use.addNamedIn(command)
		use.written = use.read
		return use
	}
	use.addSteps(parsed.Steps, folder)
	for _, inner := range substitution().FindAllStringSubmatch(command, -1) {
		// It is shorter than the command, so within the limits too.
		nested, _ := shell.Parse(inner[1])
		use.addSteps(nested.Steps, use.folder)
	}
	if strings.Contains(command, "for ") && strings.Contains(command, " in ") {
		for _, items := range loopItems().FindAllStringSubmatch(command, -1) {
			use.addNamedIn(items[1])
		}
	}
	if writes := shell.Writes(command); len(writes) > 0 {
		use.folder = folder
		for _, write := range writes {
			use.written = append(use.written, use.pathOf(write.Path))
		}
		for _, file := range parsed.OutputFiles {
			use.written = append(use.written, use.pathOf(file))
		}
	}
	return use
}

func (u *shellUse) pathOf(word string) string { return wholePath(u.folder, spelling.Replace(word)) }

func (u *shellUse) addSteps(steps []shell.Step, start string) {
	for _, step := range steps {
		u.folder = wholePath(start, spelling.Replace(cmp.Or(step.Folder, ".")))
		var words []string
		var document string
		for _, word := range step.Words {
			switch {
			case strings.HasPrefix(word, "<<"):
				document = word
			case strings.HasPrefix(word, "<"):
				u.addOperands([]string{word[1:]}, false)
			case len(words) > 0 || !slices.Contains(wrappers, word) && !isAssignment(word):
				words = append(words, word)
			}
		}
		switch {
		case len(words) == 1 && strings.ContainsAny(words[0], ";\n"):
			// An `if` or a `while` is one word.
			u.addNamedIn(words[0])
		case len(words) > 0:
			u.addProgram(path.Base(words[0]), words[1:], document)
		}
	}
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && !strings.ContainsAny(name, " /")
}

func (u *shellUse) addProgram(program string, words []string, document string) {
	hasFlag := func(letter string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return len(w) < 7 && strings.HasPrefix(w, "-") && strings.Contains(w, letter) })
	}
	operands := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" || word[0] == '-' })
	isPlainSed := program == "sed" && !slices.ContainsFunc(operands, func(word string) bool { return strings.Contains(word, "=") })
	u.cutsLines = u.cutsLines || slices.Contains(cutters, program) && !isPlainSed || strings.HasSuffix(program, "grep") && hasFlag("o")
	switch {
	case program == "echo" || program == "printf":
		u.cutsLines = u.cutsLines || strings.Contains(strings.ReplaceAll(strings.Join(words, " "), "$?", ""), "$")
	case slices.Contains(quietPrograms, program) && !slices.Contains(words, "-exec"):
	case program == "sed" && hasFlag("i") && len(operands) > 0:
		for _, file := range operands[1:] {
			u.written = append(u.written, u.pathOf(file))
		}
	case slices.Contains(patternReaders, program) && len(operands) > 0:
		if program == "rg" && len(operands) == 1 {
			operands = append(operands, ".")
		}
		u.addOperands(operands[1:], true)
	case slices.Contains(readers, program) || slices.Contains(cutters, program):
		u.addOperands(operands, true)
	case slices.Contains(interpreters, program):
		u.runsOthers = true
		before := len(u.read)
		u.addNamedIn(strings.Join(words, " ") + " " + document)
		if at := slices.IndexFunc(u.read[before:], redact.IsEnvFile); at >= 0 {
			// Its program may hold the values that it writes.
			u.written = append(u.written, u.read[before+at])
		}
	default:
		u.runsOthers = true
		u.addOperands(words, false)
	}
}

// addOperands takes each word for a file if the program is a reader, and else only those that look like one.
func (u *shellUse) addOperands(words []string, areFiles bool) {
	for _, word := range words {
		if flag, value, found := strings.Cut(word, "="); found && strings.HasPrefix(flag, "-") {
			word = value
		}
		word = spelling.Replace(strings.Trim(word, `@"'`))
		if _, inCommit, found := strings.Cut(word, ":"); found && strings.Contains(inCommit, ".env") {
			word = inCommit
		}
		if areFiles || looksLikeFile(word) {
			u.read = append(u.read, u.pathOf(word))
		}
	}
}

func (u *shellUse) addNamedIn(text string) {
	isBreak := func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`(),;|<>[]{}", r) }
	u.addOperands(strings.FieldsFunc(spelling.Replace(text), isBreak), false)
}
