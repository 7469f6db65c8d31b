package index

import (
	"math"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// Encode appends a value to data. It writes a struct's fields in order and without their names, so a new field needs no code,
// but does need a new Version. It takes texts, numbers and flags, and pointers, slices, arrays and structs of those.
func Encode[T any](data []byte, value *T) []byte {
	e := Encoder(data)
	e.value(reflect.ValueOf(value).Elem())
	return e
}

// Decode is the inverse of Encode. The value's texts share data's memory, so that reading many records copies nothing.
func Decode[T any](data []byte, into *T) error {
	d := Decoder{rest: data}
	d.value(reflect.ValueOf(into).Elem())
	return d.Err()
}

func (e *Encoder) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		e.String(v.String())
	case reflect.Bool:
		e.Bool(v.Bool())
	case reflect.Float64:
		e.Uint(math.Float64bits(v.Float()))
	case reflect.Int, reflect.Int32, reflect.Int64:
		e.Int(v.Int())
	case reflect.Uint8, reflect.Uint32, reflect.Uint64:
		e.Uint(v.Uint())
	case reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			e.value(v.FieldByIndex(f.index))
		}
	case reflect.Pointer:
		e.Bool(!v.IsNil())
		if !v.IsNil() {
			e.value(v.Elem())
		}
	case reflect.Slice:
		e.slice(v)
	case reflect.Array:
		e.items(v)
	default:
		panic("index cannot encode a " + v.Type().String())
	}
}

// slice writes one more than the length, and 0 for nil, since JSON tells those apart.
func (e *Encoder) slice(v reflect.Value) {
	switch {
	case v.Type().Elem().Kind() == reflect.Uint8:
		e.Bytes(v.Bytes())
	case v.IsNil():
		e.Count(0)
	default:
		e.Count(v.Len() + 1)
		e.items(v)
	}
}

func (e *Encoder) items(v reflect.Value) {
	for i := range v.Len() {
		e.value(v.Index(i))
	}
}

func (d *Decoder) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(d.String())
	case reflect.Bool:
		v.SetBool(d.Bool())
	case reflect.Float64:
		v.SetFloat(math.Float64frombits(d.Uint()))
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(d.Int())
	case reflect.Uint8, reflect.Uint32, reflect.Uint64:
		v.SetUint(d.Uint())
	case reflect.Struct:
		d.fields(v)
	case reflect.Pointer:
		if d.Bool() {
			v.Set(reflect.New(v.Type().Elem()))
			d.value(v.Elem())
		}
	case reflect.Slice:
		d.slice(v)
	case reflect.Array:
		d.items(v)
	default:
		panic("index cannot decode a " + v.Type().String())
	}
}

// fields sets the commonest kinds directly, since a question may decode every summary of a store.
func (d *Decoder) fields(v reflect.Value) {
	start := v.Addr().UnsafePointer()
	for _, f := range fieldsOf(v.Type()) {
		switch at := unsafe.Add(start, f.offset); f.kind {
		case reflect.String:
			*(*string)(at) = d.String()
		case reflect.Int64:
			*(*int64)(at) = d.Int()
		case reflect.Int:
			*(*int)(at) = int(d.Int())
		case reflect.Bool:
			*(*bool)(at) = d.Bool()
		default:
			d.value(v.FieldByIndex(f.index))
		}
	}
}

type field struct {
	offset uintptr
	kind   reflect.Kind
	index  []int
}

var knownFields sync.Map

// fieldsOf lists a struct's fields, with those of the structs inside it in their place.
func fieldsOf(t reflect.Type) []field {
	known, found := knownFields.Load(t)
	if !found {
		known, _ = knownFields.LoadOrStore(t, listFields(t))
	}
	return known.([]field)
}

func listFields(t reflect.Type) (fields []field) {
	for outer := range t.Fields() {
		if outer.Type.Kind() != reflect.Struct {
			fields = append(fields, field{outer.Offset, outer.Type.Kind(), outer.Index})
			continue
		}
		for _, inner := range fieldsOf(outer.Type) {
			inner.offset, inner.index = outer.Offset+inner.offset, slices.Concat(outer.Index, inner.index)
			fields = append(fields, inner)
		}
	}
	return fields
}

func (d *Decoder) slice(v reflect.Value) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		v.SetBytes(d.Bytes())
		return
	}
	switch length := d.atMostRest(d.Count() - 1); {
	case length == 0:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	case length > 0:
		v.Grow(length)
		v.SetLen(length)
		d.items(v)
	}
}

func (d *Decoder) items(v reflect.Value) {
	for i := range v.Len() {
		d.value(v.Index(i))
	}
}
