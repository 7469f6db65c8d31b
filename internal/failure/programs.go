package failure

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"egg-checkpoint/internal/shell"
)

// idle is the Kind of a step that neither reads nor changes anything. No whole call has it.
const idle Kind = "idle"

const (
	idlePrograms = " echo printf true : sleep set export unset exit pwd date clear "
	printers     = " cat bat head tail less more sed awk jq yq cut sort uniq tr nl strings xxd od tee column "
	searchers    = " grep egrep fgrep rg ag ack diff cmp test [ which command type pgrep lsof "
	listers      = " ls find fd tree wc stat file du df ps man whereis readlink realpath "
	gitLookups   = " log show diff status grep blame ls-files ls-tree ls-remote cat-file rev-parse rev-list merge-base check-ignore "
	// notWrappers take a tool's name as an argument without running it.
	notWrappers = " git gh glab rm mv cp ln mkdir touch chmod curl wget kill pkill killall brew apt apt-get pip pip3 gem install add "

	testRunners = " pytest py.test unittest tox nox jest vitest mocha ava jasmine karma rspec phpunit pest ctest " +
		"gotestsum ginkgo bats prove Invoke-Pester "
	builders = " tsc vue-tsc gcc g++ cc c++ clang clang++ javac kotlinc rustc swiftc webpack xcodebuild msbuild " +
		"eslint biome oxlint prettier stylelint golangci-lint staticcheck ruff mypy pyright flake8 pylint black " +
		"rubocop phpstan psalm shellcheck hadolint actionlint swiftlint pre-commit " +
		"markdownlint markdownlint-cli2 yamllint oxfmt ultracite "
	// styleCheckers are the builders that run beside TypeScript's compiler and never print its errors.
	styleCheckers = " eslint biome oxlint oxfmt prettier stylelint ultracite markdownlint markdownlint-cli2 "
	// toolchains check only with one of checkVerbs.
	toolchains = " go cargo dotnet swift zig mix deno dart flutter bazel stack cabal rails artisan manage.py playwright " +
		"vite next ng terraform meson "
	checkVerbs = " test build vet check clippy nextest lint compile analyze validate "
	// taskRunners run what the project has defined. Those of scriptRunners have commands of their own too.
	taskRunners   = " make gmake just task rake ninja mvn mvnw gradle gradlew sbt nx turbo "
	scriptRunners = " npm pnpm yarn bun mise composer "
	checkNames    = " test tests spec specs e2e lint check checks typecheck tsc build compile ci verify vet fmt format "
)

// wrapperWords is how many words may come before the program, as in `timeout 60 uv run python -m pytest`.
const wrapperWords = 8

// programOf returns a step's kind, and its words from the program on. Wrappers are too many to list, so the first known word decides.
func programOf(words []string) (Kind, []string) {
	if len(words) > 0 {
		words = inPOSIXWords(words)
	}
	if len(words) == 2 && among(" --version --help ", words[1]) {
		return Lookup, words
	}
	for i, word := range words[:min(len(words), wrapperWords)] {
		name := programName(word)
		rest := words[i+1:]
		switch {
		case strings.Contains(word, "="):
		case name == "git" && isGitVerb(gitLookups, rest), asksForState(name, rest):
			return Lookup, words[i:]
		case among(notWrappers, name) || name == "sed" && slices.ContainsFunc(rest, editsInPlace):
			return Command, words
		case isCheck(name, rest) || i <= 1 && isCheckScript(word):
			return Check, words[i:]
		case i == 0 && among(idlePrograms, name):
			return idle, words
		case (i == 0 || name != "test") && (among(printers, name) || among(searchers, name) || among(listers, name)):
			return lookupOrCommand(i, words)
		}
	}
	return Command, words
}

// stateQuestions has the arguments with which a program that otherwise changes something only says how things stand.
var stateQuestions = map[string]string{
	"ssh-add": " -l -L ", "gpg": " -k -K --list-keys --list-secret-keys ", "crontab": " -l ",
	"git config": " -l --list --get --get-all --get-regexp ", "gh auth": " status ", "glab auth": " status ",
	"systemctl": " status is-active is-enabled ",
}

