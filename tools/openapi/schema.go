package openapi

import (
	"cmp"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/blame"
)

type schema struct {
	Ref      string   `yaml:"$ref,omitempty"`
	Type     string   `yaml:"type,omitempty"`
	Format   string   `yaml:"format,omitempty"`
	Nullable bool     `yaml:"nullable,omitempty"`
	Items    *schema  `yaml:"items,omitempty"`
	AllOf    []schema `yaml:"allOf,omitempty"`
}

// object is the schema of a struct.
type object struct {
	Required   []string
	Properties []property
}

type property struct {
	Name   string
	Schema *schema
}

const schemas = "#/components/schemas/"

// ownJSON has the types that write their own JSON.
var ownJSON = map[reflect.Type]*schema{
	reflect.TypeFor[checkpoint.Label]():  {Type: "string", Nullable: true},
	reflect.TypeFor[checkpoint.Number](): {Type: "integer", Nullable: true},
	reflect.TypeFor[checkpoint.Time]():   {Type: "string", Format: "date-time", Nullable: true},
	reflect.TypeFor[blame.Hashes]():      {Type: "string"},
	reflect.TypeFor[json.RawMessage]():   {Ref: schemas + "Checkpoint"},
}

// answerSchema adds the marks that a route puts on every answer.
func (d *document) answerSchema(answer reflect.Type) *schema {
	ref := d.schemaOf(answer)
	for _, mark := range []string{"stale", "incomplete"} {
		d.Schemas[nameOf(answer.Elem())].add(mark, &schema{Type: "boolean"}, true)
	}
	return ref
}

func nameOf(t reflect.Type) string { return path.Base(t.PkgPath()) + "." + t.Name() }

func (d *document) schemaOf(t reflect.Type) *schema {
	if known := ownJSON[t]; known != nil {
		return known
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.schemaOf(t.Elem())
	case reflect.Slice:
		return &schema{Type: "array", Items: d.schemaOf(t.Elem())}
	case reflect.String:
		return &schema{Type: "string"}
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Float64:
		return &schema{Type: "number"}
	case reflect.Struct:
		if d.Schemas[nameOf(t)] == nil {
			d.Schemas[nameOf(t)] = &object{}
			d.addFields(d.Schemas[nameOf(t)], t)
		}
		return &schema{Ref: schemas + nameOf(t)}
	}
	return &schema{Type: "integer"}
}

// addFields puts the fields of embedded structs beside the struct's own, as JSON does.
func (d *document) addFields(o *object, t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-" || !field.IsExported():
		case field.Anonymous && name == "":
			d.addFields(o, field.Type)
		default:
			described := *d.schemaOf(field.Type)
			described.Nullable = described.Nullable || field.Type.Kind() == reflect.Pointer && options == ""
			// OpenAPI ignores whatever stands beside a reference.
			if described.Nullable && described.Ref != "" {
				described = schema{Nullable: true, AllOf: []schema{{Ref: described.Ref}}}
			}
			o.add(cmp.Or(name, field.Name), &described, options == "")
		}
	}
}

func (o *object) add(name string, s *schema, required bool) {
	if slices.ContainsFunc(o.Properties, func(p property) bool { return p.Name == name }) {
		return
	}
	o.Properties = append(o.Properties, property{name, s})
	if required {
		o.Required = append(o.Required, name)
	}
}
