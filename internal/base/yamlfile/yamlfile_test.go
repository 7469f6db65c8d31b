package yamlfile

import "testing"

func FuzzYAML(f *testing.F) {
	f.Add([]byte("a: &a {x: 1, <<: *a}\nb:\n  <<: [*a, ~]\n  y: [2]\n---\n"))
	f.Add([]byte("models:\n\tm: {input: 3e2}"))
	f.Fuzz(func(t *testing.T, content []byte) {
		top, _ := Parse(content)
		for _, entry := range top {
			section, _ := entry.Section()
			for _, inner := range append(section, entry) {
				if number, err := inner.Number(); err == nil && !(number >= 0 && number <= 1e9) {
					t.Errorf("%s is read as %v", inner.Key, number)
				}
			}
		}
	})
}
