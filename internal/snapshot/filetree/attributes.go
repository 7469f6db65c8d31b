package filetree

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/pkg/xattr"
)

// attributes is the extended attributes of a file or a folder, which on Linux include its access lists.
// The zero value means that they are not known, as in a manifest of version 1.
type attributes struct {
	known bool
	// encoded has a name and then a value for each attribute, as texts of the manifest's format, sorted by name.
	encoded string
}

func (a attributes) differsFrom(other attributes) bool { return a.known && other.known && a != other }

// attributeNames lists a file's attributes. A filesystem without support for them has none.
func attributeNames(file *os.File) ([]string, error) {
	names, err := xattr.FList(file)
	if errors.Is(err, syscall.ENOTSUP) {
		return nil, nil
	}
	slices.Sort(names)
	return names, err
}

func readAttributes(file *os.File) (attributes, error) {
	names, err := attributeNames(file)
	if err != nil {
		return attributes{}, err
	}
	var encoded []byte
	for _, name := range names {
		value, err := xattr.FGet(file, name)
		if err == nil {
			encoded = appendText(appendText(encoded, name), string(value))
		} else if !errors.Is(err, xattr.ENOATTR) && !isSystemAttribute(name) {
			return attributes{}, err
		}
	}
	return attributes{known: true, encoded: string(encoded)}, nil
}

// writeAttributes gives a file the wanted attributes, and removes any other, such as an access list that it inherited.
func writeAttributes(file *os.File, wanted attributes) error {
	present, err := attributeNames(file)
	if err != nil {
		return err
	}
	var names []string
	values := map[string]string{}
	for r := newManifestReader([]byte(wanted.encoded)); r.hasMore(); {
		name := r.text()
		names = append(names, name)
		values[name] = r.text()
	}
	names = slices.Compact(slices.Sorted(slices.Values(append(names, present...))))
	// Backwards, user.* comes before system.*, whose access list may take away the right to write the others.
	for _, name := range slices.Backward(names) {
		if value, isWanted := values[name]; isWanted {
			err = xattr.FSet(file, name, []byte(value))
		} else {
			err = xattr.FRemove(file, name)
		}
		if err != nil && !isSystemAttribute(name) {
			return fmt.Errorf("setting the attribute %s: %w", name, errors.Unwrap(err))
		}
	}
	return nil
}

// isSystemAttribute reports whether an attribute is one that the system may refuse even to a file's owner, such as a security label.
func isSystemAttribute(name string) bool {
	prefixes := []string{
		"security.", "trusted.", "btrfs.", "system.nfs4",
		"com.apple.provenance", "com.apple.macl", "com.apple.rootless", "com.apple.system.",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
