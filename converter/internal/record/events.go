package record

import (
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	mostEvents  = 64
	longestName = 120
)

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// Events gathers the lines logged during a span, folding repeats.
type Events struct {
	folds []fold
}

type fold struct {
	key, text   string
	severity    byte
	first, last time.Time
	count       int
}

// Add takes a line. It is a repeat if it reads like an earlier one, digits aside.
func (ev *Events) Add(e *Entry, text string) { ev.AddAs(withoutDigits(text), e, text) }

// AddAlike takes a line. It is a repeat if it starts like an earlier one, digits
// aside, and names the same kind of error.
func (ev *Events) AddAlike(e *Entry, text string) {
	const lead = 60
	key := withoutDigits(text[:min(len(text), 2*lead)])
	ev.AddAs(key[:min(len(key), lead)]+k8s.ErrorType(text), e, text)
}

func withoutDigits(text string) string {
	kept := make([]byte, 0, min(len(text), longestExcerpt))
	for i := 0; i < len(text) && len(kept) < longestExcerpt; i++ {
		if text[i] < '0' || text[i] > '9' {
			kept = append(kept, text[i])
		}
	}
	return string(kept)
}

// AddAs takes a line. It is a repeat if an earlier one had the same key.
func (ev *Events) AddAs(key string, e *Entry, text string) {
	for i := range ev.folds {
		f := &ev.folds[i]
		if f.key == key || i == mostEvents {
			f.count++
			f.last = e.Time
			return
		}
	}
	if len(ev.folds) == mostEvents {
		text = "other lines, such as: " + text
	}
	// A copy, so that a span held for long does not keep a whole batch of lines alive.
	ev.folds = append(ev.folds, fold{key, strings.Clone(Excerpt(text)), e.Severity, e.Time, e.Time, 1})
}

// SeverityName returns the value of model.KeySeverity for klog's letter.
func SeverityName(severity byte) string {
	switch severity {
	case 'W':
		return "warning"
	case 'E':
		return "error"
	case 'F':
		return "fatal"
	}
	return "info"
}

// List returns the events, in order of their first lines.
func (ev *Events) List() []spans.Event {
	var events []spans.Event
	for _, f := range ev.folds {
		attrs := []attribute.KeyValue{model.KeySeverity.String(SeverityName(f.severity))}
		name := shorten(f.text, longestName)
		if name != f.text {
			attrs = append(attrs, model.KeyMessage.String(f.text))
		}
		if f.count > 1 {
			attrs = append(attrs, spans.KeyCount.Int(f.count),
				model.KeyRepeatedFor.Float64(model.Milliseconds(f.last.Sub(f.first))))
		}
		if f.severity != 'I' {
			attrs = append(attrs, meaningOf(f.text)...)
		}
		events = append(events, spans.Event{Time: f.first, Name: name, Attributes: attrs})
	}
	return events
}
