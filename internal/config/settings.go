// Package config is what the user chose: the settings, repositories.yaml, and from these and the checkout, where the store is.
package config

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/githost"
	"egg-checkpoint/output"
)

// Settings are the choices that hold for every command.
type Settings struct {
	Demo     bool
	Store    string
	RepoPath string
	// StoreIsFlag says that Store was typed for this command.
	StoreIsFlag bool
	// StoreIsDefault says that only the settings file gives Store or CheckpointRepo, so a repository's own entry comes first.
	StoreIsDefault bool
	// PublicStore is the one repository in which a store may be started though anyone can read it.
	PublicStore string
	// CheckpointRepoFrom says where CheckpointRepo was set, for doctor.
	CheckpointRepo, CheckpointRepoFrom string
	GatewayURL, GatewayToken           string
	GatewayLimit                       int
	// CacheDir and DataDir are "" where there is no home folder to keep them in.
	CacheDir, DataDir string
	Offline, Strict   bool
	Verbose           bool
	// Background lets a hook start delivering at once.
	Background      bool
	MaxAge, Timeout time.Duration
	Zone            *time.Location
	Format          string
	Prices          string
}

// HasGateway reports whether there is a gateway to ask.
func (s *Settings) HasGateway() bool { return s.GatewayURL != "" && s.GatewayToken != "" }

// NamesStore reports whether the store is given outright, so that none has to be looked for.
func (s *Settings) NamesStore() bool { return s.Demo || s.Store != "" }

// Declared is one setting. Its key in the file is its flag's name, with _ for -.
type Declared struct {
	Key, Env    string
	Placeholder string
	Usage       string
	// NoFlag marks a setting that is too rare for the command line.
	NoFlag bool
	isPath bool
	set    func(s *Settings, value string) error
}

// Flag is the setting's name on the command line.
func (d Declared) Flag() string { return strings.ReplaceAll(d.Key, "_", "-") }

const (
	defaultGatewayLimit    = 200
	storeVariable          = "EGG_CHECKPOINT_STORE"
	checkpointRepoVariable = "EGG_CHECKPOINT_REPO"
)

