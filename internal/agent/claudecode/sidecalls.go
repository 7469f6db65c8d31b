package claudecode

import (
	"cmp"
	"os"
	"path/filepath"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
)

// Recent versions record the calls that are no part of the conversation, such as that of /compact, beside the subagents' files.
// A call is a line that was sent, which has the model, and a later one that came, which has the usage.

type sideCall struct {
	UUID       string          `json:"uuid"`
	Parent     string          `json:"parentUuid"`
	Timestamp  checkpoint.Time `json:"timestamp"`
	Branch     string          `json:"gitBranch"`
	Attachment struct {
		Source string `json:"source"`
		Sent   struct {
			Model string `json:"model"`
		} `json:"sent"`
		Came struct {
			RequestID string `json:"requestId"`
			Usage     *usage `json:"usage"`
		} `json:"came"`
	} `json:"attachment"`
}

func sideCallsOf(transcript, session string) (files []string) {
	if !isFileName(session) {
		return nil
	}
	dir := filepath.Join(filepath.Dir(transcript), session, "subagents", "model-calls")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".record" && entry.Type().IsRegular() {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

func (a *account) readSideCalls(session *agent.Session, file string, until checkpoint.Time) error {
	// Calls may overlap, so each line takes the model of the one that it follows.
	models := map[string]string{}
	return jsonl.Each(file, 0, func(text []byte) error {
		call := jsonl.Parse[sideCall](text)
		if call == nil {
			session.UnreadLines++
			return nil
		}
		came := call.Attachment.Came
		models[call.UUID] = cmp.Or(call.Attachment.Sent.Model, models[call.Parent])
		if came.Usage == nil || until != 0 && call.Timestamp > until || came.RequestID != "" && a.requests[came.RequestID] {
			return nil
		}
		if !came.Usage.isPossible() {
			session.UnreadLines++
			return nil
		}
		response := agent.Response{File: file, Subagent: true}
		response.At, response.Model = call.Timestamp, models[call.UUID]
		if call.Branch != "HEAD" {
			response.Branch = call.Branch
		}
		came.Usage.record(session, "side call "+cmp.Or(call.UUID, call.Timestamp.String()), response)
		if call.Attachment.Source == "compact" {
			a.compactionCalls++
		}
		return nil
	})
}
