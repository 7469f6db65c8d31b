package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

// layers gives each folder the number of its row in the layout of docs/architecture.md.
func layers() map[string]int {
	page := string(testkit.Must(os.ReadFile("docs/architecture.md")))
	rows := map[string]int{}
	for number, row := range regexp.MustCompile("(?m)^\\| (`.*?`) \\|").FindAllStringSubmatch(strings.Split(page, "\n## ")[1], -1) {
		for folder := range strings.SplitSeq(row[1], ", ") {
			rows[strings.Trim(folder, "`")] = number + 1
		}
	}
	return rows
}

// layerOf returns the row of the nearest listed folder around a package, or 0.
func layerOf(rows map[string]int, folder string) int {
	for rows[folder] == 0 && folder != "." {
		folder = filepath.ToSlash(filepath.Dir(folder))
	}
	return rows[folder]
}

func TestAFolderImportsOnlyThoseAboveIt(t *testing.T) {
	rows := layers()
	testkit.Check(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || path == "main.go" {
			return err
		}
		own := layerOf(rows, filepath.ToSlash(filepath.Dir(path)))
		if own == 0 {
			t.Errorf("the layout has no row for %s", path)
		}
		for _, spec := range testkit.Must(parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)).Imports {
			if imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "egg-checkpoint/"); isOurs && layerOf(rows, imported) > own {
				t.Errorf("%s imports %s, which is below it", path, imported)
			}
		}
		return nil
	}))
}
