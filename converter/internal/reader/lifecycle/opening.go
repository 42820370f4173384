package lifecycle

import (
	"slices"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/spans"
)

// An opening is how a span of many lines began, and where it was read.
type opening struct {
	first record.Entry
	// printed is the first line's time, from which IDs are hashed.
	printed string
	// resumed is true if an earlier run read the first line, whose file has gone.
	resumed bool
	quoted  []string
}

func openedBy(e *record.Entry) opening {
	o := opening{first: *e, printed: e.PrintedTime()}
	o.first.Text = ""
	return o
}

const mostQuoted = 40

// quote keeps a line for the span's Origin.
func (o *opening) quote(e *record.Entry, l Line) {
	if len(o.quoted) < mostQuoted {
		o.quoted = append(o.quoted, e.Time.Add(e.Offset).Format("15:04:05.000000 ")+record.Excerpt(l.String()))
	}
}

func (o *opening) origin() *spans.Origin { return o.first.Origin(slices.Clone(o.quoted)...) }
