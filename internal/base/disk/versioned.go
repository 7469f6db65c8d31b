package disk

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
)

// This file keeps the JSON files of the data folder. Each has a "version", so
// that a later program knows what it is reading, and an earlier one knows to leave it alone.

// KeepVersioned writes value as JSON, in a way that survives a power cut.
func KeepVersioned[T any](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Keep(path, append(content, '\n'))
}

// ReadVersioned decodes a JSON file. It refuses one that is damaged, or whose "version" is not the given one.
func ReadVersioned[T any](path string, into *T, version int) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var stored struct{ Version int }
	err = json.Unmarshal(content, &stored)
	switch {
	case err != nil || stored.Version == 0:
		err = errors.New("it is damaged")
	case stored.Version != version:
		err = fmt.Errorf("another version of egg-checkpoint wrote it, in format %d", stored.Version)
	default:
		err = json.Unmarshal(content, into)
	}
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", path, err)
	}
	return nil
}
