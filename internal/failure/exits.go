package failure

import (
	"strings"
)

// readEchoedExits finds the checks whose hidden exit code an `echo` has printed, as in `make test >log; echo "exit=$?"`
// or `make test >log && echo passed`. Those are hidden no longer. It reports whether one of them failed.
func (s *script) readEchoedExits(output string) (anyFailed bool) {
	for i := 0; i+1 < len(s.steps); i++ {
		step, next := &s.steps[i], s.steps[i+1]
		if step.kind != Check || !step.ExitHidden || next.Words[0] != "echo" || next.Redirected {
			continue
		}
		if code := echoedExit(step, next, output); code != "" {
			step.ExitHidden = false
			anyFailed = anyFailed || code != "0"
		}
	}
	return anyFailed
}

// echoedExit returns "" unless exactly one line of the output can be the echo's.
func echoedExit(step *scriptStep, echo scriptStep, output string) (code string) {
	variable := "$?"
	if len(step.PipedTo) > 0 {
		variable = "${PIPESTATUS[0]}"
	}
	before, after, hasCode := strings.Cut(strings.Join(echo.Words[1:], " "), variable)
	if !hasCode && (!echo.AfterPass || len(step.PipedTo) > 0 || before == "") {
		return ""
	}
	found := 0
	for text := range strings.Lines(output[max(len(output)-maxEchoDistance, 0):]) {
		rest, hasStart := strings.CutPrefix(strings.TrimRight(text, "\r\n"), before)
		rest, hasEnd := strings.CutSuffix(rest, after)
		switch {
		case !hasStart || !hasEnd:
		case !hasCode && rest == "":
			code, found = "0", found+1
		case hasCode && rest != "" && len(rest) <= len("255") && strings.Trim(rest, "0123456789") == "":
			code, found = rest, found+1
		}
	}
	if found != 1 {
		return ""
	}
	return code
}

// maxEchoDistance is how much of the end of an output is searched for each echo.
const maxEchoDistance = 8 << 10
