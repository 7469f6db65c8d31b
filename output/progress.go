package output

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// Progress shows a bar on a terminal once work has gone on for a second. A pipe gets nothing.
type Progress struct {
	streams *Streams
	stop    func()

	mutex       sync.Mutex
	label       string
	done, total int
}

// StartProgress begins timing some work. Call Stop before printing its result.
func (s *Streams) StartProgress(label string) *Progress {
	p := &Progress{streams: s, label: label, stop: func() {}}
	if s.ErrTerminal.Width == 0 {
		return p
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	p.stop = sync.OnceFunc(func() { close(stopping); <-stopped })
	go func() {
		defer close(stopped)
		for started, wait := time.Now(), time.Second; ; wait = 100 * time.Millisecond {
			select {
			case <-stopping:
				s.showProgress("")
				return
			case <-time.After(wait):
				s.showProgress(p.line(time.Since(started)))
			}
		}
	}()
	return p
}

// Set reports how far the work is. It is safe for concurrent use.
func (p *Progress) Set(done, total int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done, p.total = done, total
}

// Stop removes the bar.
func (p *Progress) Stop() { p.stop() }

func (p *Progress) line(elapsed time.Duration) string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.total == 0 {
		return fmt.Sprintf("%s  %ds", p.label, int(elapsed.Seconds()))
	}
	const width = 24
	filled := width * min(p.done, p.total) / p.total
	bar := strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
	return fmt.Sprintf("%s  %s  %d/%d  %ds", p.label, bar, p.done, p.total, int(elapsed.Seconds()))
}

func (s *Streams) showProgress(line string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.clearProgress()
	s.progressLit = line != ""
	if s.progressLit {
		_, _ = io.WriteString(s.Err, Truncate(line, s.ErrTerminal.Width-1))
	}
}

func (s *Streams) clearProgress() {
	if s.progressLit {
		_, _ = io.WriteString(s.Err, "\r\x1b[K")
		s.progressLit = false
	}
}
