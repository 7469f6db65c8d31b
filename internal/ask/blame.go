package ask

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/blame"

	"egg-checkpoint/internal/text"
)

// BlameRequest is the request of Blame.
type BlameRequest struct {
	// File may end in a colon and a line's number.
	File, Revision string
	Lines          LineRange
	// Repo names a repository whose sessions count besides those of the checkout's own.
	Repo string
}

// Params implements Request.
func (r *BlameRequest) Params() []param.Param {
	file := param.Text(&r.File, "file", "FILE[:LINE]", "A file's path; with :LINE, the answer also tells that line's story").Needed()
	file.Positional = true
	lines := param.Param{
		Name: "lines", Short: "L", Placeholder: "START,END", Type: param.String,
		Usage: "Only these lines: 10,20 or 10,+5, with /pattern/ for either number, or :FUNCTION",
		Get:   func() string { return r.Lines.typed },
		Set:   func(value string, _ time.Time) error { return r.Lines.parse(value) },
	}
	return []param.Param{
		file, lines, param.Text(&r.Revision, "revision", "REV", "The file at this commit, instead of as it is on disk"),
		param.Text(&r.Repo, "repo", "OWNER/NAME", "Also the sessions of this repository, such as this one's earlier name"),
	}
}

// Blamed is the answer of Blame.
type Blamed struct {
	File string `json:"file"`
	// Stretches cover the lines that were asked for.
	Stretches []blame.Stretch `json:"stretches,omitzero"`
	// Story is set if one line was asked about, and a session is known to have written it.
	Story *blame.Story `json:"story,omitzero"`
	// Reason is the body of the message of that line's commit.
	Reason string `json:"commit_message,omitzero"`
	// Sessions, newest first, are those that edited the file. A server gives them instead of Stretches.
	Sessions []blame.Session `json:"sessions,omitzero"`
	// Line is the line that was asked about, or 0, and Subject is that of its commit. Text has all the file's lines.
	Subject string   `json:"-"`
	Line    int      `json:"-"`
	Text    []string `json:"-"`
	Meta
}

// Blame traces a file's lines to the sessions that wrote them.
var Blame = Declaration[*BlameRequest, *Blamed]{
	Description: Description{
		Name: "blame", Route: "/api/v1/blame", Paged: []string{"stretches"},
		Summary: "Find the conversation that wrote each line of a file",
		Detail:  "FILE:LINE also tells why: the request, plan, task and commit message.",
	},
	Defaults: func() *BlameRequest { return &BlameRequest{} },
	Answer: func(ctx context.Context, env *Env, r *BlameRequest) (*Blamed, error) {
		if env.Machine == nil {
			return blameWithoutCheckout(ctx, env, r)
		}
		checkout, err := env.Machine.Checkout()
		if err != nil {
			return nil, err
		}
		return blameIn(ctx, env, checkout, r)
	},
}

// Writers is the lookup behind Blame and Show, for a client that has the checkout.
var Writers = Declaration[*WritersLookup, *WriterList]{
	Description: Description{
		Name: "writers", Route: writersRoute, RouteOnly: true,
		Summary: "Look up the edits and commits that sessions made, by hash",
		Detail:  "The commands blame and show work out the hashes in a checkout, and match the answer against it.",
	},
	Defaults: func() *WritersLookup { return &WritersLookup{} },
	Answer: func(ctx context.Context, env *Env, r *WritersLookup) (*WriterList, error) {
		return env.Store.Writers(ctx, *r)
	},
}

func blameIn(ctx context.Context, env *Env, checkout blame.Checkout, r *BlameRequest) (*Blamed, error) {
	name, lines := r.File, r.Lines
	if parts := rangeSuffix().FindStringSubmatch(name); parts != nil && !checkout.Has(name) {
		return nil, fault.Usagef("for several lines, give --lines (-L) %s,%s and the file's name alone", parts[2], parts[3])
	}
	stem, line, isStory := cutLine(name)
	isStory = isStory && !checkout.Has(name)
	if isStory {
		if lines.typed != "" {
			return nil, fault.Usagef("give either FILE:LINE or --lines, not both")
		}
		name, lines = stem, LineRange{start: lineBound{number: line}, end: lineBound{number: line}}
		if line == 0 {
			return nil, fault.Usagef("lines count from 1")
		}
	}
	file, err := checkout.File(ctx, name, r.Revision)
	if err != nil {
		return nil, err
	}
	answer := &Blamed{File: file.Name}
	for _, line := range file.Lines {
		answer.Text = append(answer.Text, line.Text)
	}
	start, end, err := lines.within(answer.Text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", file.Name, err)
	}
	keys := append(blame.KeysOfLines(file.Lines), blame.FileKeys(file.Name)...)
	found, err := env.Store.Writers(ctx, WritersLookup{Keys: keys})
	if err != nil {
		return nil, err
	}
	trace := func(writers []blame.SessionWork) []blame.Stretch {
		return blame.Within(blame.TraceFile(file.Lines, writers), start, end)
	}
	own, leftAny := ownWriters(ctx, env, found.Writers, r.Repo)
	answer.Meta, answer.Stretches = found.Meta, trace(own)
	if leftAny {
		answer.nameOtherRepo(trace(found.Writers), found.Writers)
	}
	answer.explain(env, file)
	if isStory {
		answer.Line, answer.Subject = line, file.Lines[line-1].Origin.Subject
		return answer, answer.addStory(ctx, env, checkout, blame.FirstWriting(file.Lines, own, line))
	}
	return answer, nil
}

