package codex

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// value is what an expression is known to be without running it. The zero value is an unknown one.
type value struct {
	text string
	// isText is true of numbers too. Where a part of the text is not known, it reads ${name}.
	isText   bool
	items    []value
	fields   map[string]value
	function *js.ArrowFunc
}

func (v value) field(name string) string { return v.fields[name].text }

func (v value) item(at int) value {
	if at < 0 || at >= len(v.items) {
		return value{}
	}
	return v.items[at]
}

func (r *scriptReader) valueOf(expression js.IExpr) (v value) {
	if !r.spend(1) {
		return v
	}
	switch e := expression.(type) {
	case *js.Var:
		v = r.variables[variableName(e)]
	case *js.GroupExpr:
		v = r.valueOf(e.X)
	case *js.DotExpr:
		v = r.valueOf(e.X).fields[e.Y.String()]
	case *js.IndexExpr:
		if at, err := strconv.Atoi(r.valueOf(e.Y).text); err == nil {
			v = r.valueOf(e.X).item(at)
		}
	case *js.LiteralExpr:
		v = literalValue(e)
	case *js.TemplateExpr:
		v = r.templateValue(e)
	case *js.BinaryExpr:
		v = r.operationValue(e)
	case *js.CallExpr:
		v = r.joinedValue(e)
	case *js.ArrayExpr:
		for _, element := range e.List {
			v.items = append(v.items, r.valueOf(element.Value))
		}
	case *js.ObjectExpr:
		v.fields = map[string]value{}
		for _, property := range e.List {
			v.fields[keyOf(property.Name)] = r.valueOf(property.Value)
		}
	case *js.ArrowFunc:
		v.function = e
	case *js.FuncDecl:
		v.function = &js.ArrowFunc{Params: e.Params, Body: e.Body}
	}
	return v
}

func literalValue(literal *js.LiteralExpr) value {
	source := string(literal.Data)
	if literal.TokenType == js.StringToken {
		return value{text: unescaped(source[1 : len(source)-1]), isText: true}
	}
	return value{text: source, isText: true}
}

func (r *scriptReader) templateValue(template *js.TemplateExpr) value {
	read := unescaped
	if template.Tag != nil {
		// The one tag in use is String.raw.
		read = strings.Clone
	}
	var parts []string
	for _, part := range template.List {
		parts = append(parts, read(string(part.Value[1:len(part.Value)-len("${")])), r.textOf(part.Expr))
	}
	return r.joined(append(parts, read(string(template.Tail[1:len(template.Tail)-1]))), "")
}

func (r *scriptReader) operationValue(operation *js.BinaryExpr) value {
	switch operation.Op {
	case js.EqToken:
		return r.valueOf(operation.Y)
	case js.AddToken, js.AddEqToken:
		// A long sum leans to the left, and is joined in one go.
		var parts []string
		var rest js.IExpr = operation
		for sum := operation; sum != nil && (sum == operation || sum.Op == js.AddToken); sum, _ = rest.(*js.BinaryExpr) {
			parts, rest = append(parts, r.textOf(sum.Y)), sum.X
		}
		parts = append(parts, r.textOf(rest))
		slices.Reverse(parts)
		return r.joined(parts, "")
	}
	return value{}
}

// joinedValue knows one method: the join of a list.
func (r *scriptReader) joinedValue(call *js.CallExpr) value {
	method, isMethod := call.X.(*js.DotExpr)
	if !isMethod || method.Y.String() != "join" || len(call.Args.List) != 1 {
		return value{}
	}
	var parts []string
	for _, item := range itemsOf(r.valueOf(method.X)) {
		if !r.spend(1) || !item.isText {
			return value{}
		}
		parts = append(parts, item.text)
	}
	return r.joined(parts, r.textOf(call.Args.List[0].Value))
}

func (r *scriptReader) joined(parts []string, separator string) value {
	for _, part := range parts {
		if !r.spend(len(part) + len(separator)) {
			return value{}
		}
	}
	return value{text: strings.Join(parts, separator), isText: true}
}

func (r *scriptReader) textOf(expression js.IExpr) string {
	if v := r.valueOf(expression); v.isText {
		return v.text
	}
	return "${" + cmp.Or(variableName(expression), "…") + "}"
}

// unescaped reads the inside of a string in JavaScript, whose escapes are nearly Go's.
func unescaped(source string) string {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(source, `\`)
		text.WriteString(before)
		if !found || after == "" {
			return text.String()
		}
		char, _, rest, err := strconv.UnquoteChar(source[len(before):], 0)
		switch {
		case err == nil:
			text.WriteRune(char)
			source = rest
		case after[0] == '\n':
			source = after[1:]
		default:
			text.WriteByte(after[0])
			source = after[1:]
		}
	}
}
