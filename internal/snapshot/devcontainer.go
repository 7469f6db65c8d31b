package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// metadataLayer is a part of a dev container's settings: from its image, a feature, or devcontainer.json.
type metadataLayer struct {
	RemoteUser string
	// RemoteEnv has null for a variable that an earlier layer set and this one takes back.
	RemoteEnv map[string]*string
}

// parseMetadata reads the label, which holds a list of layers or only one.
func parseMetadata(label string) (layers []metadataLayer, err error) {
	label = strings.TrimSpace(label)
	if !strings.HasPrefix(label, "[") {
		label = "[" + label + "]"
	}
	if err := json.Unmarshal([]byte(label), &layers); err != nil {
		return nil, fmt.Errorf("the label %s cannot be read: %w", metadataLabel, err)
	}
	return layers, nil
}

// remoteSettings returns the user and the extra variables of a dev container's tools. The user is "" for the container's own.
func (t *Target) remoteSettings() (user string, environment []string, err error) {
	layers, err := parseMetadata(t.container.Config.Labels[metadataLabel])
	variables := map[string]*string{}
	for _, layer := range layers {
		user = cmp.Or(layer.RemoteUser, user)
		maps.Copy(variables, layer.RemoteEnv)
	}
	for name, value := range variables {
		if value != nil {
			environment = append(environment, name+"="+t.expand(*value))
		}
	}
	slices.Sort(environment)
	return t.expand(user), environment, err
}

var variablePattern = regexp.MustCompile(`\$\{[^{}]*\}`)

// expand fills in the variables of the Dev Container specification. One that it does not know stays as it is.
func (t *Target) expand(text string) string {
	localFolder := t.container.Config.Labels[localFolderLabel]
	return variablePattern.ReplaceAllStringFunc(text, func(variable string) string {
		kind, rest, _ := strings.Cut(variable[2:len(variable)-1], ":")
		name, fallback, _ := strings.Cut(rest, ":")
		switch {
		case kind == "containerEnv":
			return lookUpVariable(t.container.Config.Env, name, fallback)
		case localFolder == "":
			// The label came with an image. Nobody opened this as a dev container, so it gets nothing of this machine.
			return variable
		case kind == "localEnv" || kind == "env":
			return lookUpVariable(os.Environ(), name, fallback)
		case kind == "localWorkspaceFolder":
			return localFolder
		case kind == "localWorkspaceFolderBasename":
			return filepath.Base(localFolder)
		case kind == "containerWorkspaceFolder" && t.workDir != "":
			return t.workDir
		case kind == "containerWorkspaceFolderBasename" && t.workDir != "":
			return path.Base(t.workDir)
		}
		return variable
	})
}

func lookUpVariable(environment []string, name, fallback string) string {
	for _, variable := range slices.Backward(environment) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return fallback
}

// unsavedSiblings names the other containers of the target's Compose project, such as its database.
func (m *Manager) unsavedSiblings(ctx context.Context, target *Target) (names []string, err error) {
	siblings, err := m.containers.Siblings(ctx, target.container)
	for _, sibling := range siblings {
		what := "another container of the Compose project " + sibling.Project
		if sibling.SharesNetwork {
			what += "; it uses this one's network, so recreate it after a restore"
		}
		names = append(names, fmt.Sprintf("%s (%s)", sibling.Name, what))
	}
	slices.Sort(names)
	return names, err
}
