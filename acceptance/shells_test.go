//go:build unix

package acceptance

import (
	"os"
	"strings"
	"testing"
)

// Each script asks a real shell to complete a line, the way that pressing Tab does.
func TestShellsCompleteValuesAndIDs(t *testing.T) {
	t.Parallel()
	const bashCompletion = "/usr/share/bash-completion/bash_completion"
	for shell, arguments := range map[string][]string{
		"bash": {"-c", `source ` + bashCompletion + `; source <(egg-checkpoint completion bash)
			read -ra COMP_WORDS <<<"$LINE"; COMP_LINE=$LINE COMP_POINT=${#LINE} COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			__start_egg-checkpoint 2>/dev/null; echo "${COMPREPLY[@]}"`},
		"fish": {"-c", `egg-checkpoint completion fish | source; complete -C "$LINE"`},
		"zsh": {"-fc", `compdef() { : }; _describe() { print -r -- $completions }; source <(egg-checkpoint completion zsh)
			words=(${=LINE}); CURRENT=$#words; _egg-checkpoint`},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			needs(t, shell)
			if _, err := os.Stat(bashCompletion); err != nil && shell == "bash" {
				needs(t, "bash-completion")
			}
			w := newWorld(t)
			for line, want := range map[string]string{
				"list --agent-type chec": "checker", "--demo show ckpt-1c0": "ckpt-1c081c6afa4b6b32",
			} {
				w.setenv("LINE=egg-checkpoint " + line)
				if done := finish(w.program(shell, arguments...)); !strings.Contains(done.stdout, want) {
					t.Errorf("%q completes to %q: %s", line, done.stdout, done.stderr)
				}
			}
		})
	}
}
