package codex

import (
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// A script over one of these limits is kept as it is written.
const (
	maxScriptBytes = 1 << 20
	maxToolUses    = 100
	maxCallDepth   = 8
	// Loops and variables repeat what a script says once. Written out, it may be freeWork and workFactor times its size.
	freeWork   = 64 << 10
	workFactor = 8
)

// scriptReader follows a script's constants, its loops over them and its own functions. It takes every branch, and any other loop once.
type scriptReader struct {
	uses      []toolUse
	variables map[string]value
	depth     int
	workLeft  int
}

// toolUsesIn returns the tools that a script calls, in order, or nothing if it cannot be read.
func toolUsesIn(code string) []toolUse {
	if len(code) > maxScriptBytes {
		return nil
	}
	tree, err := js.Parse(parse.NewInputString(code), js.Options{})
	if err != nil {
		return nil
	}
	r := &scriptReader{variables: map[string]value{}, workLeft: freeWork + workFactor*len(code)}
	js.Walk(r, tree)
	if r.workLeft < 0 || len(r.uses) > maxToolUses {
		return nil
	}
	return r.uses
}

func (r *scriptReader) spend(work int) bool {
	r.workLeft -= work
	return r.workLeft >= 0
}

// Enter implements js.IVisitor.
func (r *scriptReader) Enter(node js.INode) js.IVisitor {
	if !r.spend(1) {
		return nil
	}
	switch node := node.(type) {
	case *js.BindingElement:
		js.Walk(r, node.Default)
		r.bind(node.Binding, r.valueOf(node.Default))
	case *js.BinaryExpr:
		js.Walk(r, node.X)
		js.Walk(r, node.Y)
		if variable, isVariable := node.X.(*js.Var); isVariable && (node.Op == js.EqToken || node.Op == js.AddEqToken) {
			r.bind(variable, r.valueOf(node))
		}
	case *js.IfStmt:
		js.Walk(r, node.Cond)
		js.Walk(r, node.Body)
		js.Walk(r, node.Else)
	case *js.ForOfStmt:
		r.loop(node)
	case *js.CallExpr:
		r.call(node)
	case *js.FuncDecl:
		if node.Name != nil {
			r.bind(node.Name, r.valueOf(node))
		}
	case *js.ArrowFunc:
		// It is read where it is called.
	default:
		return r
	}
	return nil
}

// Exit implements js.IVisitor.
func (*scriptReader) Exit(js.INode) {}

func (r *scriptReader) loop(loop *js.ForOfStmt) {
	js.Walk(r, loop.Value)
	declared, isDeclared := loop.Init.(*js.VarDecl)
	for _, item := range itemsOf(r.valueOf(loop.Value)) {
		if isDeclared && len(declared.List) == 1 {
			r.bind(declared.List[0].Binding, item)
		}
		js.Walk(r, loop.Body)
		if r.workLeft < 0 {
			return
		}
	}
}

// itemsOf gives one unknown item for a list that is not known, or that is filled later.
func itemsOf(list value) []value {
	if len(list.items) == 0 {
		return []value{{}}
	}
	return list.items
}

func (r *scriptReader) call(call *js.CallExpr) {
	js.Walk(r, call.X)
	var arguments []value
	for _, argument := range call.Args.List {
		js.Walk(r, argument.Value)
		arguments = append(arguments, r.valueOf(argument.Value))
	}
	method, isMethod := call.X.(*js.DotExpr)
	switch {
	case !isMethod:
		r.invoke(r.valueOf(call.X), arguments...)
	case len(arguments) == 0:
	case variableName(method.X) == "tools":
		r.uses = append(r.uses, toolUse{method.Y.String(), arguments[0]})
	case arguments[0].function != nil:
		// It is map, forEach, then or their like.
		for _, item := range itemsOf(r.valueOf(method.X)) {
			r.invoke(arguments[0], item)
		}
	}
}

func (r *scriptReader) invoke(callee value, arguments ...value) {
	if !r.spend(1) || callee.function == nil || r.depth == maxCallDepth {
		return
	}
	for i, parameter := range callee.function.Params.List {
		if i < len(arguments) {
			r.bind(parameter.Binding, arguments[i])
		} else {
			r.bind(parameter.Binding, r.valueOf(parameter.Default))
		}
	}
	r.depth++
	js.Walk(r, &callee.function.Body)
	r.depth--
}

func (r *scriptReader) bind(binding js.IBinding, to value) {
	if !r.spend(1) {
		return
	}
	switch binding := binding.(type) {
	case *js.Var:
		r.variables[variableName(binding)] = to
	case *js.BindingArray:
		for i, element := range binding.List {
			r.bind(element.Binding, to.item(i))
		}
	case *js.BindingObject:
		for _, item := range binding.List {
			r.bind(item.Value.Binding, to.fields[keyOf(item.Key)])
		}
	}
}

// variableName returns "" for anything but a variable.
func variableName(expression js.IExpr) string {
	if variable, isVariable := expression.(*js.Var); isVariable {
		return string(variable.Name())
	}
	return ""
}

func keyOf(key *js.PropertyName) string {
	if key == nil {
		return ""
	}
	return strings.Trim(string(key.Literal.Data), `"'`)
}
