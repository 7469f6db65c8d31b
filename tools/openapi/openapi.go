// Package openapi writes docs/openapi.yaml from the declarations of the questions and the types of their answers.
package openapi

import (
	_ "embed"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"time"

	"go.yaml.in/yaml/v3"

	"egg-checkpoint/internal/api"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/ask/param"
)

//go:embed openapi.yaml.tmpl
var layout string

type document struct {
	Questions []entry
	// Shared are the parameters that several routes refer to. Target refers to those that name the store.
	Shared  []parameter
	Target  string
	Schemas map[string]*object
}

type entry struct {
	ask.Description
	Parameters []parameter
	Answer     *schema
}

type parameter struct {
	Ref         string  `yaml:"$ref,omitempty"`
	Name        string  `yaml:"name,omitempty"`
	In          string  `yaml:"in,omitempty"`
	Required    bool    `yaml:"required,omitempty"`
	Description string  `yaml:"description,omitempty"`
	Schema      *schema `yaml:"schema,omitempty"`
}

// Document returns the whole file.
func Document() (string, error) {
	d := &document{Schemas: map[string]*object{}}
	var target []parameter
	for _, p := range new(api.Target).Params() {
		target = append(target, d.share(p))
	}
	var err error
	d.Target, err = flow(target)
	if err != nil {
		return "", err
	}
	for _, q := range ask.All() {
		d.Questions = append(d.Questions, d.entryOf(q))
	}
	var text strings.Builder
	err = template.Must(template.New("").Funcs(template.FuncMap{"flow": flow[any]}).Parse(layout)).Execute(&text, d)
	return text.String(), err
}

func (d *document) entryOf(q ask.Question) entry {
	e := entry{Description: q.Describe(), Answer: d.answerSchema(reflect.TypeOf(q.NoAnswer()))}
	e.Detail = strings.Join(strings.Fields(e.Detail), " ")
	hasDates := false
	for _, p := range q.NewRequest().Params() {
		if p.Filter != nil {
			e.Parameters, hasDates = append(e.Parameters, d.share(p)), true
		} else {
			e.Parameters = append(e.Parameters, parameterOf(p, e.Route))
		}
	}
	if hasDates {
		e.Parameters = append(e.Parameters, d.share(param.Zone(new(time.UTC))))
	}
	return e
}

// share describes a parameter once, and returns a reference to it.
func (d *document) share(p param.Param) parameter {
	if !slices.ContainsFunc(d.Shared, func(known parameter) bool { return known.Name == p.Name }) {
		d.Shared = append(d.Shared, parameterOf(p, ""))
	}
	return parameter{Ref: "#/components/parameters/" + p.Name}
}

func parameterOf(p param.Param, route string) parameter {
	described := parameter{Name: p.Name, In: "query", Required: p.Required, Description: p.Help(), Schema: &schema{Type: string(p.Type)}}
	if strings.Contains(route, "{"+p.Name+"}") {
		described.In = "path"
	}
	if p.Several {
		described.Description += ", with commas between"
	}
	return described
}

// flow spells a value as YAML on one line.
func flow[T any](value T) (string, error) {
	var node yaml.Node
	if err := node.Encode(value); err != nil {
		return "", err
	}
	if node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle
	}
	text, err := yaml.Marshal(&node)
	return strings.TrimSpace(string(text)), err
}
