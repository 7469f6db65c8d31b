package output

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/term"
)

// Terminal describes where a stream leads. The zero value is a pipe.
type Terminal struct {
	// Width and Height are 0 for a pipe.
	Width, Height int
	Color         bool
}

// Streams are a command's input and outputs: results go to Out, and everything else to Err.
type Streams struct {
	In                       io.Reader
	Out, Err                 io.Writer
	InIsTerminal             bool
	OutTerminal, ErrTerminal Terminal

	mutex       sync.Mutex
	progressLit bool
}

// System returns the process's own streams.
func System() *Streams {
	return &Streams{
		In: os.Stdin, Out: os.Stdout, Err: os.Stderr, InIsTerminal: term.IsTerminal(int(os.Stdin.Fd())),
		OutTerminal: describe(os.Stdout), ErrTerminal: describe(os.Stderr),
	}
}

func describe(file *os.File) Terminal {
	width, height, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return Terminal{}
	}
	if columns, _ := strconv.Atoi(os.Getenv("COLUMNS")); columns > 0 {
		width = columns
	} else if width == 0 {
		width = 80
	}
	return Terminal{max(width, 20), height, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Style is how text looks in a terminal with colour.
type Style string

// The styles, as the terminal's own codes.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

func (t Terminal) paint(style Style, text string) string {
	if !t.Color || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Say writes a message to Err, after a label such as "warning: ". Nothing can be done if that fails.
func (s *Streams) Say(style Style, label, message string) {
	var text strings.Builder
	for line := range strings.Lines(SafeLines(label + message)) {
		for _, part := range Wrap(strings.TrimSuffix(line, "\n"), s.ErrTerminal.Width) {
			if rest, labelled := strings.CutPrefix(part, label); labelled && text.Len() == 0 {
				part = s.ErrTerminal.paint(style, label) + rest
			}
			text.WriteString(part + "\n")
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.clearProgress()
	_, _ = io.WriteString(s.Err, text.String())
}

// Notef says something that is neither a warning nor an error, on one line.
func (s *Streams) Notef(format string, args ...any) {
	s.Say(Plain, "", Safe(fmt.Sprintf(format, args...)))
}

// Warnf says what the user must know about an answer, on one line.
func (s *Streams) Warnf(format string, args ...any) {
	s.Say(Yellow, "warning: ", Safe(fmt.Sprintf(format, args...)))
}

// Confirm asks a question on Err. Anything but a yes, the end of the input included, is a no.
func (s *Streams) Confirm(ctx context.Context, question string) bool {
	_, _ = io.WriteString(s.Err, question+" [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(io.LimitReader(s.In, 100)).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if !s.InIsTerminal {
			_, _ = io.WriteString(s.Err, "\n")
		}
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
