// Package param declares the inputs of a request. One declaration gives a flag, a URL parameter and a tool argument,
// so that the three take the same values and refuse the same mistakes.
package param

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
)

// Type is a parameter's type, as JSON Schema names it.
type Type string

// The types of parameters.
const (
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
)

// Param is one named input, bound to the field of a request that it fills.
type Param struct {
	// Name is its spelling in URLs and JSON.
	Name, Usage string
	// Short is the letter of its flag, if it has one.
	Short string
	// Placeholder stands for the value in help.
	Placeholder string
	Type        Type
	// Values are what is allowed, where that is a short list. With Several, a value is any of them, with commas between.
	Values  []string
	Several bool
	// Filter is set for the options of checkpoint.Filter, which every question that selects checkpoints shares.
	Filter   *checkpoint.Option
	Required bool
	// Positional makes it an argument on the command line. RouteOnly keeps it out of flags and tools.
	Positional, RouteOnly bool

	// Protocol is the first version of our server's protocol that knows it, if it came after the second.
	Protocol int
	// Set reads a value that is not empty. Ages count back from now, and dates are in its zone.
	Set func(value string, now time.Time) error
	// Get spells the field so that Set reads it back. It returns "" for a field that need not be sent.
	Get func() string
}

// Flag is the parameter's name on the command line.
func (p Param) Flag() string { return strings.ReplaceAll(p.Name, "_", "-") }

// Help is the usage, followed by the allowed values.
func (p Param) Help() string {
	if p.Values == nil {
		return p.Usage
	}
	return p.Usage + ": " + strings.Join(p.Values, ", ")
}

// Needed returns the same parameter, required.
func (p Param) Needed() Param {
	p.Required = true
	return p
}

// ForRoute returns the same parameter, for the route alone.
func (p Param) ForRoute() Param {
	p.RouteOnly = true
	return p
}

// ErrMissing is the cause of an Error for a required parameter that was not given.
var ErrMissing = errors.New("it is required")

// Error is a mistake in one parameter. The command line spells it again with the flag's name.
type Error struct {
	Param Param
	Value string
	Err   error
}

func (e *Error) Error() string {
	if errors.Is(e.Err, ErrMissing) {
		return fmt.Sprintf("%s is missing: %v", e.Param.Name, e.Err)
	}
	return fmt.Sprintf("invalid %s %.80q: %v", e.Param.Name, e.Value, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Read fills the fields of params from values, and stops at the first mistake, which is a usage error around an *Error.
func Read(params []Param, values url.Values, now time.Time) error {
	for _, p := range params {
		err := p.read(values[p.Name], now)
		if err != nil {
			return fault.Usagef("%w", &Error{p, values.Get(p.Name), err})
		}
	}
	return nil
}

func (p Param) read(given []string, now time.Time) error {
	switch {
	case len(given) == 0 && p.Required:
		return ErrMissing
	case len(given) == 0:
		return nil
	case len(given) > 1:
		return errors.New("give it only once")
	case given[0] == "" && p.Required:
		return errors.New("it must not be empty")
	case given[0] == "":
		return checkpoint.ErrEmptyValue
	}
	return p.Set(given[0], now)
}

// Encode is the inverse of Read.
func Encode(params []Param) url.Values {
	values := url.Values{}
	for _, p := range params {
		if value := p.Get(); value != "" {
			values.Set(p.Name, value)
		}
	}
	return values
}
