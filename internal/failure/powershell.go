package failure

import (
	"slices"
	"strings"
)

// cmdlets has PowerShell's commands that do what a program of a POSIX shell does.
var cmdlets = map[string]string{
	"select-string": "grep", "sls": "grep", "get-content": "cat", "out-string": "cat", "out-host": "cat", "tee-object": "tee",
	"get-childitem": "ls", "test-path": "test", "write-host": "echo", "write-output": "echo", "start-sleep": "sleep",
}

// inPOSIXWords returns a PowerShell command as the program that does the same, and any other as it is.
func inPOSIXWords(words []string) []string {
	name := strings.ToLower(words[0])
	isSelect := (name == "select-object" || name == "select") && len(words) == 3
	switch {
	case isSelect && strings.EqualFold(words[1], "-Last"):
		return []string{"tail", "-" + words[2]}
	case isSelect && strings.EqualFold(words[1], "-First"):
		return []string{"head", "-" + words[2]}
	case cmdlets[name] == "grep" && slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, "-NotMatch") }):
		return append([]string{"grep", "-v"}, words[1:]...)
	case cmdlets[name] != "":
		return append([]string{cmdlets[name]}, words[1:]...)
	}
	return words
}

// isOutFile reports whether a command of a pipe keeps all that it reads in a file.
func isOutFile(words []string) bool {
	return among(" out-file set-content ", strings.ToLower(words[0]))
}
