package process

import (
	"strconv"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
)

// A longMessage has a value of several lines, as klog prints them from 1.24:
//
//	"Unhandled Error" err=<
//		the first line
//		the second
//	 > logger="UnhandledError"
type longMessage struct {
	record.Entry
	value []string
}

// klog writes a message at once, so its lines are never far apart.
const longMessageWait = time.Second

// takeMessage passes a message on, unless it is a repeat or has lines to come.
func (s *Process) takeMessage(e *record.Entry) {
	// A log that was shipped twice has each line twice.
	if e.Text == s.last.Text && e.Wall == s.last.Wall && e.Instant == s.last.Instant {
		return
	}
	s.last = e.Record
	if klog.ValueGoesOn(e.Text) {
		s.long = &longMessage{Entry: *e}
	} else {
		s.addMessage(e)
	}
}

// continueMessage takes the next line of s.long.
func (s *Process) continueMessage(line string) {
	line = strings.TrimSpace(line)
	rest, closes := strings.CutPrefix(line, ">")
	if !closes {
		s.long.value = append(s.long.value, line)
		return
	}
	if s.long.closeValue(rest); !klog.ValueGoesOn(rest) {
		s.finishMessage()
	}
}

func (m *longMessage) closeValue(rest string) {
	m.Text = strings.TrimSuffix(m.Text, "<") + strconv.Quote(strings.Join(m.value, " ")) + rest
	m.value = nil
}

func (s *Process) finishMessage() {
	m := s.long
	if m == nil {
		return
	}
	if s.long = nil; klog.ValueGoesOn(m.Text) {
		m.closeValue("")
	}
	s.addMessage(&m.Entry)
}
