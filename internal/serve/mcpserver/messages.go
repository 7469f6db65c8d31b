package mcpserver

import (
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/text"
)

// quoteOrFlag also matches what is in quotes, since a flag there is part of a whole command or of the asker's own text.
var quoteOrFlag = text.LazyRegexp("`[^`]*`" + `|"(?:[^"\\]|\\.)*"|\B--[a-z][a-z-]*`)

// forTool rewords a message of the command line for a tool. Flags that are its arguments, and commands that are tools, get those names.
func forTool(q ask.Question, message string) string {
	return quoteOrFlag().ReplaceAllStringFunc(message, func(found string) string {
		for _, p := range argumentsOf(q) {
			if found == "--"+p.Flag() {
				return "`" + p.Name + "`"
			}
		}
		for _, tool := range ask.Offered() {
			if name := tool.Describe().Name; found == "`egg-checkpoint "+name+"`" {
				return "the tool `" + name + "`"
			}
		}
		return found
	})
}

// gatherMessages puts the notes among the warnings, since an agent never sees stderr, and rewords both.
func gatherMessages(q ask.Question, meta *ask.Meta) {
	for _, note := range meta.Notes {
		meta.Warn(ask.Note, "%s", note)
	}
	meta.Notes = nil
	for i := range meta.Warnings {
		meta.Warnings[i].Message = forTool(q, meta.Warnings[i].Message)
	}
}
