package api

import (
	"encoding/json"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/cost"
	"egg-checkpoint/internal/query"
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

// Marks let a script test an answer without reading its warnings.
type Marks struct {
	Stale      bool `json:"stale"`
	Incomplete bool `json:"incomplete"`
}

// MarksOf sums up an answer's warnings.
func MarksOf(meta *query.Meta) Marks { return Marks{meta.Has(query.Stale), meta.Incomplete()} }

// List is the data of the list route.
type List struct {
	query.List
	Marks
}

// Shown is the data of a single checkpoint's route.
type Shown struct {
	query.Shown
	Marks
}

// Cost is the data of the cost route: a report at the server's prices, and the tokens for a client to price itself.
type Cost struct {
	cost.Report
	query.Meta
	Stale    bool           `json:"stale"`
	Spending query.Spending `json:"spending"`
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
