package api

import (
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/query"
	"egg-checkpoint/internal/query/question"
	"egg-checkpoint/output"
)

// Envelope wraps every reply but that of the health route. A refusal has a Code and no Data.
type Envelope[T any] struct {
	Success bool   `json:"success"`
	Message string `json:"message"`
	Code    string `json:"code,omitzero"`
	Next    string `json:"next,omitzero"`
	Data    *T     `json:"data,omitzero"`
}

// Codes of refusals.
const (
	CodeInvalid      = "invalid"
	CodeNoTarget     = "no_store_named"
	CodeUnauthorized = "unauthorized"
	CodeForbidden    = "forbidden"
	CodeNotFound     = "not_found"
	CodeNoRoute      = "no_route"
	CodeAmbiguous    = "ambiguous"
	CodeTooLarge     = "too_large"
	CodeBusy         = "busy"
	CodeUpstream     = "upstream"
	CodeUnavailable  = "unavailable"
)

// Health is the reply of the health route.
type Health struct {
	Status       string   `json:"status"`
	Service      string   `json:"service"`
	Protocol     int      `json:"protocol"`
	Capabilities []string `json:"capabilities"`
}

// Data is the JSON of an answer.
type Data = jsontext.Value

// Marked returns an answer's JSON with the keys stale and incomplete, which let a script test it without reading its warnings.
func Marked(answer query.Answer) (Data, error) {
	data, err := output.Marshal(answer)
	if err != nil {
		return nil, err
	}
	meta := answer.About()
	data = fmt.Appendf(data[:len(data)-1], `,"stale":%t`, meta.Has(query.Stale))
	// A report of cost has this key already.
	if _, isCost := answer.(*question.Spent); !isCost {
		data = fmt.Appendf(data, `,"incomplete":%t`, meta.Incomplete())
	}
	return append(data, '}'), nil
}

// MaxDelivery bounds the body of a delivery.
const MaxDelivery = checkpoint.MaxCheckpointSize

// MaxDeliveryCount bounds the checkpoints in one delivery.
const MaxDeliveryCount = 1000

// Delivery is the body of a POST to the list route.
type Delivery struct {
	Checkpoints []json.RawMessage `json:"checkpoints"`
}

// Receipt is the data of its reply. Every checkpoint that was sent is in one of the lists.
type Receipt struct {
	Added         []string `json:"added"`
	AlreadyStored []string `json:"already_stored"`
}
