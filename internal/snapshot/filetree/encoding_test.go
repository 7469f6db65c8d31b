package filetree

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/testkit"
)

var sampleManifest = Manifest{
	{Path: ".", Mode: fs.ModeDir | 0o755, Modified: -1},
	{
		Path: "a\xff", Content: strings.Repeat("h", sha256.Size), HardLinkTo: "b", Mode: 0o640, Size: 300, Modified: 1772442000e9,
		Owner: 1000, Group: 100, changeTime: 1772442001e9, inode: 77,
	},
	{Path: "link", Content: "target", Mode: fs.ModeSymlink | 0o777},
}

// sampleVersion1 is sampleManifest as the first release wrote it. Users' snapshots hold such bytes, so never change it.
const sampleVersion1 = "01012e0000da878080100001000000000261ff20686868686868686868686868686868686868686868686868686868686868" +
	"68680162c006d8048080ddaff6a6fd9831d00fc80180a8b3e9fda6fd98319a01046c696e6b0674617267657400fe87808001000000000000"

func TestAManifestOfVersion1IsRead(t *testing.T) {
	read, err := decodeManifest(testkit.Must(hex.DecodeString(sampleVersion1)))
	if err != nil || !slices.Equal(read, sampleManifest) {
		t.Errorf("it is read as %+v, %v", read, err)
	}
}

// sampleVersion2 is sampleManifest with an attribute on its file. Never change it either.
const sampleVersion2 = "02012e0000da87808010000100000000000261ff20686868686868686868686868686868686868686868686868686868686868" +
	"68680162c006d8048080ddaff6a6fd9831d00fc80180a8b3e9fda6fd98319a010906757365722e610162" +
	"046c696e6b0674617267657400fe8780800100000000000000"

func TestAManifestOfVersion2IsReadAndWrittenAsEver(t *testing.T) {
	want := slices.Clone(sampleManifest)
	want[0].attributes = attributes{known: true}
	want[1].attributes = attributes{known: true, encoded: "\x06user.a\x01b"}
	read, err := decodeManifest(testkit.Must(hex.DecodeString(sampleVersion2)))
	if err != nil || !slices.Equal(read, want) {
		t.Errorf("it is read as %+v, %v", read, err)
	}
	if written := hex.EncodeToString(want.encode()); written != sampleVersion2 {
		t.Errorf("it is written as %s", written)
	}
}

func TestAManifestThatIsCutOrFromALaterVersionIsRefused(t *testing.T) {
	whole := sampleManifest.encode()
	for size := range whole {
		read, err := decodeManifest(whole[:size])
		// A cut between two entries is left to the manifest's hash.
		if err == nil && !slices.Equal(read.encode(), whole[:size]) {
			t.Errorf("the first %d bytes are read as %+v", size, read)
		}
	}
	for name, data := range map[string][]byte{
		"a later version":      append([]byte{manifestVersion + 1}, whole[1:]...),
		"a file with no hash":  Manifest{{Path: "a", Content: "short"}}.encode(),
		"an impossible length": {manifestVersion, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01},
	} {
		if _, err := decodeManifest(data); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(Manifest{{Path: ".", Mode: fs.ModeDir}, {Path: "a", Content: strings.Repeat("h", sha256.Size), Size: 3}}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := decodeManifest(data)
		if err != nil {
			return
		}
		if again, err := decodeManifest(read.encode()); err != nil || !slices.Equal(read.encode(), again.encode()) {
			t.Errorf("%+v comes back as %+v, %v", read, again, err)
		}
	})
}
