package output

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/itchyny/gojq"
)

// JQ is a compiled jq expression. It cannot read the environment, where tokens are.
type JQ struct{ code *gojq.Code }

// ParseJQ compiles an expression.
func ParseJQ(expression string) (*JQ, error) {
	parsed, err := gojq.Parse(expression)
	if err != nil {
		return nil, err
	}
	code, err := gojq.Compile(parsed)
	return &JQ{code}, err
}

// apply runs the expression and puts each result on a line: strings bare, as `jq -r` does, and the rest as compact JSON.
func (q *JQ) apply(ctx context.Context, data []byte) ([]byte, error) {
	var input any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&input)
	if err != nil {
		return nil, err
	}
	var lines []byte
	for results := q.code.RunWithContext(ctx, input); ; lines = append(lines, '\n') {
		result, more := results.Next()
		if !more {
			return lines, nil
		}
		switch result := result.(type) {
		case error:
			if halt, ok := errors.AsType[*gojq.HaltError](result); ok && halt.Value() == nil {
				return lines, nil
			}
			return nil, fmt.Errorf("--jq: %w", result)
		case string:
			// Tabs stay, for @tsv.
			lines = append(lines, clean(result, "\n", "\t")...)
		default:
			encoded, err := gojq.Marshal(result)
			if err != nil {
				return nil, fmt.Errorf("--jq: %w", err)
			}
			lines = append(lines, escapeUnsafe(encoded)...)
		}
	}
}