func asksForState(name string, arguments []string) bool {
	if len(arguments) == 0 {
		return false
	}
	questions := cmp.Or(stateQuestions[name], stateQuestions[name+" "+arguments[0]])
	return questions != "" && isAnyAmong(questions, arguments)
}

// programName takes the folder and any ending of Windows off a program.
func programName(word string) string {
	name := path.Base(word[strings.LastIndexByte(word, '\\')+1:])
	if end := path.Ext(name); end == ".exe" || end == ".bat" || end == ".cmd" {
		return strings.TrimSuffix(name, end)
	}
	return name
}

// lookupOrCommand tells a wrapped `grep` from a subcommand with a common name, as in `aws s3 ls`.
func lookupOrCommand(at int, words []string) (Kind, []string) {
	if at == 0 || among(" grep rg cat ", words[at]) || strings.Contains(words[at-1], "=") {
		return Lookup, words[at:]
	}
	return Command, words
}

func editsInPlace(word string) bool { return strings.HasPrefix(word, "-i") }

// isGitVerb reports whether the words after `git` start one of some subcommands.
func isGitVerb(verbs string, words []string) bool {
	verb, _ := shell.GitVerb(words)
	return among(verbs, verb)
}

func isCheck(name string, arguments []string) bool {
	verb := ""
	arguments = withoutToolchain(arguments)
	if len(arguments) > 0 {
		verb = arguments[0]
	}
	switch {
	case slices.ContainsFunc(arguments, runsNothing):
		return false
	case among(testRunners, name) || among(builders, name):
		return !among(" version help init install linters ", verb)
	case among(toolchains, name):
		return among(checkVerbs, verb)
	case among(taskRunners, name):
		return verb == "" || strings.HasPrefix(verb, "-") || slices.ContainsFunc(arguments, namesCheck)
	case among(scriptRunners, name) || name == "node" && verb == "--run":
		isOwnCommand := among(" ci install add remove exec x dlx tasks task view why ", verb)
		return !isOwnCommand && slices.ContainsFunc(arguments[:min(len(arguments), 4)], namesCheck)
	case name == "node":
		return slices.Contains(arguments, "--test")
	}
	return name == "cmake" && verb == "--build" || name == "docker" && verb == "build"
}

// withoutToolchain drops the choice of a compiler, as in `cargo +nightly test`.
func withoutToolchain(arguments []string) []string {
	if len(arguments) > 0 && strings.HasPrefix(arguments[0], "+") {
		return arguments[1:]
	}
	return arguments
}

func runsNothing(flag string) bool {
	return among(" --help --version --list --collect-only --dry-run ", flag)
}

func isCheckScript(word string) bool {
	return (strings.HasPrefix(word, "./") && path.Ext(word) == "" || path.Ext(word) == ".sh") && namesCheck(path.Base(word))
}

// namesCheck reports whether a task's name, such as "test:unit" or "compileJava", says that it checks.
func namesCheck(task string) bool {
	return !strings.HasPrefix(task, "-") && isAnyAmong(checkNames, partsOf(task))
}

// partsOf returns the words of a name.
func partsOf(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return (r < 'a' || r > 'z') && r != '2' })
}

// printsText reports whether a lookup prints what is in files, and not only their names.
func printsText(words []string) bool {
	name := path.Base(words[0])
	if asksForState(name, words[1:]) {
		return false
	}
	if name == "git" {
		onlyLists := slices.ContainsFunc(words, listsNames) || isGitVerb(" log ", words[1:]) && slices.Contains(words, "--oneline")
		return isGitVerb(" log show diff grep blame cat-file ", words[1:]) && (!onlyLists || slices.Contains(words, "-p"))
	}
	return !slices.ContainsFunc(words, runsNothing) && !among(listers, name) && !among(" test [ which command type pgrep lsof cmp ", name)
}

func listsNames(flag string) bool {
	return among(" --stat --shortstat --numstat --name-only --name-status --check --quiet ", flag)
}

// exitsOneForNo reports whether a step's exit code 1 is an answer: nothing found, or not the same.
func exitsOneForNo(words []string) bool {
	found, words := programOf(words)
	name := path.Base(words[0])
	return found == Lookup && (among(searchers, name) || name == "git" && isGitVerb(" grep diff merge-base check-ignore ", words[1:]))
}
