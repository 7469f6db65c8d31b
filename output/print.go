package output

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// The formats.
const (
	Table  = "table"
	JSON   = "json"
	NDJSON = "ndjson"
	CSV    = "csv"
	// Markdown is for the commands that write it themselves.
	Markdown = "markdown"
)

// Formats lists the formats.
func Formats() []string { return []string{Table, JSON, NDJSON, CSV, Markdown} }

// Document is one result, in each of its forms.
type Document[T any] struct {
	Value T
	Text  func(*Page)
	// Records gives the header, then the rows.
	Records func() [][]string
}

// Printer writes documents in the format that the user chose.
type Printer struct {
	Streams *Streams
	Format  string
	// JQ, if set, is applied to the JSON, whatever the format.
	JQ *JQ
	// Paged sends a long result through the user's pager.
	Paged bool
}

// Print renders a document and writes it. It writes nothing until all is ready, so an error never leaves half an answer.
func Print[T any](ctx context.Context, p Printer, document Document[T]) error {
	data, err := Render(ctx, p, document)
	if err != nil {
		return err
	}
	if p.Paged {
		return p.Streams.writePaged(data)
	}
	return p.Streams.Write(data)
}

// Write sends a result to Out. A reader that stops early, as `head` does, is no error,
// so the exit code stays the command's own.
func (s *Streams) Write(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	_, err := s.Out.Write(data)
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("writing the result: %w", err)
	}
	return nil
}

// Render returns what Print would write.
func Render[T any](ctx context.Context, p Printer, document Document[T]) ([]byte, error) {
	switch {
	case p.JQ != nil:
		data, err := Marshal(document.Value)
		if err != nil {
			return nil, err
		}
		return p.JQ.apply(ctx, data)
	case p.Format == JSON:
		return marshalIndented(document.Value)
	case p.Format == NDJSON:
		return marshalLines(document.Value)
	case p.Format == CSV:
		return marshalCSV(document.Records())
	}
	page := &Page{Terminal: p.Streams.OutTerminal}
	document.Text(page)
	return page.Bytes()
}

func marshalLines[T any](value T) ([]byte, error) {
	data, err := Marshal(value)
	if err != nil {
		return nil, err
	}
	items, err := elements(data)
	lines := make([]byte, 0, len(data)+1)
	for _, item := range items {
		lines = append(append(lines, item...), '\n')
	}
	return lines, err
}

func marshalCSV(records [][]string) ([]byte, error) {
	for _, record := range records {
		for i, cell := range record {
			record[i] = SafeLines(cell)
			// A spreadsheet would run these as formulas; the apostrophe keeps them text.
			if start := strings.TrimSpace(record[i]); start != "" && strings.ContainsAny(start[:1], "=+-@") {
				record[i] = "'" + record[i]
			}
		}
	}
	var text bytes.Buffer
	err := csv.NewWriter(&text).WriteAll(records)
	return text.Bytes(), err
}
