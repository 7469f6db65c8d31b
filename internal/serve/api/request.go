// Package api is the protocol between our client and our server, written once for both.
// It adds to that of egg's gateway; docs/openapi.yaml describes it.
package api

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/settings"
)

// Version is what the server sends in remote.ProtocolHeader. It grows when the server
// learns a parameter, since an older one would ignore that and answer another question.
const Version = 1

// Invalid is the error for a bad parameter.
func Invalid(name, value string, err error) error {
	return fault.Usagef("invalid %s %.80q: %w", name, value, err)
}

func includes(include *query.Include) map[string]*bool {
	return map[string]*bool{"files": &include.Files, "run": &include.Run, "digest": &include.Digest, "transcript": &include.Transcript}
}

var includeNames = []string{"files", "run", "digest", "transcript"}

func filterValues(filter *checkpoint.Filter, limit int) url.Values {
	values := url.Values{"limit": {strconv.Itoa(limit)}}
	for _, option := range checkpoint.Options() {
		setIfAny(values, option.Parameter(), option.Value(filter))
	}
	return values
}

func setIfAny(values url.Values, name, value string) {
	if value != "" {
		values.Set(name, value)
	}
}

func listValues(request query.ListRequest) url.Values {
	values := filterValues(&request.Filter, request.Limit)
	setIfAny(values, "text", request.Text)
	setIfAny(values, "after", request.After)
	var included []string
	for _, name := range includeNames {
		if *includes(&request.Include)[name] {
			included = append(included, name)
		}
	}
	setIfAny(values, "include", strings.Join(included, ","))
	return values
}

func spendValues(request query.SpendRequest, zoneName string) url.Values {
	values := filterValues(&request.Filter, request.Limit)
	setIfAny(values, "by", strings.Join(request.By, ","))
	setIfAny(values, "tz", zoneName)
	if request.SumSnapshots {
		values.Set("sum_snapshots", "true")
	}
	return values
}

// Parameters reads named values, and keeps the first mistake.
type Parameters struct {
	Values url.Values
	Err    error
}

// Read passes a value to parse, if it is given.
func (p *Parameters) Read(name string, parse func(value string) error) {
	given := p.Values[name]
	if p.Err != nil || len(given) == 0 {
		return
	}
	err := checkpoint.ErrEmptyValue
	if len(given) > 1 {
		err = errors.New("give it only once")
	} else if given[0] != "" {
		err = parse(given[0])
	}
	if err != nil {
		p.Err = Invalid(name, given[0], err)
	}
}

// Text is "" if the value is not given.
func (p *Parameters) Text(name string) (text string) {
	p.Read(name, func(value string) error { text = value; return nil })
	return text
}

// Count reads a whole number from 0 up.
func (p *Parameters) Count(name string, count int) int {
	p.Read(name, func(value string) (err error) { count, err = settings.ParseCount(value); return err })
	return count
}

// Switch reads true or false.
func (p *Parameters) Switch(name string, on bool) bool {
	p.Read(name, func(value string) (err error) { on, err = settings.ParseSwitch(value); return err })
	return on
}

func (p *Parameters) selection(now time.Time, limit *int) (filter checkpoint.Filter, zone *time.Location) {
	zone = time.UTC
	p.Read("tz", func(value string) (err error) { zone, err = settings.ParseZone(value); return err })
	*limit = p.Count("limit", *limit)
	if p.Err != nil {
		return filter, zone
	}
	filter, err := checkpoint.ParseFilter(func(option checkpoint.Option) (string, bool) {
		value := p.Text(option.Parameter())
		return value, value != ""
	}, now.In(zone))
	if err != nil {
		p.Err = fault.Usagef("%w", err)
	}
	return filter, zone
}

// ParseList reads the parameters of the list route.
func ParseList(values url.Values, now time.Time) (query.ListRequest, error) {
	p := Parameters{Values: values}
	request := query.ListRequest{Limit: query.ListLimit, Text: p.Text("text"), After: p.Text("after")}
	request.Filter, _ = p.selection(now, &request.Limit)
	p.Read("include", func(value string) error {
		for word := range strings.SplitSeq(value, ",") {
			name, err := checkpoint.OneOf(word, includeNames)
			if err != nil {
				return err
			}
			*includes(&request.Include)[name] = true
		}
		return nil
	})
	return request, p.Err
}

// ParseSpend reads the parameters of the cost route.
func ParseSpend(values url.Values, now time.Time) (request query.SpendRequest, _ error) {
	p := Parameters{Values: values}
	request.Filter, request.Zone = p.selection(now, &request.Limit)
	p.Read("by", func(value string) (err error) { request.By, err = query.ParseDimensions(value); return err })
	request.SumSnapshots = p.Switch("sum_snapshots", false)
	return request, p.Err
}

// Target is how a request names its store. Any part may be "".
type Target struct{ CheckpointRepo, SourceRepo, RepoPath string }

// ParseTarget reads the parameters that every route takes. Scripts send them empty to mean "not known".
func ParseTarget(values url.Values) (target Target, _ error) {
	p := Parameters{Values: url.Values{}}
	for _, name := range []string{"checkpoint_repo", "source_repo", "repo_path"} {
		if given := values[name]; len(given) != 1 || given[0] != "" {
			p.Values[name] = given
		}
	}
	p.Read("checkpoint_repo", func(value string) error { target.CheckpointRepo = value; return checkpoint.ValidateRepo(value) })
	p.Read("source_repo", func(value string) error { target.SourceRepo = value; return checkpoint.ValidateRepo(value) })
	p.Read("repo_path", func(value string) error {
		if target.RepoPath = value; !strings.HasPrefix(value, "/") || strings.Contains(value+"/", "/../") || strings.ContainsRune(value, 0) {
			return errors.New("use an absolute path without '..'")
		}
		return nil
	})
	return target, p.Err
}
