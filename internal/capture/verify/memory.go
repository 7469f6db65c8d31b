package verify

import (
	"encoding/json"
	"os"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
)

// memory is what is kept of a session from one stop to the next.
type memory struct {
	// Until is the time up to which the session has been judged.
	Until checkpoint.Time `json:"until"`
	// SentBack says that the last stop was refused.
	SentBack bool         `json:"sent_back"`
	Commands testCommands `json:"commands"`
}

// readMemory takes a file that is missing or damaged for that of a session which has not stopped yet.
func readMemory(file string) (kept memory) {
	content, _ := os.ReadFile(file)
	if json.Unmarshal(content, &kept) != nil {
		return memory{}
	}
	return kept
}

func (m memory) write(file string) error {
	content, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return disk.Replace(file, content)
}
