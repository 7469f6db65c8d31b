// Package api is the protocol between our client and our server, written once for both.
// It adds to that of egg's gateway; docs/openapi.yaml describes it.
package api

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"egg-checkpoint/internal/query/param"
	"egg-checkpoint/internal/query/question"
)

// Version is what the server sends in remote.ProtocolHeader, which tells it from egg's gateway.
// What else it can do is said by Capabilities, so this number does not change.
const Version = 1

// A capability is a word for something that a server understands: a question ("cost"), one of its parameters
// ("cost.by"), an allowed value of that ("cost.by=day"), or a filter, which all questions share ("filter.branch").
// A server ignores a parameter that it does not know, and so would answer another question than was asked.

// assumed are the capabilities of every server of ours, including the first, which announced none. Never add to it.
var assumed = strings.Fields(`
	filter.pipeline filter.issue filter.pr filter.agent_type filter.phase filter.status filter.trigger
	filter.session filter.branch filter.repo filter.file filter.since filter.until
	list list.limit list.text list.after
	list.include list.include=files list.include=run list.include=digest list.include=transcript
	show show.id
	cost cost.limit cost.sum_snapshots cost.by cost.by=phase cost.by=agent cost.by=role cost.by=model cost.by=pipeline
	cost.by=issue cost.by=pr cost.by=repo cost.by=status cost.by=session cost.by=day cost.by=week cost.by=month`)

// sessionPrefix is the capability to take the start of a session's id, which no declaration shows.
const sessionPrefix = "filter.session=prefix"

// Capabilities lists what this server understands beyond what is assumed. It comes from the questions' declarations.
var Capabilities = sync.OnceValue(func() (words []string) {
	words = append(words, sessionPrefix)
	for _, q := range question.All() {
		name := q.Describe().Name
		words = append(words, name)
		for _, p := range q.NewRequest().Params() {
			words = append(words, wordsOf(name, p, p.Values)...)
		}
	}
	slices.Sort(words)
	return beyond(assumed, slices.Compact(words))
})

func wordsOf(questionName string, p param.Param, values []string) []string {
	if p.Filter != nil {
		return []string{"filter." + p.Name}
	}
	words := []string{questionName + "." + p.Name}
	for _, value := range values {
		words = append(words, words[0]+"="+value)
	}
	return words
}

func beyond(known, words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(known, word) })
}

// needs lists the capabilities that a request takes, beyond what is assumed.
func needs(questionName string, params []param.Param) []string {
	words := []string{questionName}
	for _, p := range params {
		value := p.Get()
		switch {
		case value != "" && p.Values != nil:
			words = append(words, wordsOf(questionName, p, strings.Split(value, ","))...)
		case value != "":
			words = append(words, wordsOf(questionName, p, nil)...)
		}
	}
	return beyond(assumed, words)
}

// ErrUnsupported is the outcome of a request that the server is too old for. The client can still work out the answer
// from single checkpoints, which every server gives.
var ErrUnsupported = errors.New("the server is too old to answer this")
