// Package shell reads a shell command without running it: as steps, writes, removals and commits.
// It expands no variable, brace or glob, so its work grows only with the text of the command.
package shell

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A command over one of these limits is not read.
const (
	// MaxBytes is its size, heredocs included.
	MaxBytes = 256 << 10
	// MaxSteps counts its programs, loops and groups.
	MaxSteps = 1000
	// MaxPipe is how many programs one step's output may pass through.
	MaxPipe = 32
	// MaxNesting is how deep `$(…)` may be nested, and `sh -c` too.
	MaxNesting = 8
	// A command says some things once that apply many times: the folder of a `cd`, the end of a pipe, the text for `tee`.
	// Written out, they may have freeRepeats bytes and repeatFactor times the size of the command.
	freeRepeats  = 32 << 10
	repeatFactor = 8
)

var (
	errBytes   = fmt.Errorf("the command is over the limit of %d KB", MaxBytes>>10)
	errSteps   = fmt.Errorf("the command is over the limit of %d steps", MaxSteps)
	errPipe    = fmt.Errorf("the command is over the limit of %d programs in a pipe", MaxPipe)
	errNesting = fmt.Errorf("the command is over the limit of %d levels of nesting", MaxNesting)
	errRepeats = fmt.Errorf("the command is over the limit of %d times its size, with each step's folder and pipe written out", repeatFactor)
)

// parser parses one command, and keeps count of its limits.
type parser struct {
	steps       int
	repeatsLeft int
	// err names the limit that the command is over.
	err error
}

func newParser(command string) *parser {
	return &parser{repeatsLeft: freeRepeats + repeatFactor*len(command)}
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parse returns nil for text that is not valid shell, and for text over a limit, which also sets err.
func (p *parser) parse(source string) *syntax.File {
	if len(source) > MaxBytes {
		p.err = errBytes
		return nil
	}
	reused := parsers.Get().(*syntax.Parser)
	defer parsers.Put(reused)
	file, err := reused.Parse(strings.NewReader(source), "")
	if err != nil {
		return nil
	}
	p.measure(file, 0)
	if p.err != nil {
		return nil
	}
	return file
}

// measure counts the steps under a node that lies inside so many substitutions.
func (p *parser) measure(root syntax.Node, nesting int) {
	if nesting > MaxNesting {
		p.err = errNesting
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			if node != root {
				p.measure(node, nesting+1)
				return false
			}
		case *syntax.Stmt:
			if _, isPair := node.Cmd.(*syntax.BinaryCmd); !isPair {
				p.steps++
			}
			if p.steps > MaxSteps {
				p.err = errSteps
			}
		}
		return p.err == nil
	})
}

// repeat counts bytes that are written out once more, and reports whether the command is still within its limits.
func (p *parser) repeat(bytes int) bool {
	p.repeatsLeft -= bytes
	if p.repeatsLeft < 0 && p.err == nil {
		p.err = errRepeats
	}
	return p.err == nil
}

// resolve returns the path of a file as seen from a folder.
func (p *parser) resolve(folder, file string) string {
	if path.IsAbs(file) || !p.repeat(len(folder)) {
		return file
	}
	return path.Join(folder, file)
}
