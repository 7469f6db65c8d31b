package agent

import (
	"cmp"
	"runtime"

	"golang.org/x/sync/errgroup"

	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// List has the agents that can be read. The first is the default: it gets any named file that no other claims.
type List []Agent

// Named returns the agent with a program's name.
func (all List) Named(program string) (Agent, error) {
	for _, agent := range all {
		if agent.Name() == program {
			return agent, nil
		}
	}
	return nil, fmt.Errorf("this version cannot read transcripts of %.40q", program)
}

// OfCheckout lists every agent's transcripts of a checkout that have been active since a time, the most recently active first.
func (all List) OfCheckout(top string, since time.Time) (transcripts []Transcript, searched []string) {
	for _, agent := range all {
		found, where := agent.OfCheckout(top, since)
		for _, transcript := range found {
			transcript.Agent = agent
			transcripts = append(transcripts, transcript)
		}
		searched = append(searched, where)
	}
	slices.SortStableFunc(transcripts, func(a, b Transcript) int { return b.Active.Compare(a.Active) })
	return transcripts, searched
}

// At lists the transcripts in a file or a folder, and the parts of sessions that reading them should come to use.
func (all List) At(path string) (transcripts []Transcript, parts []string, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		// It may name one of the transcripts in a database.
		if found := all.claim(path).transcripts; len(found) > 0 && found[0].Agent != all[0] {
			return found, nil, nil
		}
		return nil, nil, err
	case info.IsDir():
		return all.inFolder(path)
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is not a file or a folder", path)
	}
	if claimed := all.claim(path); len(claimed.transcripts)+len(claimed.parts) > 0 {
		return claimed.transcripts, claimed.parts, nil
	}
	return []Transcript{{Path: path, Agent: all[0]}}, nil, nil
}

// claimed is what a file turned out to be.
type claimed struct {
	transcripts []Transcript
	parts       []string
}

// claim asks the first agent last, since it goes by a file's name alone.
func (all List) claim(file string) (c claimed) {
	peek := PeekAt(file)
	for _, agent := range slices.Concat(all[1:], all[:1]) {
		found, isPart := agent.Claim(file, peek)
		for _, name := range found {
			c.transcripts = append(c.transcripts, Transcript{Path: name, Agent: agent})
		}
		if isPart {
			c.parts = []string{file}
		}
		if isPart || len(found) > 0 {
			break
		}
	}
	return c
}

func (all List) inFolder(folder string) (transcripts []Transcript, parts []string, err error) {
	var claims []*claimed
	var claiming errgroup.Group
	claiming.SetLimit(runtime.GOMAXPROCS(0))
	// The separator makes the walk enter a link to a folder.
	err = filepath.WalkDir(folder+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink) {
			c := new(claimed)
			claims = append(claims, c)
			claiming.Go(func() error {
				*c = all.claim(file)
				return nil
			})
		}
		return err
	})
	err = cmp.Or(err, claiming.Wait())
	for _, c := range claims {
		transcripts, parts = append(transcripts, c.transcripts...), append(parts, c.parts...)
	}
	return transcripts, parts, err
}

// Names lists the agents' programs.
func (all List) Names() (names []string) {
	for _, agent := range all {
		names = append(names, agent.Name())
	}
	return names
}
