// Package ask has each question once. Its declaration gives the command's flags, the route with its OpenAPI entry,
// and the MCP tool with its schema, so the three cannot differ. Its lookup reads the records of any kind of store.
package ask

import (
	"context"
	"net/url"
	"slices"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask/param"
	"egg-checkpoint/internal/blame"
	"egg-checkpoint/internal/cost"
)

// All lists the questions, in the order that an agent should consider them.
func All() []Question {
	return []Question{Brief, List, Show, Transcript, Search, Errors, Context, Cost, Timeline, Blame, Review, Writers, Trails, Activity}
}

// Offered lists the questions that have a command and a tool.
func Offered() []Question {
	return slices.DeleteFunc(All(), func(q Question) bool { return q.Describe().RouteOnly })
}

// Description is what the fronts need to know to offer a question.
type Description struct {
	// Name is that of the command and of the tool.
	Name string
	// Summary is one line without a full stop. Detail adds what every asker should know.
	Summary, Detail string
	// Route is the path of its GET route.
	Route string
	// Paged names the keys of the answer whose lists a tool gives in pages.
	Paged []string
	// RouteOnly marks a lookup that our client needs of a server. It has no command and no tool.
	RouteOnly bool
}

// Request is a question's input.
type Request interface {
	// Params declares the request's fields, bound to this request.
	Params() []param.Param
}

// Declaration is one question, with the types of its request and its answer.
type Declaration[R Request, A Answer] struct {
	Description
	// Defaults returns a new request, as it is when nothing is given.
	Defaults func() R
	Answer   func(context.Context, *Env, R) (A, error)
}

// Question is a Declaration of any types, for the fronts that treat all alike.
type Question interface {
	Describe() Description
	NewRequest() Request
	// Ask takes a request that NewRequest made.
	Ask(context.Context, *Env, Request) (Answer, error)
	// NoAnswer returns a nil answer, for its type.
	NoAnswer() Answer
}

// Describe implements Question.
func (d Declaration[R, A]) Describe() Description { return d.Description }

// NewRequest implements Question.
func (d Declaration[R, A]) NewRequest() Request { return d.Defaults() }

// Ask implements Question.
func (d Declaration[R, A]) Ask(ctx context.Context, env *Env, request Request) (Answer, error) {
	return d.Answer(ctx, env, request.(R))
}

// NoAnswer implements Question.
func (Declaration[R, A]) NoAnswer() Answer {
	var none A
	return none
}

// Env is what a question is answered with.
type Env struct {
	Store Answerer
	// Now is in the asker's time zone.
	Now    time.Time
	Prices func() (*cost.Prices, error)
	// Strict says that the asker wants no verdict that is in doubt.
	Strict bool
	// Machine is nil on a server, which knows nothing of where its client works.
	Machine Machine
}

// Machine is what the asker's own machine knows besides the store.
type Machine interface {
	// Commit returns the SHA that git gives a name, such as HEAD.
	Commit(ctx context.Context, name string) (string, error)
	// Checkout returns the working tree that the asker is in.
	Checkout() (blame.Checkout, error)
	// Repo returns the owner/name of that checkout, or "".
	Repo(ctx context.Context) string
	// Repos returns every name that its repository is known by.
	Repos(ctx context.Context) []string
	// HistoryFolder is where what was read of a checkout's history can be kept, or "".
	HistoryFolder() string
	// CurrentWork selects the checkpoints of the work at hand. It is empty if nothing tells what that is.
	CurrentWork(ctx context.Context) checkpoint.Filter
	// ResumeCommand returns the shell command that goes on with a checkpoint's session, or "" if its transcript is not here.
	ResumeCommand(of *checkpoint.Header) string
	// HasUndelivered reports whether checkpoints wait in the spool.
	HasUndelivered() bool
	// EachUndelivered passes on those of them that wait for the asker's store. It goes on after an error, and returns the first.
	EachUndelivered(ctx context.Context, visit func(*checkpoint.Checkpoint) error) error
	// Uncaptured lists the programs whose work in the checkout is known not to have reached the store.
	Uncaptured(ctx context.Context) []Uncaptured
	// AwaitDelivery waits for a delivery that is under way, and reports whether the store is worth asking again.
	AwaitDelivery(ctx context.Context) bool
}

// Uncaptured is a program whose sessions a store lacks, with the cause as a clause.
type Uncaptured struct{ Program, Why string }

// Read fills a request from named values, which may also name the time zone.
func (env *Env) Read(request Request, values url.Values) error {
	zone := env.Now.Location()
	err := param.Read([]param.Param{param.Zone(&zone)}, values, env.Now)
	if err != nil {
		return err
	}
	env.Now = env.Now.In(zone)
	return param.Read(request.Params(), values, env.Now)
}

// Condensed is an answer with a shorter form for an agent, which pays for every word.
type Condensed interface {
	Condense(env *Env) (Answer, error)
}

// Judged is an answer that may be a failure even though it can be shown.
type Judged interface {
	// Failure is nil unless the answer cannot give the verdict that was asked for.
	Failure() error
}

// Listing is a request for a list that a tool can fetch page by page.
type Listing interface {
	Listed() *ListLookup
}
