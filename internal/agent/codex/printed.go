package codex

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/internal/text"
)

var (
	// cutWarning heads an output of which Codex left out the middle. It marks that place too.
	cutWarning = text.LazyRegexp(`^Warning: truncated output \(original token count: \d+\)\nTotal output lines: \d+\n\n`)
	// statusLine matches a line such as "exit=1", by which a script tells itself how a command stands.
	statusLine = text.LazyRegexp(`(?i)^\W*(exit|session)[ _]?(?:code|id)?[ :=]+(-?\d+|undefined|null)\W*$`)
)

// outputsIn reads what a script printed: whole results as JSON, bare output, and lines with an exit code or a process.
func outputsIn(printed []string, code string) (outputs []output) {
	printsStatus := strings.Contains(code, "exit_code") || strings.Contains(code, "session_id")
	for _, part := range printed {
		part = part[len(cutWarning().FindString(part)):]
		if results := resultsIn(part); len(results) > 0 {
			outputs = append(outputs, results...)
		} else if printsStatus {
			outputs = append(outputs, withStatusLines(part))
		} else {
			outputs = append(outputs, parseOutput(part))
		}
	}
	return joinStatuses(outputs)
}

// resultsIn returns the results in a text that is JSON, after at most one line that labels it.
func resultsIn(part string) (results []output) {
	isJSON := func(text string) bool { return startsWith(text, `{"`, "{\n", "[{", "[\n") }
	if !isJSON(part) {
		_, part, _ = strings.Cut(strings.TrimLeft(part, "\n"), "\n")
	}
	if !isJSON(part) {
		return nil
	}
	decoder := jsontext.NewDecoder(strings.NewReader(part), jsontext.AllowInvalidUTF8(true))
	for {
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		results = append(results, resultsInValue(value, 0)...)
	}
	if strings.TrimSpace(part[decoder.InputOffset():]) != "" {
		return nil
	}
	return results
}

// resultsInValue also looks inside the lists and objects in which a script gathers results.
func resultsInValue(value jsontext.Value, depth int) (results []output) {
	const deepest = 3
	var result struct {
		Chunk   string  `json:"chunk_id"`
		Output  *string `json:"output"`
		Code    *int    `json:"exit_code"`
		Process *int    `json:"session_id"`
	}
	decodeIfObject(value, &result)
	if result.Chunk != "" || result.Output != nil && (result.Code != nil || result.Process != nil) {
		out := output{code: result.Code, isWhole: result.Output != nil, isStatus: result.Output == nil}
		if out.isWhole {
			out.text = (*result.Output)[len(cutWarning().FindString(*result.Output)):]
		}
		if result.Process != nil {
			out.process = strconv.Itoa(*result.Process)
		}
		return []output{out}
	}
	if depth == deepest || value.Kind() != '{' && value.Kind() != '[' {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowInvalidUTF8(true))
	// The value is valid, so only its end stops the reading.
	_, _ = decoder.ReadToken()
	for inner, err := decoder.ReadValue(); err == nil; inner, err = decoder.ReadValue() {
		results = append(results, resultsInValue(inner, depth+1)...)
	}
	return results
}

// withStatusLines takes the lines of status off the end of a text.
func withStatusLines(part string) (out output) {
	const longestStatus = 40
	for range 2 {
		trimmed := strings.TrimRight(part, "\n")
		start := strings.LastIndexByte(trimmed, '\n') + 1
		if len(trimmed)-start > longestStatus {
			break
		}
		status := statusLine().FindStringSubmatch(trimmed[start:])
		if status == nil {
			break
		}
		part, out.isStatus = trimmed[:start], strings.TrimSpace(trimmed[:start]) == ""
		switch number, err := strconv.Atoi(status[2]); {
		case err != nil:
		case strings.EqualFold(status[1], "exit"):
			out.code = &number
		default:
			out.process = status[2]
		}
	}
	out.text = part
	return out
}

// joinStatuses gives each status that was printed by itself to its output. A script prints them all before, or all after.
func joinStatuses(outputs []output) (joined []output) {
	areBefore := len(outputs) > 0 && outputs[0].isStatus
	start := 0
	for i := range outputs {
		isLast := i+1 == len(outputs)
		if isLast || areBefore && !outputs[i].isStatus || !areBefore && !outputs[i+1].isStatus {
			joined, start = append(joined, merged(outputs[start:i+1])), i+1
		}
	}
	return joined
}

// merged takes several outputs for those of one command.
func merged(outputs []output) (all output) {
	var text strings.Builder
	for _, out := range outputs {
		// One process's output goes on where it stopped. What else is printed starts a line.
		if text.Len() > 0 && out.text != "" && !out.isWhole && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
		text.WriteString(out.text)
		all.code, all.process = cmp.Or(out.code, all.code), cmp.Or(out.process, all.process)
		all.isWhole = all.isWhole || out.isWhole
	}
	if all.code != nil {
		all.process = ""
	}
	all.text = text.String()
	return all
}

// divided gives each of a number of commands its output, or returns nil if they cannot be told apart.
func divided(outputs []output, commands int) (each []output) {
	whole := slices.DeleteFunc(slices.Clone(outputs), func(out output) bool { return !out.isWhole })
	switch {
	case commands == 1:
		return []output{merged(outputs)}
	case len(whole) == commands:
		return whole
	case len(whole) > 0 || len(outputs) == 0 || len(outputs)%commands != 0:
		return nil
	}
	for group := range slices.Chunk(outputs, len(outputs)/commands) {
		each = append(each, merged(group))
	}
	return each
}
