// Package api is the protocol between our client and our server, written once for both.
// It adds to that of egg's gateway; docs/openapi.yaml describes it.
package api

// Version is what the server sends in remote.ProtocolHeader. It goes up with each new route or parameter.
// A server ignores a parameter that it does not know, so a client must not trust an older one with it.
const Version = 4

// oldestAnswering is the first version whose answers the client takes. Any version takes deliveries.
const oldestAnswering = 2

// Capabilities is sent in remote.CapabilitiesHeader and by the health route. A client of version 2 asks for nothing else.
// It does not grow: Version says what is new.
const Capabilities = "blame blame.file blame.lines blame.repo blame.revision brief brief.for brief.limit brief.max_tokens " +
	"context context.files context.limit cost.budget cost.by=branch cost.by=person cost.by=program " +
	"errors errors.all_tools errors.like errors.limit filter.person filter.program filter.session=prefix " +
	"list.changed list.include=overview list.runs list.sort list.sort=cost list.sort=time list.tool_calls " +
	"search search.limit search.text search.tool_calls search.words timeline timeline.limit " +
	"transcript transcript.errors transcript.grep transcript.id transcript.limit transcript.offset transcript.role " +
	"transcript.role=assistant transcript.role=system transcript.role=tool transcript.role=tool_result transcript.role=user " +
	"transcript.tail writers writers.hashes writers.if_ready"
