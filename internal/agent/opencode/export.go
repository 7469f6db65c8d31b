package opencode

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/internal/agent"
	"egg-checkpoint/internal/agent/jsonl"
	"egg-checkpoint/internal/base/disk"
)

// An export is one session as a JSON object, with "info" and then "messages". A subagent has an export of its own.

type exportInfo struct {
	ID      string `json:"id"`
	Parent  string `json:"parentID"`
	Title   string `json:"title"`
	Version string `json:"version"`
	Folder  string `json:"directory"`
	Time    struct {
		Created int64 `json:"created"`
	} `json:"time"`
	// The others are OpenCode 2's.
	Location location  `json:"location"`
	Fork     *struct{} `json:"fork"`
	spend
}

// exportedMessage has Info and Parts in OpenCode 1. In OpenCode 2 it is an entry.
type exportedMessage struct {
	entryHead
	Info  jsontext.Value   `json:"info"`
	Parts []jsontext.Value `json:"parts"`
}

func isExport(path string) bool { return strings.HasSuffix(path, ".json") }

// exportLayout's root is a folder of exports. OpenCode has none of its own.
type exportLayout struct{}

func (exportLayout) Roots() ([]string, string)  { return nil, "" }
func (exportLayout) RootOf(file string) string  { return filepath.Dir(file) }
func (exportLayout) Files(root string) []string { return agent.Under(root, 0, isExport) }
func (exportLayout) IsTalk([]byte) bool         { return false }

func (exportLayout) Head(file string, peek agent.Peek) (head agent.Head, err error) {
	opening, err := peek()
	if err != nil {
		return head, err
	} else if !bytes.Contains(opening, []byte(`"ses_`)) {
		return head, agent.ErrForeign
	}
	err = openExport(file, func(info *exportInfo, _ *jsontext.Decoder) {
		head = agent.Head{ID: info.ID, Parent: info.Parent, Folder: info.Folder + info.Location.Folder}
	})
	return head, err
}

// openExport passes on an export's info, and a decoder that stands after it.
func openExport(path string, read func(*exportInfo, *jsontext.Decoder)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := jsontext.NewDecoder(disk.AsUTF8(file), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var info exportInfo
	if !hasTokens(decoder, "{", "info") || json.UnmarshalDecode(decoder, &info) != nil || !strings.HasPrefix(info.ID, "ses_") {
		return agent.ErrForeign
	}
	read(&info, decoder)
	return nil
}

func hasTokens(decoder *jsontext.Decoder, wanted ...string) bool {
	for _, text := range wanted {
		token, err := decoder.ReadToken()
		if err != nil || token.String() != text {
			return false
		}
	}
	return true
}

// readExports reads a session's export, and those of its subagents that lie beside it.
func (a *Agent) readExports(extent agent.Extent, into *agent.Reading) error {
	r := newReader()
	var own session
	exported := map[string]bool{}
	err := a.exports.ReadFamily(extent, into, func(t *agent.Thread) error {
		return openExport(t.File, func(info *exportInfo, decoder *jsontext.Decoder) {
			s := session{
				id: info.ID, folder: info.Folder + info.Location.Folder, title: info.Title, version: info.Version, created: info.Time.Created,
				isVersion2: info.Location.Folder != "", isFork: info.Fork != nil,
			}
			if s.isVersion2 {
				s.totals = info.spend
			}
			if !t.Subagent {
				own = s
			}
			exported[s.id] = true
			r.enter(t, s)
			r.readExported(s, decoder)
		})
	})
	if err != nil {
		return err
	}
	r.finish(own)
	for _, subagent := range r.subagents {
		if !exported[subagent] {
			r.Session.Unrecorded("a subagent that was not exported with its session")
		}
	}
	return nil
}

// readExported keeps the messages that stand before any damage.
func (r *reader) readExported(s session, decoder *jsontext.Decoder) {
	entries := r.startEntries(s, false)
	defer entries.end()
	isWhole := hasTokens(decoder, "messages", "[")
	for isWhole && decoder.PeekKind() != ']' {
		text, err := decoder.ReadValue()
		switch m := jsonl.Parse[exportedMessage](text); {
		case err != nil:
			isWhole = false
		case m == nil:
			r.Skip(text)
		case m.Info == nil:
			entries.read(m.entryHead, text, nil)
		default:
			r.readWithParts(s, m)
		}
	}
	if !isWhole {
		entries.unlisted = spend{}
		r.Skip(nil)
		r.Session.Unrecorded("the end of an export that is cut off")
	}
}

func (r *reader) readWithParts(s session, exported *exportedMessage) {
	head := jsonl.Parse[entryHead](exported.Info)
	if head == nil {
		r.Skip(exported.Info)
		return
	}
	m := r.startMessage(s, head.ID, head.Time.Created, exported.Info)
	if m == nil {
		return
	}
	for _, text := range exported.Parts {
		if part := jsonl.Parse[entryHead](text); part == nil || !r.readPart(m, part.ID, text) {
			r.Skip(text)
		}
	}
	r.endMessage(m)
}
