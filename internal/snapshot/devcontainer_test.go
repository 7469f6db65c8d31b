package snapshot

import (
	"slices"
	"strings"
	"testing"

	"egg-checkpoint/internal/snapshot/container"
)

func devTarget(metadata, localFolder string) *Target {
	target := &Target{container: &container.Info{}, workDir: "/workspaces/till"}
	target.container.Config.Labels = map[string]string{metadataLabel: metadata, localFolderLabel: localFolder}
	target.container.Config.Env = []string{"PATH=/bin", "EMPTY="}
	return target
}

func TestTheRemoteUserAndEnvironmentAreMergedAndFilledIn(t *testing.T) {
	t.Setenv("SHOP_USER", "ada")
	for want, metadata := range map[string]string{
		"":          ``,
		"node A=1":  ` {"remoteUser":"node","remoteEnv":{"A":"1"}}`,
		"b A=2 C=1": `[{"remoteUser":"a","remoteEnv":{"A":"1","B":"1","C":"1"}},{"remoteUser":"b","remoteEnv":{"A":"2","B":null}},{}]`,
		"ada":       `{"remoteUser":"${localEnv:SHOP_USER}"}`,

		"PATH=/bin:/workspaces/till/bin": `{"remoteEnv":{"PATH":"${containerEnv:PATH}:${containerWorkspaceFolder}/bin"}}`,
		"A=http://db|":                   `{"remoteEnv":{"A":"${containerEnv:NONE:http://db}|${containerEnv:EMPTY:x}"}}`,
		"A=|${other}|$PATH":              `{"remoteEnv":{"A":"${localEnv:SHOP_NONE}|${other}|$PATH"}}`,
		"A=/src/shop shop":               `{"remoteEnv":{"A":"${localWorkspaceFolder} ${localWorkspaceFolderBasename}"}}`,
		"A=till":                         `{"remoteEnv":{"A":"${containerWorkspaceFolderBasename}"}}`,
	} {
		user, environment, err := devTarget(metadata, "/src/shop").remoteSettings()
		if got := strings.TrimSpace(user + " " + strings.Join(environment, " ")); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", metadata, got, err, want)
		}
	}
	if _, _, err := devTarget(`[{"remoteUser":`, "/src/shop").remoteSettings(); err == nil {
		t.Error("a label that is cut off gives no error")
	}
	unopened := devTarget(`{"remoteEnv":{"A":"${localEnv:SHOP_USER}"}}`, "")
	if _, environment, _ := unopened.remoteSettings(); slices.Contains(environment, "A=ada") {
		t.Error("a plain container got a variable of this machine")
	}
}

func FuzzRemote(f *testing.F) {
	f.Add(`[{"remoteUser":"${}","remoteEnv":{"A":"${containerEnv:PATH:x}","B":null}}]`)
	f.Fuzz(func(t *testing.T, metadata string) {
		user, environment, err := devTarget(metadata, "/src/shop").remoteSettings()
		if err != nil && (user != "" || len(environment) > 0) {
			t.Errorf("half of a bad label is used: %q, %q", user, environment)
		}
	})
}
