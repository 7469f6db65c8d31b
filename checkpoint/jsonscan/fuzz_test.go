package jsonscan

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func FuzzScannerAgreesWithTheLibrary(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e+3,true,null],"b\n":{"c":"d"}}`))
	f.Add([]byte(`"plain text, \u00e9 \ud83d\ude00 \ud83d \\"`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := New(data)
		s.Skip()
		if got := s.End() == nil; got != jsontext.Value(data).IsValid(lenient) {
			t.Fatalf("%q is valid: %v", data, got)
		}
		var want string
		if s = New(data); s.Peek() == '"' && json.Unmarshal(data, &want, lenient) == nil {
			if got := s.Text(); got != want {
				t.Fatalf("%q reads as %q, want %q", data, got, want)
			}
		}
	})
}
