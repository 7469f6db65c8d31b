package api

import (
	"encoding/json"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/ask"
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

// Marks let a script test an answer without reading its warnings.
type Marks struct {
	Stale bool `json:"stale"`
	// Incomplete is nil for a report of cost, which has this key already.
	Incomplete *bool `json:"incomplete,omitzero"`
}

// MarksOf returns the marks of an answer.
func MarksOf(answer ask.Answer) Marks {
	marks := Marks{Stale: answer.About().Has(ask.Stale)}
	if _, isCost := answer.(*ask.Spent); !isCost {
		marks.Incomplete = new(answer.About().Incomplete())
	}
	return marks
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
