package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // Sandboxes have no zone files.

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/base/yamlfile"
	"egg-checkpoint/output"
)

// layer is where a value came from. A higher one wins.
type layer int

const (
	unset layer = iota
	inFile
	inEnvironment
	inFlag
)

// Load reads and checks every setting.
func Load(flags *pflag.FlagSet) (*Settings, error) {
	s := &Settings{
		GatewayToken: strings.TrimSpace(os.Getenv("EGG_SESSION_TOKEN")), GatewayLimit: defaultGatewayLimit,
		CacheDir: userFolder("XDG_CACHE_HOME", ".cache"), DataDir: userFolder("XDG_DATA_HOME", ".local/share"),
		Background: true, Zone: time.Local, Format: output.Table,
	}
	layers := viper.New()
	if err := readFile(layers); err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot use the settings in %s: %w", File(), err), "Correct that file, or move it away.")
	}
	from := map[string]layer{}
	for _, setting := range All() {
		flag := flags.Lookup(setting.Flag())
		err := layers.BindEnv(setting.Key, setting.Env)
		if flag != nil {
			err = errors.Join(err, layers.BindPFlag(setting.Key, flag))
		}
		if err != nil {
			return nil, err
		}
		if !layers.IsSet(setting.Key) {
			continue
		}
		origin, name := setting.origin(flag)
		if err := s.apply(setting, layers.GetString(setting.Key), name); err != nil {
			return nil, err
		}
		if from[setting.Key] = origin; setting.Key == "checkpoint_repo" {
			s.CheckpointRepoFrom = name
		}
	}
	s.Demo, _ = flags.GetBool("demo")
	if s.RepoPath, _ = flags.GetString("repo-path"); flags.Changed("repo-path") && s.RepoPath == "" {
		return nil, fault.Usagef(`invalid --repo-path "": %w`, checkpoint.ErrEmptyValue)
	}
	return s, s.chooseStore(from["store"], from["checkpoint_repo"])
}

func (d Declared) origin(flag *pflag.Flag) (layer, string) {
	switch {
	case flag != nil && flag.Changed:
		return inFlag, "--" + d.Flag()
	case os.Getenv(d.Env) != "":
		return inEnvironment, d.Env
	}
	return inFile, d.Key + " in " + File()
}

func (s *Settings) apply(setting Declared, value, name string) error {
	err := checkpoint.ErrEmptyValue
	if value = strings.TrimSpace(value); value != "" {
		if setting.isPath {
			value = ExpandHome(value)
		}
		err = setting.set(s, value)
	}
	if err != nil {
		return fault.Usagef("invalid %s %.80q: %w", name, gitinfo.Redact(value), err)
	}
	return nil
}

// chooseStore lets the more deliberate of two ways to name the store win.
func (s *Settings) chooseStore(store, checkpointRepo layer) error {
	switch {
	case store == inFlag && checkpointRepo == inFlag, s.Demo && max(store, checkpointRepo) == inFlag:
		return fault.Usagef("use only one of --demo, --store and --checkpoint-repo")
	case checkpointRepo > store:
		s.Store = ""
	}
	return nil
}

// readFile hands viper plain text: its own reading takes `timeout: 30` for 30 nanoseconds, and ignores a misspelt key.
func readFile(layers *viper.Viper) error {
	if File() == "" {
		return nil
	}
	content, err := disk.ReadText(File())
	if errors.Is(err, fs.ErrNotExist) || isUnreachable(File()) {
		return nil
	} else if err != nil {
		return err
	}
	file, err := yamlfile.Parse(content)
	if err != nil {
		return err
	}
	var keys []string
	values := map[string]any{}
	for _, setting := range All() {
		keys = append(keys, setting.Key)
		value, err := file.Text(setting.Key)
		if err != nil {
			return err
		}
		if setting.isPath && value != "" && gitinfo.IsLocalPath(value) {
			value = Beside(File(), value)
		}
		if value != "" {
			values[setting.Key] = value
		}
	}
	return errors.Join(file.Only(keys...), layers.MergeConfigMap(values))
}
