package layout

import (
	"bytes"
	"cmp"
	"encoding"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/go-json-experiment/json"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/checkpoint/jsonscan"
)

// encoder writes a store's style of JSON in one pass. It walks plain structs, lists and strings itself,
// since they hold nearly all of a checkpoint's bytes. The library encodes any other value, which is then laid out.
type encoder struct {
	out []byte
	err error
}

var labelType = reflect.TypeFor[checkpoint.Label]()

func (e *encoder) value(v reflect.Value, depth int) {
	shape := shapeOf(v.Type())
	switch kind := v.Kind(); {
	case v.Type() == labelType && v.Len() == 0, kind == reflect.Pointer && v.IsNil():
		e.out = append(e.out, "null"...)
	case kind == reflect.Pointer:
		e.value(v.Elem(), depth)
	case !shape.isPlain:
		e.other(v.Interface(), depth)
	case kind == reflect.String:
		e.out = jsonscan.AppendQuoteASCII(e.out, v.String())
	case kind == reflect.Slice:
		e.out = append(e.out, '[')
		for i := range v.Len() {
			e.startEntry(depth + 1)
			e.value(v.Index(i), depth+1)
		}
		e.close(']', depth)
	default:
		e.out = append(e.out, '{')
		for _, f := range shape.fields {
			if member := v.FieldByIndex(f.index); !f.omitZero || !member.IsZero() {
				e.startEntry(depth + 1)
				e.out = append(jsonscan.AppendQuoteASCII(e.out, f.name), ": "...)
				e.value(member, depth+1)
			}
		}
		e.close('}', depth)
	}
}

func (e *encoder) other(value any, depth int) {
	var data []byte
	var err error
	if own, ok := value.(json.Marshaler); ok {
		data, err = own.MarshalJSON()
	} else {
		data, err = json.Marshal(value, verbatim)
	}
	e.err = cmp.Or(e.err, err)
	e.raw(data, depth)
}

// raw lays out JSON, and keeps its strings and numbers as they are written.
func (e *encoder) raw(data []byte, depth int) {
	from := jsonscan.New(data)
	switch from.Peek() {
	case '{':
		var members []rawMember
		for name := range from.QuotedMembers() {
			members = append(members, rawMember{utf16.Encode([]rune(jsonscan.Unquote(name))), name, from.Raw()})
		}
		slices.SortStableFunc(members, func(a, b rawMember) int {
			return cmp.Or(slices.Compare(a.order, b.order), bytes.Compare(a.value, b.value))
		})
		e.out = append(e.out, '{')
		for _, member := range members {
			e.startEntry(depth + 1)
			e.out = append(jsonscan.AppendASCII(e.out, member.name), ": "...)
			e.checked(member.value, depth+1)
		}
		e.close('}', depth)
	case '[':
		e.out = append(e.out, '[')
		for range from.Elements() {
			e.startEntry(depth + 1)
			e.checked(from.Raw(), depth+1)
		}
		e.close(']', depth)
	default:
		e.out = jsonscan.AppendASCII(e.out, from.Raw())
	}
	e.err = cmp.Or(e.err, from.End())
}

type rawMember struct {
	order       []uint16
	name, value []byte
}

// checked is raw for a value that has been scanned.
func (e *encoder) checked(data []byte, depth int) {
	if e.err == nil && len(data) > 0 && (data[0] == '{' || data[0] == '[') {
		e.raw(data, depth)
	} else {
		e.out = jsonscan.AppendASCII(e.out, data)
	}
}

func (e *encoder) hasEntries() bool {
	last := e.out[len(e.out)-1]
	return last != '{' && last != '['
}

func (e *encoder) startEntry(depth int) {
	if e.hasEntries() {
		e.out = append(e.out, ',')
	}
	e.newLine(depth)
}

func (e *encoder) close(bracket byte, depth int) {
	if e.hasEntries() {
		e.newLine(depth)
	}
	e.out = append(e.out, bracket)
}

func (e *encoder) newLine(depth int) {
	e.out = append(e.out, '\n')
	for range depth {
		e.out = append(e.out, ' ', ' ')
	}
}

// shape says whether the encoder can walk a type, and has a struct's fields in the order of their names.
type shape struct {
	isPlain bool
	fields  []field
}

type field struct {
	name     string
	index    []int
	omitZero bool
}

// shapes has the *shape of each reflect.Type that has been met.
var shapes sync.Map

func shapeOf(t reflect.Type) *shape {
	if known, found := shapes.Load(t); found {
		return known.(*shape)
	}
	s := &shape{}
	switch {
	case t != labelType && encodesItself(t):
	case t.Kind() == reflect.Struct:
		s.fields, s.isPlain = plainFields(t)
	default:
		s.isPlain = t.Kind() == reflect.String || t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8
	}
	shapes.Store(t, s)
	return s
}

func encodesItself(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.MarshalerTo](), reflect.TypeFor[encoding.TextMarshaler](),
	}, reflect.PointerTo(t).Implements)
}

// plainFields is not ok for a struct that needs more of the library's rules than distinct names, embedding and omitzero.
func plainFields(t reflect.Type) (fields []field, ok bool) {
	for f := range t.Fields() {
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		knowsZero := reflect.PointerTo(f.Type).Implements(reflect.TypeFor[interface{ IsZero() bool }]())
		switch {
		case f.Anonymous && f.Tag == "" && f.Type.Kind() == reflect.Struct && shapeOf(f.Type).isPlain:
			for _, inner := range shapeOf(f.Type).fields {
				fields = append(fields, field{inner.name, slices.Concat(f.Index, inner.index), inner.omitZero})
			}
		case !f.IsExported() || name == "" || name == "-" || knowsZero || option != "" && option != "omitzero":
			return nil, false
		default:
			fields = append(fields, field{name, f.Index, option != ""})
		}
	}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	distinct := slices.CompactFunc(slices.Clone(fields), func(a, b field) bool { return a.name == b.name })
	return fields, len(distinct) == len(fields)
}
