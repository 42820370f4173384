package etcd

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// An operation is one slow call, as up to three lines tell of it.
type operation struct {
	first      record.Entry
	lines      []Line
	marks      []record.Mark
	start, end time.Time
	name, key  string
	// lead is the line that IDs are hashed from, whichever came first, and printed its time.
	lead    int
	printed string
}

// How far the lines of one operation can disagree.
const startsWithin, endsWithin = 10 * time.Millisecond, 100 * time.Millisecond

func interval(e *record.Entry, l *Line) (start, end time.Time) {
	end = e.Time.Add(-l.Ago)
	return end.Add(-l.Took), end
}

func (o *operation) add(e *record.Entry, l *Line) {
	start, end := interval(e, l)
	if len(o.lines) == 0 {
		o.first, o.name, o.start, o.end = *e, l.Name, start, end
	}
	o.start, o.end = record.Earlier(o.start, start), record.Later(o.end, end)
	if len(o.lines) == 0 || l.What < o.lines[o.lead].What {
		o.lead, o.printed = len(o.lines), e.PrintedTime()
	}
	o.key = cmp.Or(o.key, l.Key)
	o.lines, o.marks = append(o.lines, *l), append(o.marks, e.Mark)
}

// distance says how far a line is from the operation's, or false if it cannot be about it.
func (o *operation) distance(e *record.Entry, l *Line) (time.Duration, bool) {
	if l.What == single || l.Name != o.name || o.key != "" && l.Key != "" && o.key != l.Key {
		return 0, false
	}
	onlyApply := true
	for _, other := range o.lines {
		if other.What == l.What {
			return 0, false
		}
		onlyApply = onlyApply && other.What == slowApply
	}
	start, end := interval(e, l)
	starts, ends := start.Sub(o.start), end.Sub(o.end).Abs()
	// A write's apply line can leave out its wait for consensus.
	if o.name != model.EtcdRange && (l.What == slowApply && starts > 0 || onlyApply && starts < 0) {
		return startsWithin + ends, ends <= startsWithin
	}
	return starts.Abs(), starts.Abs() <= startsWithin && ends <= endsWithin
}

func (o *operation) piece() *record.Piece {
	s := &spans.Span{Kind: spans.KindEtcd, Name: o.name, Class: spans.ClassStorage, Start: o.start, End: o.end, Origin: o.first.Origin()}
	service, verb := k8s.ServiceEtcd, strings.TrimPrefix(o.name, "etcd ")
	if o.name == model.KineSlowSQL {
		service, verb = k8s.ServiceKine, o.lines[0].Detail
	} else {
		record.Add(s, semconv.DBSystemNameKey, "etcd")
	}
	record.Add(s, semconv.DBOperationNameKey, verb)
	record.Add(s, model.KeyStorageKey, o.key)
	for i := range o.lines {
		describe(s, &o.lines[i])
	}
	lead := o.lines[o.lead]
	p := record.NewPiece(s, &o.first, o.name, o.printed, lead.Key, lead.Detail, strconv.FormatInt(int64(lead.Took), 10))
	p.Role, p.Service, p.Marks = record.EtcdOperation, service, o.marks
	return p
}

func describe(s *spans.Span, l *Line) {
	record.Add(s, spans.FieldPrefix+"range_end", l.RangeEnd)
	addNumber(s, model.KeyItems, l.Count)
	addNumber(s, model.KeySize, l.Size)
	if peer, err := netip.ParseAddrPort(l.Detail); err == nil {
		record.Add(s, semconv.ClientAddressKey, peer.Addr().String())
	} else if l.Name == model.EtcdHeartbeat {
		record.Add(s, spans.FieldPrefix+"to", l.Detail)
	}
	if l.Error != "" {
		record.Fail(s, l.Error)
	}
	// Steps have no times, and short ones are left out, so they are laid end to end.
	at := s.Start
	for _, step := range l.Steps {
		s.Children = append(s.Children, &spans.Span{
			Kind: spans.KindStep, Name: cmp.Or(step.Name, "step"), Class: spans.ClassStorage,
			Start: at, End: at.Add(step.Took), Inferred: spans.InferredStart | spans.InferredEnd,
			Attributes: []attribute.KeyValue{spans.KeyName.String(step.Name)},
		})
		at = at.Add(step.Took)
	}
}

func addNumber(s *spans.Span, key attribute.Key, n int64) {
	if n > 0 {
		record.AddValue(s, key.Int64(n))
	}
}
