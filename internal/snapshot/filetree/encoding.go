package filetree

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
)

// manifestVersion starts every stored manifest. Snapshots must last, so every later release has to read each version:
//
//	manifest = uvarint version, then each entry
//	entry    = text path, content and hard-link-to; varint mode, size, modified, owner, group, changeTime and inode;
//	           from version 2 on, text attributes
//	text     = uvarint length, then that many bytes
const manifestVersion = 2

var errManifest = errors.New("its list of files is damaged, or from a later version")

func (m Manifest) encode() []byte {
	data := binary.AppendUvarint(make([]byte, 0, 100*len(m)), manifestVersion)
	for i := range m {
		e := &m[i]
		for _, text := range [...]string{e.Path, e.Content, e.HardLinkTo} {
			data = appendText(data, text)
		}
		for _, number := range [...]int64{int64(e.Mode), e.Size, e.Modified, int64(e.Owner), int64(e.Group), e.changeTime, e.inode} {
			data = binary.AppendVarint(data, number)
		}
		data = appendText(data, e.attributes.encoded)
	}
	return data
}

func appendText(data []byte, text string) []byte {
	data = binary.AppendUvarint(data, uint64(len(text)))
	return append(data, text...)
}

func decodeManifest(data []byte) (Manifest, error) {
	version, width := binary.Uvarint(data)
	if width <= 0 || version < 1 || version > manifestVersion {
		return nil, errManifest
	}
	r := newManifestReader(data[width:])
	m := make(Manifest, 0, len(data)/80)
	for r.hasMore() {
		var entry Entry
		entry.Path = r.text()
		entry.Content = r.text()
		entry.HardLinkTo = r.text()
		entry.Mode = fs.FileMode(r.number())
		entry.Size = r.number()
		entry.Modified = r.number()
		entry.Owner = int(r.number())
		entry.Group = int(r.number())
		entry.changeTime = r.number()
		entry.inode = r.number()
		if version >= 2 {
			entry.attributes = attributes{encoded: r.text(), known: entry.Mode.IsRegular() || entry.Mode.IsDir()}
		}
		if r.malformed || entry.Mode.IsRegular() && len(entry.Content) != sha256.Size {
			return nil, errManifest
		}
		m = append(m, entry)
	}
	return m, nil
}

// manifestReader reads the fields of a stored manifest in order. A bad field gives a zero value and sets malformed.
type manifestReader struct {
	data []byte
	// asString is a copy of data. Texts are cut from it, which spares an allocation for each.
	asString  string
	at        int
	malformed bool
}

func newManifestReader(data []byte) *manifestReader {
	return &manifestReader{data: data, asString: string(data)}
}

func (r *manifestReader) hasMore() bool { return !r.malformed && r.at < len(r.data) }

func (r *manifestReader) number() int64 {
	number, width := binary.Varint(r.data[r.at:])
	if width <= 0 {
		r.malformed = true
		return 0
	}
	r.at += width
	return number
}

func (r *manifestReader) text() string {
	length, width := binary.Uvarint(r.data[r.at:])
	start := r.at + width
	if width <= 0 || length > uint64(len(r.data)-start) {
		r.malformed = true
		return ""
	}
	r.at = start + int(length)
	return r.asString[start:r.at]
}
