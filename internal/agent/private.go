package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/session"
	"egg-checkpoint/internal/text"

	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/redact"
	"egg-checkpoint/internal/shell"
)

// Two things are private by their place, whatever they look like: the values of an env file, and the text of a personal file.

const (
	personalKind = "personal-file"
	personalMark = "[REDACTED:" + personalKind + "]"
)

// exposure says what of either a call may show.
type exposure struct {
	// env is how much of its result comes from an env file.
	env redact.EnvExtent
	// isOwnText says that its result is a file's or a program's text, and not what a model says, as a subagent's is.
	isOwnText bool
	// readsPersonal is about its result. writesEnv and writesPersonal are about its parameters.
	readsPersonal, writesEnv, writesPersonal bool
}

func looksLikeFile(word string) bool {
	isPath := session.IsAbsPath(word) || strings.HasPrefix(word, "~/") || strings.HasPrefix(word, "../")
	return !strings.Contains(word, "\n") && (isPath || !strings.Contains(word, " ") && redact.IsEnvFile(word))
}

// exposureOf also learns the values of each env file that a call names.
func (s *Session) exposureOf(call Call) (e exposure) {
	folder := s.current
	if call.Folder != "" {
		folder = wholePath(folder, call.Folder)
	}
	var read, written []string
	for _, file := range call.Files {
		if file.Path != "" && file.Operation != "glob" {
			read = append(read, wholePath(s.Folder, file.Path))
		}
		if len(file.Edits) > 0 || file.Operation == "delete" {
			written = append(written, wholePath(s.Folder, file.Path))
		}
	}
	commands := append([]string{call.Command}, call.Scripted...)
	if len(call.Files) == 0 && call.Command == "" {
		read = filesNamedIn(call.Parameters, folder)
	}
	e.isOwnText = len(call.Files)+len(call.Scripted) > 0 || call.Command != ""
	envExtent := redact.Assignments
	for _, command := range commands {
		if command == "" {
			continue
		}
		use := filesOfCommand(command, folder)
		read, written = append(read, use.read...), append(written, use.written...)
		if use.cutsLines && !use.runsOthers {
			envExtent = redact.AllLines
		}
	}
	for _, file := range slices.Concat(read, written) {
		if redact.IsEnvFile(file) {
			e.env = envExtent
			s.learnEnvFile(file)
		}
	}
	e.writesEnv = slices.ContainsFunc(written, redact.IsEnvFile)
	e.readsPersonal, e.writesPersonal = slices.ContainsFunc(read, s.isPersonal), slices.ContainsFunc(written, s.isPersonal)
	return e
}

func namesFiles(parameter string) bool {
	name := strings.ToLower(parameter)
	return strings.Contains(name, "path") || strings.HasPrefix(name, "file") || name == "include"
}

// filesNamedIn lists the files in the parameters of a tool that no reader knows, such as one of an MCP server.
func filesNamedIn(parameters []byte, folder string) (files []string) {
	// What cannot be read names no file.
	_, _ = text.MapJSONStrings(parameters, func(name, text string) string {
		if namesFiles(name) && looksLikeFile(text) {
			files = append(files, wholePath(folder, text))
		}
		return text
	})
	return files
}

// learnEnvFile takes the values from the file itself, if it is on this machine. A program that loads it may print them with no name.
func (s *Session) learnEnvFile(file string) {
	if rest, found := strings.CutPrefix(file, "~/"); found {
		file = filepath.Join(config.Home(), rest)
	}
	if !filepath.IsAbs(file) || !s.isNew("env file", file) {
		return
	}
	// Some password managers put a pipe there, which asks its user at each reading.
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		content, _ := disk.ReadText(file)
		redact.Env(string(content), redact.Assignments, s.learnValue)
	}
}

// learnValue leaves alone the project's own name, which is in every path.
func (s *Session) learnValue(value string, isSuspect bool) {
	if isSuspect || !strings.Contains(strings.ToLower(s.Folder), strings.ToLower(value)) {
		s.reading.envValues.Add(value)
	}
}

func (s *Session) withoutEnv(text string, extent redact.EnvExtent) string {
	text, count := redact.Env(text, extent, s.learnValue)
	s.redactions += count
	return text
}

// hideParameter returns one text of a call's parameters, without what the call writes to a private place.
func (s *Session) hideParameter(call Call, e exposure, name, text string) string {
	switch {
	case name == "" || namesFiles(name) && name != "file_text" || text == "" || !e.writesEnv && !e.writesPersonal:
		return text
	case e.writesPersonal:
		return personalMark
	case len(call.Files) == 0:
		for _, write := range shell.Writes(text) {
			if redact.IsEnvFile(write.Path) {
				s.withoutEnv(write.Text, redact.Assignments)
			}
		}
		return redact.EnvCommand(text, s.learnValue)
	case name == "patch":
		return s.withoutEnv(text, redact.NamedLines)
	}
	return s.withoutEnv(text, redact.AllLines)
}

// isPrivate reports whether no line of a file may be hashed.
func (s *Session) isPrivate(file string) bool {
	return redact.IsEnvFile(file) || s.isPersonal(wholePath(s.Folder, file))
}

var exitCode = text.LazyRegexp(`^Exit code \d+\n`)

// hideOutput returns what a call gave back, without what it read in a private place.
func (s *Session) hideOutput(e exposure, text string) string {
	// The values of a personal env file are looked for elsewhere too.
	plain := s.withoutEnv(text, e.env)
	if !e.isOwnText {
		plain = s.withoutQuotes(plain)
	}
	if !e.readsPersonal || strings.TrimSpace(text) == "" {
		return plain
	}
	const shortestLine = 16
	for line := range strings.Lines(withoutLineNumbers(text)) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			s.personalLines.Add(line)
		}
	}
	s.redactions++
	return exitCode().FindString(text) + personalMark
}

// withoutQuotes takes the lines of personal files out of what is said about them.
func (s *Session) withoutQuotes(text string) string {
	text, count := s.personalLines.Replace(text, personalKind)
	s.redactions += count
	return text
}

// typedCommand matches a command that the person ran in the agent's own prompt, and its output, as Claude Code and Codex note them.
var (
	typedCommand = text.LazyRegexp(`(?s)^\s*(?:<bash-input>|<user_shell_command>\s*<command>)(.*?)</(?:bash-input|command)>`)
	typedOutput  = text.LazyRegexp(`(?s)<(?:bash-stdout|bash-stderr|result)>(.*?)</(?:bash-stdout|bash-stderr|result)>`)
)

// hideTypedOutput is hideOutput for a message in the person's name.
func (s *Session) hideTypedOutput(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return text
	}
	if typed := typedCommand().FindStringSubmatch(text); typed != nil {
		call := Call{Command: typed[1]}
		s.typed = s.exposureOf(call)
		text = strings.Replace(text, typed[1], s.hideParameter(call, s.typed, "command", typed[1]), 1)
	}
	return typedOutput().ReplaceAllStringFunc(text, func(element string) string {
		start, end := strings.IndexByte(element, '>')+1, strings.LastIndexByte(element, '<')
		return element[:start] + s.hideOutput(s.typed, element[start:end]) + element[end:]
	})
}
