package param

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/config"
)

// Text declares free text.
func Text(field *string, name, placeholder, usage string) Param {
	return Param{
		Name: name, Placeholder: placeholder, Usage: usage, Type: String,
		Get: func() string { return *field },
		Set: func(value string, _ time.Time) error {
			*field = value
			return nil
		},
	}
}

// Count declares a whole number from 0 up. Help gives the field's present value as the default, unless it is 0.
func Count(field *int, name, usage string) Param {
	if *field != 0 {
		usage += fmt.Sprintf(" (default %d)", *field)
	}
	return Param{
		Name: name, Placeholder: "N", Usage: usage, Type: Integer,
		Get: func() string { return strconv.Itoa(*field) },
		Set: func(value string, _ time.Time) (err error) {
			*field, err = config.ParseCount(value)
			return err
		},
	}
}

// Switch declares true or false.
func Switch(field *bool, name, usage string) Param {
	return Param{
		Name: name, Usage: usage, Type: Boolean,
		Get: func() string { return strings.TrimSuffix(strconv.FormatBool(*field), "false") },
		Set: func(value string, _ time.Time) (err error) {
			*field, err = config.ParseSwitch(value)
			return err
		},
	}
}

// OneOf declares a choice of one value from a list.
func OneOf(field *string, name, placeholder, usage string, values []string) Param {
	p := Text(field, name, placeholder, usage)
	p.Values = values
	p.Set = func(value string, _ time.Time) (err error) {
		*field, err = checkpoint.OneOf(value, values)
		return err
	}
	return p
}

// AnyOf declares a choice of several values from a list. Their order is kept, and repeats are dropped.
func AnyOf(field *[]string, name, usage string, values []string) Param {
	return Param{
		Name: name, Placeholder: "LIST", Usage: usage, Type: String, Values: values, Several: true,
		Get: func() string { return strings.Join(*field, ",") },
		Set: func(list string, _ time.Time) error {
			*field = nil
			for word := range strings.SplitSeq(list, ",") {
				value, err := checkpoint.OneOf(word, values)
				if err != nil {
					return err
				}
				if !slices.Contains(*field, value) {
					*field = append(*field, value)
				}
			}
			return nil
		},
	}
}

// Zone declares tz, the time zone of dates. It is read before the other parameters, whose dates depend on it.
func Zone(field **time.Location) Param {
	return Param{
		Name: "tz", Usage: "Time zone of dates, such as UTC", Type: String,
		Get: func() string { return (*field).String() },
		Set: func(value string, _ time.Time) (err error) {
			*field, err = config.ParseZone(value)
			return err
		},
	}
}

var filterOptions = sync.OnceValue(checkpoint.Options)

// Filter declares every option of a filter.
func Filter(filter *checkpoint.Filter) []Param {
	options := filterOptions()
	params := make([]Param, 0, len(options)+2)
	for i := range options {
		option := &options[i]
		p := Param{
			Name: option.Parameter(), Placeholder: option.Placeholder, Usage: option.Usage,
			Type: String, Values: option.Values, Filter: option, Protocol: option.Protocol,
			Get: func() string { return option.Value(filter) },
			Set: func(value string, now time.Time) error {
				err := option.Set(filter, value, now)
				if err == nil && filter.Until != 0 && filter.Until < filter.Since {
					return errors.New("the period ends before it starts")
				}
				return err
			},
		}
		if option.Numeric {
			p.Type = Integer
		}
		params = append(params, p)
	}
	home := Text(&filter.Home, "home_repos", "LIST", "Leave out the checkpoints that name a repository other than these").ForRoute()
	home.Protocol = 3
	work := Param{
		Name: "pr_work", Type: String, RouteOnly: true, Protocol: 4,
		Usage: "The sessions of the pull request, as the client has worked them out with its checkout",
		Get:   func() string { return filter.Work.String() },
		Set: func(value string, _ time.Time) (err error) {
			filter.Work, err = checkpoint.ParseWork(value)
			return err
		},
	}
	return append(params, home, work)
}
