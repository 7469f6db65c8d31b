package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"

	"egg-checkpoint/output"
)

// Load reads and checks every setting. Viper picks each value: a flag, else the environment, else the settings file.
func Load(flags *pflag.FlagSet) (*Settings, error) {
	values, err := gather(flags)
	if err != nil {
		return nil, err
	}
	s := defaults()
	for _, setting := range AllSettings() {
		if !values.IsSet(setting.Key) {
			continue
		}
		value := strings.TrimSpace(values.GetString(setting.Key))
		if setting.isPath {
			value = ExpandHome(value)
		}
		err := checkpoint.ErrEmptyValue
		if value != "" {
			err = setting.set(s, value)
		}
		if err != nil {
			return nil, fault.Usagef("invalid %s %.80q: %w", setting.nameAsGiven(flags), gitinfo.Redact(value), err)
		}
		if setting.Env == checkpointRepoVariable {
			s.CheckpointRepoFrom = setting.nameAsGiven(flags)
		}
	}
	s.GatewayToken = strings.TrimSpace(os.Getenv("EGG_SESSION_TOKEN"))
	s.Demo, _ = flags.GetBool("demo")
	s.RepoPath = flags.Lookup("repo-path").Value.String()
	if flags.Changed("repo-path") && s.RepoPath == "" {
		return nil, fault.Usagef(`invalid --repo-path "": %w`, checkpoint.ErrEmptyValue)
	}
	return s, s.chooseStore(flags)
}

func defaults() *Settings {
	return &Settings{
		GatewayLimit: defaultGatewayLimit,
		CacheDir:     userFolder("XDG_CACHE_HOME", ".cache"),
		DataDir:      userFolder("XDG_DATA_HOME", ".local/share"),
		Background:   true,
		Zone:         time.Local,
		Format:       output.Table,
	}
}

// gather gives viper the settings file, and each setting's variable and flag.
func gather(flags *pflag.FlagSet) (*viper.Viper, error) {
	inFile, err := readFile(SettingsFile())
	if err != nil {
		return nil, fault.WithNext(fmt.Errorf("cannot use the settings in %s: %w", SettingsFile(), err), "Correct that file, or move it away.")
	}
	values := viper.New()
	err = values.MergeConfigMap(inFile)
	for _, setting := range AllSettings() {
		err = errors.Join(err, values.BindEnv(setting.Key, setting.Env))
		if flag := flags.Lookup(setting.Flag()); flag != nil {
			err = errors.Join(err, values.BindPFlag(setting.Key, flag))
		}
	}
	return values, err
}

// nameAsGiven names a setting as the user gave it, so that a message points to the place to correct. Viper does not tell.
func (d Declared) nameAsGiven(flags *pflag.FlagSet) string {
	switch {
	case flags.Changed(d.Flag()):
		return "--" + d.Flag()
	case os.Getenv(d.Env) != "":
		return d.Env
	}
	return d.Key + " in " + SettingsFile()
}

// chooseStore settles between store and checkpoint_repo, which both name the store.
// Store wins, unless checkpoint_repo was given more deliberately. Two flags are a mistake.
func (s *Settings) chooseStore(flags *pflag.FlagSet) error {
	storeFlag, repoFlag := flags.Changed("store"), flags.Changed("checkpoint-repo")
	if storeFlag && repoFlag || s.Demo && (storeFlag || repoFlag) {
		return fault.Usagef("use only one of --demo, --store and --checkpoint-repo")
	}
	storeIsOnlyInFile := !storeFlag && os.Getenv(storeVariable) == ""
	if repoFlag || storeIsOnlyInFile && os.Getenv(checkpointRepoVariable) != "" {
		s.Store = ""
	}
	onlyInFile := storeIsOnlyInFile && !repoFlag && os.Getenv(checkpointRepoVariable) == ""
	s.StoreIsFlag, s.StoreIsDefault = storeFlag, onlyInFile && (s.Store != "" || s.CheckpointRepo != "")
	return nil
}

// readFile returns the settings in a file as text, or none if there is no file.
// Viper's own reader would take `timeout: 30` for 30 nanoseconds, and ignore a misspelt key.
func readFile(path string) (map[string]any, error) {
	if !isVisible(path) {
		return nil, nil
	}
	content, err := disk.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		// It is a link that leads nowhere.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	file, err := disk.ParseYAML(content)
	if err != nil {
		return nil, err
	}
	var keys []string
	values := map[string]any{}
	for _, setting := range AllSettings() {
		keys = append(keys, setting.Key)
		value, err := file.Text(setting.Key)
		if err != nil {
			return nil, err
		}
		if value == "" {
			continue
		}
		if setting.isPath && gitinfo.IsLocalPath(value) {
			value = Beside(path, value)
		}
		values[setting.Key] = value
	}
	return values, file.Only(keys...)
}
