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
	"egg-checkpoint/internal/fault"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/settings"
)

// Version is what the server sends in remote.ProtocolHeader. It grows when the server
// learns a parameter, since an older one would ignore that and answer another question.
const Version = 1

// defaultListLimit is that of egg's gateway.
const defaultListLimit = 50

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

// parameters reads a query, and keeps the first mistake.
type parameters struct {
	values url.Values
	err    error
}

func (p *parameters) read(name string, parse func(value string) error) {
	given := p.values[name]
	if p.err != nil || len(given) == 0 {
		return
	}
	err := checkpoint.ErrEmptyValue
	if len(given) > 1 {
		err = errors.New("give it only once")
	} else if given[0] != "" {
		err = parse(given[0])
	}
	if err != nil {
		p.err = Invalid(name, given[0], err)
	}
}

func (p *parameters) text(name string) (text string) {
	p.read(name, func(value string) error { text = value; return nil })
	return text
}

func (p *parameters) selection(now time.Time, limit *int) (filter checkpoint.Filter, zone *time.Location) {
	zone = time.UTC
	p.read("tz", func(value string) (err error) { zone, err = settings.ParseZone(value); return err })
	p.read("limit", func(value string) (err error) { *limit, err = settings.ParseCount(value); return err })
	if p.err != nil {
		return filter, zone
	}
	filter, err := checkpoint.ParseFilter(func(option checkpoint.Option) (string, bool) {
		value := p.text(option.Parameter())
		return value, value != ""
	}, now.In(zone))
	if err != nil {
		p.err = fault.Usagef("%w", err)
	}
	return filter, zone
}

// ParseList reads the parameters of the list route.
func ParseList(values url.Values, now time.Time) (query.ListRequest, error) {
	p := parameters{values: values}
	request := query.ListRequest{Limit: defaultListLimit, Text: p.text("text"), After: p.text("after")}
	request.Filter, _ = p.selection(now, &request.Limit)
	p.read("include", func(value string) error {
		for word := range strings.SplitSeq(value, ",") {
			name, err := checkpoint.OneOf(word, includeNames)
			if err != nil {
				return err
			}
			*includes(&request.Include)[name] = true
		}
		return nil
	})
	return request, p.err
}

// ParseSpend reads the parameters of the cost route.
func ParseSpend(values url.Values, now time.Time) (request query.SpendRequest, _ error) {
	p := parameters{values: values}
	request.Filter, request.Zone = p.selection(now, &request.Limit)
	p.read("by", func(value string) (err error) { request.By, err = query.ParseDimensions(value); return err })
	p.read("sum_snapshots", func(value string) (err error) { request.SumSnapshots, err = settings.ParseSwitch(value); return err })
	return request, p.err
}

// Target is how a request names its store. Any part may be "".
type Target struct{ CheckpointRepo, SourceRepo, RepoPath string }

// ParseTarget reads the parameters that every route takes. Scripts send them empty to mean "not known".
func ParseTarget(values url.Values) (target Target, _ error) {
	p := parameters{values: url.Values{}}
	for _, name := range []string{"checkpoint_repo", "source_repo", "repo_path"} {
		if given := values[name]; len(given) != 1 || given[0] != "" {
			p.values[name] = given
		}
	}
	p.read("checkpoint_repo", func(value string) error { target.CheckpointRepo = value; return checkpoint.ValidateRepo(value) })
	p.read("source_repo", func(value string) error { target.SourceRepo = value; return checkpoint.ValidateRepo(value) })
	p.read("repo_path", func(value string) error {
		if target.RepoPath = value; !strings.HasPrefix(value, "/") || strings.Contains(value+"/", "/../") || strings.ContainsRune(value, 0) {
			return errors.New("use an absolute path without '..'")
		}
		return nil
	})
	return target, p.err
}
