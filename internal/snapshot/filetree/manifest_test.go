package filetree

import (
	"crypto/sha256"
	"io/fs"
	"slices"
	"strings"
	"testing"
)

func FuzzManifest(f *testing.F) {
	f.Add(Manifest{{Path: ".", Mode: fs.ModeDir}, {Path: "a", Content: strings.Repeat("h", sha256.Size), Size: 3}}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := decodeManifest(data)
		if err != nil {
			return
		}
		if again, err := decodeManifest(read.encode()); err != nil || !slices.Equal(read, again) {
			t.Errorf("%+v comes back as %+v, %v", read, again, err)
		}
	})
}
