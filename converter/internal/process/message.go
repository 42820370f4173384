package process

import (
	"strconv"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/record"
)

// A longMessage is one that may have more lines. From 1.24 klog marks off a value
// of several lines:
//
//	"Unhandled Error" err=<
//		the first line
//		the second
//	 > logger="UnhandledError"
//
// The lines of a plain message have no mark:
//
//	grpc: addrConn.createTransport failed to connect to {
//	  "Addr": "127.0.0.1:2379",
//	}. Err: connection error: …
type longMessage struct {
	record.Entry
	isOpen bool
	more   []string
}

// klog writes a message at once, so its lines are never far apart.
const longMessageWait = time.Second

// takeMessage passes a message on, unless it is a repeat or may have lines to come.
func (s *Process) takeMessage(e *record.Entry) {
	// A log that was shipped twice has each line twice.
	if e.Text == s.last.Text && e.Wall == s.last.Wall && e.Instant == s.last.Instant {
		return
	}
	s.last = e.Record
	if klog.ValueGoesOn(e.Text) || klog.MayGoOn(e.Severity, e.Text) {
		s.long = longMessage{Entry: *e, isOpen: true}
	} else {
		s.addMessage(e, "")
	}
}

// continueMessage takes a line if it is the next of s.long, and reports whether it was.
func (s *Process) continueMessage(e *record.Entry) bool {
	m := &s.long
	if !m.isOpen || e.Kind != record.Bare {
		return false
	}
	line := strings.TrimSpace(e.Text)
	if !klog.ValueGoesOn(m.Text) {
		standsAlone := e.Severity != 'I' || incident.HasBareForm(e.Text) || !klog.GoesOnWithError(e.Text)
		inNextFile := e.Mark.Part != m.Mark.Part // which a new process may have begun
		if standsAlone || inNextFile {
			return false
		}
		m.more = append(m.more, line)
		return true
	}
	rest, closes := strings.CutPrefix(line, ">")
	if !closes {
		m.more = append(m.more, line)
		return true
	}
	m.closeValue(rest)
	if !klog.ValueGoesOn(rest) {
		s.finishMessage()
	}
	return true
}

func (m *longMessage) closeValue(rest string) {
	m.Text = strings.TrimSuffix(m.Text, "<") + strconv.Quote(strings.Join(m.more, " ")) + rest
	m.more = nil
}

func (s *Process) finishMessage() {
	m := &s.long
	if !m.isOpen {
		return
	}
	m.isOpen = false
	if klog.ValueGoesOn(m.Text) {
		m.closeValue("")
	}
	var firstLine string
	if len(m.more) > 0 {
		firstLine = m.Text
		m.Text += " " + strings.Join(m.more, " ")
	}
	s.addMessage(&m.Entry, firstLine)
}
