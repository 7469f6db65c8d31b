package config

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Sandboxes have no zone files.

	"egg-checkpoint/checkpoint"
)

// ParseSwitch reads the ways that people write yes and no.
func ParseSwitch(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "1", "yes", "on":
		return true, nil
	case "false", "0", "no", "off":
		return false, nil
	}
	return false, errors.New("use true or false")
}

func setSwitch(field *bool, value string) (err error) {
	*field, err = ParseSwitch(value)
	return err
}

// setDuration reads a length of time such as 30s or 2h. A bare number means seconds.
func setDuration(field *time.Duration, value string) (err error) {
	if strings.Trim(value, "0123456789.") == "" {
		value += "s"
	}
	*field, err = checkpoint.ParseAge(strings.ToLower(value))
	return err
}

// ParseCount reads a whole number from 0 up, such as a limit or an offset.
func ParseCount(value string) (int, error) {
	count, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || count < 0 {
		return 0, errors.New("use a whole number from 0 up")
	}
	return count, nil
}

// ParseZone reads a zone's name, or an offset from UTC.
func ParseZone(name string) (*time.Location, error) {
	switch strings.ToLower(name) {
	case "utc", "z":
		return time.UTC, nil
	case "local":
		return time.Local, nil
	}
	if offset, err := time.Parse("-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, errors.New("use a zone such as UTC, America/New_York or +02:00")
	}
	return zone, nil
}

// ZoneName returns a zone's name for ParseZone on another machine. The system's zone may have no name; it is
// then given as today's offset, which is not exact where the clocks change.
func ZoneName(zone *time.Location) (name string, exact bool) {
	if zone.String() != "Local" {
		return zone.String(), true
	}
	link, _ := os.Readlink("/etc/localtime")
	if _, name, found := strings.Cut(link, "zoneinfo/"); found && os.Getenv("TZ") == "" {
		return name, true
	}
	now := time.Now().In(zone)
	_, nextChange := now.ZoneBounds()
	return now.Format("-07:00"), nextChange.IsZero()
}