// ownWriters leaves out what was written in other repositories than the checkout's and any that are named.
func ownWriters(ctx context.Context, env *Env, writers []blame.SessionWork, named ...string) (own []blame.SessionWork, leftAny bool) {
	if !slices.ContainsFunc(writers, func(w blame.SessionWork) bool { return w.Repo != "" }) {
		return writers, false
	}
	repo := env.Machine.Repo(ctx)
	if repo == "" {
		return writers, false
	}
	return blame.OfRepos(writers, append(named, repo)...)
}

// nameOtherRepo says so if a line without a session has one among the stretches that every repository's sessions give.
func (b *Blamed) nameOtherRepo(ofAll []blame.Stretch, writers []blame.SessionWork) {
	isUnknown := func(s blame.Stretch) bool { return s.SessionID == "" }
	for _, stretch := range ofAll {
		by := slices.IndexFunc(writers, func(w blame.SessionWork) bool { return w.CheckpointID == string(stretch.CheckpointID) })
		if by >= 0 && slices.ContainsFunc(blame.Within(b.Stretches, stretch.Start, stretch.End), isUnknown) {
			b.Warn(Note, "a session of %s wrote some of the same lines there; if that is this repository, add --repo %[1]s", writers[by].Repo)
			return
		}
	}
}

// explain says what limits the answer, and why it has no session if it has none.
func (b *Blamed) explain(env *Env, file *blame.File) {
	switch {
	case file.Untracked:
		b.Warn(Note, "git does not track %s, so it is traced by its content alone", file.Name)
	case file.NoBlame != nil:
		b.Warn(Approximate, "git would not blame the file (%v), so it is traced by its content alone, without commits or earlier names",
			file.NoBlame)
	case file.Shallow:
		b.Warn(Approximate, "this clone is shallow, so its oldest commit stands for all earlier ones; `git fetch --unshallow` gets them")
	}
	switch {
	case slices.ContainsFunc(b.Stretches, func(s blame.Stretch) bool { return s.SessionID != "" }):
	case len(file.Lines) == 0:
		b.Notes = append(b.Notes, file.Name+" is empty.")
	case b.NoStore:
		b.Notes = append(b.Notes, fmt.Sprintf("There is no store in %s. `egg-checkpoint capture` records this checkout's sessions.", b.Store))
	default:
		b.Notes = append(b.Notes, fmt.Sprintf("No session in %s is known to have written this. `egg-checkpoint capture` adds new ones.", b.Store))
	}
	if env.Machine.HasUndelivered() {
		b.Notes = append(b.Notes, "Some sessions wait in the spool and were not searched: run `egg-checkpoint capture flush`.")
	}
}

func (b *Blamed) addStory(ctx context.Context, env *Env, checkout blame.Checkout, entry int) (err error) {
	stretch, topic := b.Stretches[0], blame.TopicOf(b.File, b.Text, b.Line)
	if stretch.Commit != "" {
		b.Reason, err = checkout.Reason(ctx, string(stretch.Commit), topic)
		if err != nil {
			b.Warn(Note, "the commit's message is not shown: %v", err)
		}
	}
	if stretch.SessionID == "" {
		if stretch.Commit != "" && !b.NoStore {
			b.Notes = append(b.Notes, fmt.Sprintf("`egg-checkpoint show %.12s` looks for the sessions behind its commit.", stretch.Commit))
		}
		return nil
	}
	shown, err := findCheckpoint(ctx, env, string(stretch.CheckpointID))
	if err != nil {
		return err
	}
	b.Absorb(shown.Meta)
	b.Story = blame.StoryOf(shown.Checkpoint, entry, topic)
	return nil
}

func blameWithoutCheckout(ctx context.Context, env *Env, r *BlameRequest) (*Blamed, error) {
	if _, _, hasLine := cutLine(r.File); hasLine || rangeSuffix().MatchString(r.File) || r.Revision != "" || r.Lines.typed != "" {
		err := fault.Usagef("%w", errNoLines)
		return nil, fault.WithNext(err, "Run `egg-checkpoint blame` in a checkout, with GATEWAY_URL set to this server.")
	}
	answer := &Blamed{File: path.Clean(r.File), Sessions: []blame.Session{}}
	found, err := env.Store.Writers(ctx, WritersLookup{Keys: blame.FileKeys(answer.File)})
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	writers, _ := blame.OfRepos(found.Writers, r.Repo)
	for _, writer := range writers {
		if !listed[writer.SessionID] && slices.ContainsFunc(writer.Edits, func(edit blame.Edit) bool { return edit.IsOf(answer.File) }) {
			listed[writer.SessionID], answer.Sessions = true, append(answer.Sessions, writer.Session)
		}
	}
	answer.Meta = found.Meta
	answer.Warn(Note, "%v; %s edited the file", errNoLines, text.Plural(len(answer.Sessions), "session"))
	return answer, nil
}

var errNoLines = errors.New("the server has no checkout, so it cannot trace lines or revisions")
