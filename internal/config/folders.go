package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// Home is the user's home folder, or "" if there is none.
func Home() string {
	home, _ := os.UserHomeDir()
	return home
}

// userFolder returns our folder under an XDG variable, else under the home folder, else "".
// The XDG layout is used on every system, because egg's own files use it.
func userFolder(variable, underHome string) string {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "egg-checkpoint")
	}
	if Home() == "" {
		return ""
	}
	return filepath.Join(Home(), underHome, "egg-checkpoint")
}

// SettingsFile is where the settings are kept, or "" if there is no home folder.
func SettingsFile() string {
	if folder := userFolder("XDG_CONFIG_HOME", ".config"); folder != "" {
		return filepath.Join(folder, "config.yaml")
	}
	return ""
}

// isVisible reports whether path can be seen at all. In a home folder that cannot be entered, it cannot,
// and that means no settings rather than an error.
func isVisible(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ExpandHome replaces a leading ~/ with the home folder, since no shell does that for a value in a file.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && Home() != "" {
		return filepath.Join(Home(), rest)
	}
	return path
}

// Beside resolves a path that was written in a file: a relative one starts at that file's folder.
func Beside(file, path string) string {
	path = ExpandHome(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

func setAbsolute(field *string, path string) (err error) {
	*field, err = filepath.Abs(path)
	return err
}

// DataFolder creates and returns a folder inside the data folder.
// It fails if there is no data folder, because a temporary one would lose what must last.
func (s *Settings) DataFolder(name string) (string, error) {
	const next = "Set HOME, or set EGG_CHECKPOINT_DATA_DIR to a folder that lasts."
	if s.DataDir == "" {
		return "", fault.WithNext(errors.New("there is no data folder"), next)
	}
	folder := filepath.Join(s.DataDir, name)
	err := os.MkdirAll(folder, disk.DirMode)
	if err == nil && gitinfo.InsideCheckout(folder) {
		err = disk.GitIgnore(folder, "*")
	}
	if err != nil {
		return "", fault.WithNext(fmt.Errorf("cannot use the data folder: %w", err), next)
	}
	return folder, nil
}
