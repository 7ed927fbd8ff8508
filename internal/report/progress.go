package report

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A Meter shows progress: on a terminal as one line that is rewritten, elsewhere as a plain line now and then.
type Meter struct {
	Out      io.Writer
	Terminal bool
	Now      func() time.Time

	mu           sync.Mutex
	stage        string
	done, parts  int
	began, shown time.Time
}

// Stage begins a stage. It is a finding.Progress.
func (m *Meter) Stage(stage string, parts int) func() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stage, m.done, m.parts, m.began = stage, 0, parts, m.Now()
	m.show()
	return m.step
}

func (m *Meter) step() {
	m.mu.Lock()
	defer m.mu.Unlock()
	pause := 30 * time.Second
	if m.Terminal {
		pause = 100 * time.Millisecond
	}
	if m.done++; m.Now().Sub(m.shown) >= pause {
		m.show()
	}
}

func (m *Meter) show() {
	m.shown = m.Now()
	text := m.stage
	if m.parts > 1 {
		text += fmt.Sprintf(": %d of %d", m.done, m.parts)
	}
	if spent := m.shown.Sub(m.began); m.done > 0 && m.done < m.parts && spent >= time.Second {
		left := time.Duration(float64(spent) * float64(m.parts-m.done) / float64(m.done))
		text += fmt.Sprint(", about ", max(left, time.Second).Round(time.Second), " left")
	}
	if m.Terminal {
		m.print(eraseLine + text)
	} else {
		m.print("nprog-gen: " + text + "\n")
	}
}

const eraseLine = "\r\x1b[K"

// Close takes the line off the terminal.
func (m *Meter) Close() {
	if m.Terminal {
		m.print(eraseLine)
	}
}

func (m *Meter) print(text string) { _, _ = io.WriteString(m.Out, text) } // progress is not worth failing for
