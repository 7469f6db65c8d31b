package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/testkit"
)

// given is what a user set: the file's content, NAME=value words, and the command line.
type given struct{ file, env, args string }

func (g given) load(t *testing.T) (*Settings, error) {
	t.Helper()
	testkit.Isolate(t)
	if g.file != "" {
		testkit.WriteFile(t, SettingsFile(), g.file)
	}
	for entry := range strings.FieldsSeq(g.env) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	AddFlags(flags)
	testkit.Check(t, flags.Parse(strings.Fields(g.args)))
	return Load(flags)
}

func TestDefaults(t *testing.T) {
	got := testkit.Must(given{}.load(t))
	want := Settings{
		GatewayLimit: 200, Background: true, Zone: time.Local, Format: "table",
		CacheDir: filepath.Join(Home(), ".cache/egg-checkpoint"), DataDir: filepath.Join(Home(), ".local/share/egg-checkpoint"),
	}
	if *got != want {
		t.Errorf("got %+v", got)
	}
}

func TestAFlagBeatsTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	const file, env = "timeout: 30\nStrict: yes", "EGG_CHECKPOINT_TIMEOUT=2m EGG_CHECKPOINT_STRICT=off"
	for g, want := range map[given]string{
		{file: file}:                                  "30s true",
		{file: "timeout:\nstrict: ''"}:                "0s false",
		{file: file, env: "EGG_CHECKPOINT_TIMEOUT="}:  "30s true",
		{file: file, env: env}:                        "2m0s false",
		{file, env, "--timeout=1H --strict"}:          "1h0m0s true",
		{file: file, args: "--strict=false"}:          "30s false",
		{file: "timeout: never", args: "--timeout=1"}: "1s false",
	} {
		s := testkit.Must(g.load(t))
		if got := fmt.Sprint(s.Timeout, s.Strict); got != want {
			t.Errorf("%q gives %s, want %s", g, got, want)
		}
	}
}

func TestTheMoreDeliberateWayToNameTheStoreWins(t *testing.T) {
	const url = "https://git.example/store.git"
	// Both lists go from the least deliberate way to the most.
	stores := []given{{file: "store: " + url}, {env: "EGG_CHECKPOINT_STORE=" + url}, {args: "--store=" + url}}
	repos := []given{{file: "checkpoint_repo: a/b"}, {env: "EGG_CHECKPOINT_REPO=a/b"}, {args: "--checkpoint-repo=a/b"}}
	from := []string{"checkpoint_repo in ", "EGG_CHECKPOINT_REPO", "--checkpoint-repo"}
	for i, store := range stores {
		for j, repo := range repos {
			both := given{store.file + "\n" + repo.file, store.env + " " + repo.env, store.args + " " + repo.args}
			s, err := both.load(t)
			if store.args != "" && repo.args != "" {
				if !fault.IsUsage(err) {
					t.Errorf("two flags give %v", err)
				}
			} else if err != nil || (s.Store == url) != (i >= j) || !strings.HasPrefix(s.CheckpointRepoFrom, from[j]) {
				t.Errorf("%q gives %+v, %v", both, s, err)
			}
		}
	}
}

func TestAPathInTheFileStartsAtTheFile(t *testing.T) {
	s := testkit.Must(given{file: "prices: mine.yaml\ndata-dir: ~/data", args: "--store=~/store"}.load(t))
	if s.Prices != filepath.Join(filepath.Dir(SettingsFile()), "mine.yaml") ||
		s.DataDir != filepath.Join(Home(), "data") || s.Store != filepath.Join(Home(), "store") {
		t.Errorf("got %+v", s)
	}
}

func TestAMistakeIsNamedAsItWasGiven(t *testing.T) {
	for g, want := range map[given]string{
		{file: "format: xml"}:                          `config.yaml "xml": use one of`,
		{file: "\ntimeuot: 1"}:                         `config.yaml: line 2: unknown key "timeuot"`,
		{env: "EGG_CHECKPOINT_GATEWAY_LIMIT=-1"}:       `invalid EGG_CHECKPOINT_GATEWAY_LIMIT "-1"`,
		{env: "EGG_CHECKPOINT_OFFLINE=maybe"}:          "use true or false",
		{env: "EGG_CHECKPOINT_TZ=UTC", args: "--tz=x"}: `invalid --tz "x"`,
		{args: "--timeout=0"}:                          "use a time above zero",
		{args: "--store="}:                             `invalid --store ""`,
		{args: "--store=-x"}:                           "starts with a dash",
		{args: "--repo-path="}:                         `invalid --repo-path ""`,
		{args: "--demo --store=x"}:                     "use only one of",
		{args: "--checkpoint-repo=https://u:pw@h/a/b"}: `"https://h/a/b"`,
	} {
		if _, err := g.load(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", g, err, want)
		}
	}
}

func TestWithoutAHomeThereIsNoDataFolder(t *testing.T) {
	s := testkit.Must(given{env: "HOME= USERPROFILE= XDG_DATA_HOME=relative"}.load(t))
	t.Chdir(t.TempDir())
	if folder, err := s.DataFolder("spool"); fault.Next(err) == "" {
		t.Errorf("got %q, %v", folder, err)
	}
	s.DataDir = t.TempDir()
	_, err := os.Stat(testkit.Must(s.DataFolder("spool")))
	testkit.Check(t, err)
}

func TestAZoneSurvivesItsName(t *testing.T) {
	for name, want := range map[string]string{"utc": "00:00", "Z": "00:00", "Asia/Tokyo": "09:00", "-03:30": "20:30"} {
		spelled, exact := ZoneName(testkit.Must(ParseZone(name)))
		midnight := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		if got := midnight.In(testkit.Must(ParseZone(spelled))).Format("15:04"); got != want || !exact {
			t.Errorf("%s, as %s, gives %s", name, spelled, got)
		}
	}
}

func TestAFlagKnowsThatItWasReplaced(t *testing.T) {
	for values, want := range map[string]string{"a": "", "a a": "", "a b": "a", "a b b": "a", "a b c a": "b c"} {
		var flag TextFlag
		for value := range strings.FieldsSeq(values) {
			testkit.Check(t, flag.Set(value))
		}
		if strings.Join(flag.Replaced, " ") != want {
			t.Errorf("%q gives %+v", values, flag)
		}
	}
}
