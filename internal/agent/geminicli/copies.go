package geminicli

// When Gemini CLI compresses or shortens a chat, it writes the messages that it keeps again, under new ids and with only their text.
// A $patch that removes the old ids follows at once. Older versions write the new history as one $set.

// afterSummary is the reply that Gemini CLI puts in the model's name after the summary of a compression.
const afterSummary = "Got it. Thanks for the additional context!"

// mayBeCopy reports whether a message is new, and has nothing that a copy lacks.
func (r *reader) mayBeCopy(m *message) bool {
	isBare := m.Model == "" && m.Tokens == nil && m.Calls == nil && m.Typed == nil
	return isBare && m.ID != "" && !r.seen[m.ID] && (m.Type == "user" || m.Type == "gemini")
}

// readHeld reads the messages that were held back, once it is known that they are no copies.
func (r *reader) readHeld() {
	for _, m := range r.held {
		r.readMessage(m)
	}
	r.held = nil
}

// dropHeld keeps only the summary of a compression, since the other messages have been read under their first ids.
func (r *reader) dropHeld() {
	for i, m := range r.held {
		r.copies[m.ID] = true
		if i > 0 && m.Type == "gemini" && m.Content.String() == afterSummary && !r.IsLate(m.Timestamp) {
			r.Notice(r.held[i-1].Content.String(), "summary", m.Timestamp)
			r.Session.Unrecorded("the calls that compress a chat")
		}
	}
	r.held = nil
}