// AllSettings declares every setting. One without a Placeholder is a switch.
func AllSettings() []Declared {
	return []Declared{
		{Key: "store", Env: storeVariable, Placeholder: "PATH|URL", isPath: true,
			Usage: "The store: a folder, repository, git URL or postgres://",
			set: func(s *Settings, value string) error {
				s.Store = value
				if strings.HasPrefix(value, "-") {
					return errors.New("use a path or a git URL; write ./-name for a folder that starts with a dash")
				}
				return nil
			}},
		{Key: "checkpoint_repo", Env: checkpointRepoVariable, Placeholder: "OWNER/NAME",
			Usage: "Repository of the store; HOST/ first if not GitHub",
			set: func(s *Settings, value string) error {
				s.CheckpointRepo = value
				_, err := githost.ParseName(value)
				return err
			}},
		{Key: "public_store", Env: "EGG_CHECKPOINT_PUBLIC_STORE", Placeholder: "REPO",
			Usage: "Start a store in REPO though anyone can read it",
			set: func(s *Settings, value string) error {
				s.PublicStore = value
				if !githost.Same(value, value) {
					return errors.New("use the repository's owner/name, host/owner/name or git URL")
				}
				return nil
			}},
		{Key: "format", Env: "EGG_CHECKPOINT_FORMAT", Placeholder: "FORMAT", Usage: "Print as " + strings.Join(output.Formats(), ", "),
			set: func(s *Settings, value string) (err error) {
				s.Format, err = checkpoint.OneOf(value, output.Formats())
				return err
			}},
		{Key: "strict", Env: "EGG_CHECKPOINT_STRICT", Usage: "Exit 1 rather than give an incomplete answer",
			set: func(s *Settings, value string) error { return setSwitch(&s.Strict, value) }},
		{Key: "offline", Env: "EGG_CHECKPOINT_OFFLINE", Usage: "Answer from the cache, without the network",
			set: func(s *Settings, value string) error { return setSwitch(&s.Offline, value) }},
		{Key: "max_age", Env: "EGG_CHECKPOINT_MAX_AGE", Placeholder: "AGE", Usage: "Trust a look at the store this recent, such as 30s",
			set: func(s *Settings, value string) error { return setDuration(&s.MaxAge, value) }},
		{Key: "timeout", Env: "EGG_CHECKPOINT_TIMEOUT", Placeholder: "TIME", Usage: "Time allowed to each git call or request",
			set: func(s *Settings, value string) error {
				err := setDuration(&s.Timeout, value)
				if err != nil || s.Timeout > 0 {
					return err
				}
				return errors.New("use a time above zero, such as 30s")
			}},
		{Key: "tz", Env: "EGG_CHECKPOINT_TZ", Placeholder: "ZONE", Usage: "Time zone of dates, such as UTC or Asia/Tokyo",
			set: func(s *Settings, value string) (err error) { s.Zone, err = ParseZone(value); return err }},
		{Key: "prices", Env: "EGG_CHECKPOINT_PRICES", Placeholder: "FILE", isPath: true, Usage: "YAML file that adds to the model prices",
			set: func(s *Settings, value string) error { s.Prices = value; return nil }},
		{Key: "verbose", Env: "EGG_CHECKPOINT_VERBOSE", Usage: "Log each git call and request, with its time",
			set: func(s *Settings, value string) error { return setSwitch(&s.Verbose, value) }},
		{Key: "gateway_url", Env: "GATEWAY_URL", Placeholder: "URL", NoFlag: true,
			Usage: "Gateway to ask first, if EGG_SESSION_TOKEN is set too",
			set:   func(s *Settings, value string) error { s.GatewayURL = value; return nil }},
		{Key: "gateway_limit", Env: "EGG_CHECKPOINT_GATEWAY_LIMIT", Placeholder: "NUMBER", NoFlag: true,
			Usage: "Most single checkpoints that one question asks of egg's gateway (200; 0 is any number)",
			set: func(s *Settings, value string) (err error) {
				s.GatewayLimit, err = ParseCount(value)
				return err
			}},
		{Key: "background", Env: "EGG_CHECKPOINT_BACKGROUND", NoFlag: true,
			Usage: "Let hooks deliver in the background (true); if false, only `capture flush` does",
			set:   func(s *Settings, value string) error { return setSwitch(&s.Background, value) }},
		{Key: "cache_dir", Env: "EGG_CHECKPOINT_CACHE_DIR", Placeholder: "FOLDER", NoFlag: true, isPath: true,
			Usage: "Folder of the cache, which is disposable",
			set:   func(s *Settings, value string) error { return setAbsolute(&s.CacheDir, value) }},
		{Key: "data_dir", Env: "EGG_CHECKPOINT_DATA_DIR", Placeholder: "FOLDER", NoFlag: true, isPath: true,
			Usage: "Folder of what must last: local stores, the spool and snapshots",
			set:   func(s *Settings, value string) error { return setAbsolute(&s.DataDir, value) }},
	}
}

// AddFlags declares the flags that Load reads.
func AddFlags(flags *pflag.FlagSet) {
	flags.Bool("demo", false, "Use the built-in sample store")
	flags.Var(&TextFlag{Placeholder: "PATH"}, "repo-path", "Checkout to work from, as a PATH")
	for _, setting := range AllSettings() {
		switch {
		case setting.NoFlag:
		case setting.Placeholder == "":
			flags.Bool(setting.Flag(), false, setting.Usage)
		default:
			flags.Var(&TextFlag{Placeholder: setting.Placeholder}, setting.Flag(), setting.Usage)
		}
	}
}

// TextFlag is a flag that keeps its value as typed, and has a placeholder of its own in help.
type TextFlag struct {
	Value, Placeholder string
	// Replaced has the other values of a flag that was given more than once.
	Replaced []string
}

func (t *TextFlag) String() string { return t.Value }

// Set implements pflag.Value.
func (t *TextFlag) Set(value string) error {
	if t.Value != "" {
		t.Replaced = append(t.Replaced, t.Value)
	}
	t.Replaced = slices.DeleteFunc(t.Replaced, func(earlier string) bool { return earlier == value })
	t.Value = value
	return nil
}

// Type implements pflag.Value.
func (t *TextFlag) Type() string { return t.Placeholder }
