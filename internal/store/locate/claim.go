package locate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/store/githost"
)

// claim says whose a store with a plain name is. It is a line in a file beside the store: the host, and then perhaps "inherited".
type claim struct {
	host githost.Host
	// inherited marks a store from a release that kept all hosts' sessions together.
	inherited bool
}

const (
	claimSuffix   = ".host"
	inheritedWord = "inherited"
)

// readClaim returns a claim with no host for a store that has none.
func readClaim(store string) claim {
	content, _ := disk.ReadText(store + claimSuffix)
	host, rest, _ := strings.Cut(strings.TrimSpace(string(content)), " ")
	return claim{githost.Host(host), rest == inheritedWord}
}

// Claim makes a local store with a plain name its host's, before the first capture goes there.
func (d Destination) Claim() error {
	if d.Claimant == "" {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(d.Store), disk.DirMode)
	if err != nil {
		return err
	}
	unlock, err := disk.Lock(context.Background(), filepath.Dir(d.Store))
	if err != nil {
		return err
	}
	defer unlock()
	holder := readClaim(d.Store).host
	if !holder.Is(d.Claimant) {
		return fmt.Errorf("%s has just become the store of a repository on %s", d.Store, holder)
	}
	if holder != "" {
		return nil
	}
	line := string(d.Claimant)
	if isBareRepository(d.Store) {
		line += " " + inheritedWord
	}
	return disk.Keep(d.Store+claimSuffix, []byte(line+"\n"))
}

// noteSharedPast points to the store of another host's repository of this name, where it may hold this one's sessions:
// if it is inherited, or if this one has no store yet, as after a move from one host to another.
func (l *Location) noteSharedPast(dataDir string) {
	plain := l.plainStore(dataDir)
	if plain == "" || l.CheckpointRepo != "" {
		return
	}
	other := readClaim(plain)
	if other.host.Is(l.Origin.Host) || !isBareRepository(plain) {
		return
	}
	_, hasOwn := l.localStore(dataDir)
	if other.inherited || !hasOwn {
		l.Notes = append(l.Notes, fmt.Sprintf("what was captured for %s on %s was not searched; read it with --store %s",
			l.SourceRepo, other.host, checkpoint.ShellWord(plain)))
	}
}
