package config

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// IsDatabase reports whether a store's address is that of a PostgreSQL database.
func IsDatabase(address string) bool {
	scheme, _, isURL := strings.Cut(strings.ToLower(address), "://")
	return isURL && (scheme == "postgres" || scheme == "postgresql")
}

// databaseURL is a database's address, taken apart as it was written.
type databaseURL struct {
	user, hostAndName string
	options           []string
}

var errDatabaseURL = fault.WithNext(errors.New("the database's URL cannot be read"),
	"Write postgres://USER@HOST:PORT/DATABASE. In a password or an option, write @ as %%40, / as %%2F, ? as %%3F, # as %%23, "+
		"& as %%26, %% as %%25 and a space as %%20; or leave the password to PGPASSWORD or ~/.pgpass.")

// parseDatabase leaves out the passwords. It refuses a URL in which part of one could be taken for something else, and so be printed.
func parseDatabase(address string) (parsed databaseURL, err error) {
	_, rest, _ := strings.Cut(address, "://")
	if account, place, found := strings.Cut(rest, "@"); found {
		if strings.ContainsAny(account, "/?") || strings.Contains(place, "@") {
			return databaseURL{}, errDatabaseURL
		}
		parsed.user, _, _ = strings.Cut(account, ":")
		rest = place
	}
	_, badEscape := url.PathUnescape(address)
	if badEscape != nil || strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r == '#' }) {
		return databaseURL{}, errDatabaseURL
	}
	hostAndName, query, _ := strings.Cut(rest, "?")
	if !hasNumberedPorts(hostAndName) {
		return databaseURL{}, errDatabaseURL
	}
	parsed.hostAndName = hostAndName
	for option := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, _, hasValue := strings.Cut(option, "=")
		name, _ = url.PathUnescape(name)
		if !hasValue {
			return databaseURL{}, errDatabaseURL
		}
		if !isSecretOption(strings.ToLower(name)) {
			parsed.options = append(parsed.options, option)
		}
	}
	return parsed, nil
}

func isSecretOption(name string) bool {
	return strings.Contains(name, "password") || strings.Contains(name, "secret") || strings.HasPrefix(name, "scram_")
}

// hasNumberedPorts is false for USER:PASSWORD without a host.
func hasNumberedPorts(hostAndName string) bool {
	hosts, _, _ := strings.Cut(hostAndName, "/")
	return !slices.ContainsFunc(strings.Split(hosts, ","), func(host string) bool {
		_, port, _ := strings.Cut(host[strings.IndexByte(host, ']')+1:], ":")
		return strings.Trim(port, "0123456789") != ""
	})
}

// withoutPassword returns a database's URL as it can be kept on disk.
func withoutPassword(address string) string {
	parsed, err := parseDatabase(address)
	if err != nil {
		return unreadableDatabase
	}
	if parsed.user != "" {
		parsed.user += "@"
	}
	scheme, _, _ := strings.Cut(address, "://")
	return strings.TrimSuffix(scheme+"://"+parsed.user+parsed.hostAndName+"?"+strings.Join(parsed.options, "&"), "?")
}

// unreadableDatabase stands for a URL that parseDatabase refuses. It is refused in its turn.
const unreadableDatabase = "postgres://(an unreadable URL)"

func databasePlace(address string) Place {
	parsed, err := parseDatabase(address)
	if err != nil {
		return Place{Kind: InDatabase, Name: unreadableDatabase, Err: err}
	}
	scheme, rest, _ := strings.Cut(address, "://")
	scheme = strings.ToLower(scheme) + "://"
	return Place{Kind: InDatabase, Name: scheme + parsed.hostAndName, Address: scheme + rest}
}

func databaseIn(section disk.YAMLSection) (Place, error) {
	address, err := section.Text("checkpoint_store")
	switch {
	case err != nil || address == "":
		return Place{}, err
	case !IsDatabase(address):
		return Place{}, errors.New("use a postgres:// URL, or checkpoint_repo for a store in git")
	}
	place := databasePlace(address)
	if place.Err != nil {
		return Place{}, errors.New(fault.Sentence(place.Err))
	}
	return place, nil
}

// withListedPassword returns a database's URL as repositories.yaml has it, since the spool keeps no password.
func withListedPassword(address string) string {
	repositories, _ := ReadRepositories(RepositoriesFile())
	for _, repository := range repositories.All() {
		if listed := repository.Database.Address; listed != "" && withoutPassword(listed) == address {
			return listed
		}
	}
	return address
}
