package verify

import (
	"context"
	"path"
	"strconv"
	"strings"

	"egg-checkpoint/internal/text"
)

// messageOf puts the text in a tag, by which readers of the transcript know that the person did not type it.
func messageOf(file, advice string) string {
	return "<egg-checkpoint-verify>\nYou edited " + quote(file) + ", and no test run is recorded after that.\n" +
		"Run the tests that cover your change. If there are none, or they should not be run now, say that it is untested.\n" +
		advice + "</egg-checkpoint-verify>"
}

// adviceFor names a command on a line of its own, or is empty. It prefers the session's own, and then one for the file's folder.
func (v Verifier) adviceFor(ctx context.Context, file string, own testCommands) string {
	folder := path.Dir(file)
	if command := own.ByFolder[folder]; command != "" {
		return "Earlier in this session, code in that folder was tested with " + quote(command) + "\n"
	} else if own.Last != "" {
		return "Earlier in this session, tests were run with " + quote(own.Last) + "\n"
	}
	var advice string
	for _, activity := range v.Earlier(ctx) {
		var theirs testCommands
		theirs.learn(activity.Events)
		if command := theirs.ByFolder[folder]; command != "" {
			return text.QuoteRecord("Code in that folder was tested with "+quote(command)) + "\n"
		} else if advice == "" && theirs.Last != "" {
			advice = text.QuoteRecord("Tests were last run with "+quote(theirs.Last)) + "\n"
		}
	}
	return advice
}

// quote keeps recorded text on one line and between quotation marks, and leaves no tag in it.
func quote(recorded string) string {
	return strings.ReplaceAll(strconv.Quote(text.Clip(recorded, longestCommand)), "<", "‹")
}
