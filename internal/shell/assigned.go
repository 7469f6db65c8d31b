package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// AssignedSteps returns the steps whose output a command puts in a variable, as in `out=$(make)`. Parse leaves those out.
func AssignedSteps(command string) []Step {
	if !strings.Contains(command, "=$(") && !strings.Contains(command, `="$(`) {
		return nil
	}
	r := &stepReader{parser: newParser(command), source: command}
	file := r.parse(command)
	if file == nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		assignment, isAssignment := node.(*syntax.Assign)
		if isAssignment && assignment.Value != nil {
			r.addSubstitutions(assignment.Value.Parts)
		}
		return !isAssignment
	})
	if r.err != nil {
		return nil
	}
	return r.Steps
}

func (r *stepReader) addSubstitutions(parts []syntax.WordPart) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.DblQuoted:
			r.addSubstitutions(part.Parts)
		case *syntax.CmdSubst:
			r.folder = ""
			r.addList(part.Stmts, Step{ExitHidden: true, Redirected: true})
		}
	}
}
