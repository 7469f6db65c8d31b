package session

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/text"
)

// Steps is how an agent's to-do list stood at the end.
type Steps struct {
	Left    []string `json:"left,omitzero"`
	Dropped []string `json:"dropped,omitzero"`
	Done    int      `json:"done"`
	// At is when the list last changed.
	At checkpoint.Time `json:"timestamp"`
}

// step is one item of a to-do list, in the spellings of every agent.
type step struct {
	Content     string `json:"content"`
	Step        string `json:"step"`
	Subject     string `json:"subject"`
	Title       string `json:"title"`
	Text        string `json:"text"`
	Description string `json:"description"`
	Status      string `json:"status"`
}

func (s step) name() string {
	return cmp.Or(s.Content, s.Step, s.Subject, s.Title, s.Text, s.Description)
}

// todoList follows the calls that write a list whole, and those that change one step.
type todoList struct {
	steps []*step
	byID  map[string]*step
	// created counts the steps that were added one by one, which is the id of the last.
	created int
}

// StepsOf follows the main agent's to-do and plan tools. A subagent's list ends with its task.
func StepsOf(calls []checkpoint.ToolCall) (steps Steps) {
	list := &todoList{byID: map[string]*step{}}
	for i := range calls {
		if call := &calls[i]; !call.Subagent && !call.Failed() && list.follow(call) {
			steps.At = call.Timestamp
		}
	}
	for _, s := range list.steps {
		name := text.Clip(s.name(), shortQuote)
		switch strings.ToLower(s.Status) {
		case "completed", "done", "closed":
			steps.Done++
		case "cancelled", "canceled":
			steps.Dropped = append(steps.Dropped, name)
		case "deleted":
		default:
			steps.Left = append(steps.Left, name)
		}
	}
	return steps
}

// follow applies a call to the list, and reports whether it was about the list.
func (l *todoList) follow(call *checkpoint.ToolCall) bool {
	switch call.Name {
	case "TodoWrite", "todowrite", "write_todos", "update_plan", "update_todo":
		return l.replace(call.Parameters)
	case "TaskCreate":
		return l.change(call, "create")
	case "TaskUpdate":
		return l.change(call, "update")
	case "todo":
		return l.change(call, "")
	case "sql":
		return l.followSQL(call.Subject())
	}
	return false
}

var checkbox = text.LazyRegexp(`(?m)^\s*(?:[-*]|\d+\.) \[(.)\] +(.+)$`)

// replace takes a whole list: as objects, or as a checklist in Markdown.
func (l *todoList) replace(parameters []byte) bool {
	var objects struct {
		Todos []step `json:"todos"`
		Plan  []step `json:"plan"`
	}
	var checklist struct {
		Todos string `json:"todos"`
	}
	isChecklist := checkpoint.Decode(parameters, &checklist) == nil && checklist.Todos != ""
	if !isChecklist && (checkpoint.Decode(parameters, &objects) != nil || objects.Todos == nil && objects.Plan == nil) {
		return false
	}
	l.steps = nil
	for _, s := range slices.Concat(objects.Todos, objects.Plan) {
		l.add("", s)
	}
	for _, item := range checkbox().FindAllStringSubmatch(checklist.Todos, -1) {
		s := step{Text: item[2]}
		if strings.EqualFold(item[1], "x") {
			s.Status = "done"
		}
		l.add("", s)
	}
	return true
}

func (l *todoList) add(id string, s step) {
	if s.name() != "" {
		l.steps, l.byID[id] = append(l.steps, &s), &s
	}
}

var createdID = text.LazyRegexp(`#(\d+)`)

// change adds or changes one step. Without an action, the call's parameters name it.
func (l *todoList) change(call *checkpoint.ToolCall, action string) bool {
	var changed step
	var given struct {
		Action string           `json:"action"`
		TaskID checkpoint.Label `json:"taskId"`
		ID     int              `json:"id"`
	}
	if checkpoint.Decode(call.Parameters, &changed) != nil || checkpoint.Decode(call.Parameters, &given) != nil {
		return false
	}
	known := l.byID[cmp.Or(string(given.TaskID), strconv.Itoa(given.ID))]
	switch action = cmp.Or(action, given.Action); {
	case action == "create" || action == "add":
		l.created++
		id := strconv.Itoa(l.created)
		if found := createdID().FindStringSubmatch(string(call.Result)); found != nil {
			id = found[1]
		}
		l.add(id, changed)
	case action == "clear":
		l.steps, l.created = nil, 0
	case known == nil:
		return false
	case action == "update":
		known.Subject, known.Status = cmp.Or(changed.Subject, known.Subject), cmp.Or(changed.Status, known.Status)
	case action == "delete":
		known.Status = "deleted"
	case action == "toggle" && known.Status == "done":
		known.Status = ""
	case action == "toggle":
		known.Status = "done"
	default:
		return false
	}
	return true
}
