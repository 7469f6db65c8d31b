package checkpoint

import "cmp"

// ForgottenTitle is the title of every marker.
const ForgottenTitle = "(forgotten)"

// IsMarker reports whether the checkpoint was forgotten.
func (h *Header) IsMarker() bool { return h.ForgottenAt != 0 }

// Marker returns what stays of a checkpoint that is forgotten at some time: its id, labels, times and spend.
// It is a checkpoint of format 2.0 without a transcript, so every reader's totals stay as they were.
// A field that is not named here is left out, so that a new one cannot keep words by mistake.
func (c *Checkpoint) Marker(at Time) *Checkpoint {
	marker := &Checkpoint{
		SchemaVersion: SchemaVersion, Header: c.Header, PushSHA: c.PushSHA, Session: c.Session, Usage: c.Usage,
		SessionStartedAt: c.SessionStartedAt, SessionEndedAt: c.SessionEndedAt, DeliveredBy: c.DeliveredBy, DeliveredAs: c.DeliveredAs,
	}
	marker.Title, marker.ForgottenAt = ForgottenTitle, cmp.Or(c.ForgottenAt, at)
	marker.Opening, marker.Entries = c.FindOpening(), c.OwnEntries()
	marker.Session.ContainerID = ""
	return marker
}
