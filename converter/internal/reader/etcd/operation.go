package etcd

import (
	"cmp"
	"net/netip"
	"slices"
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
	member     string
	// lead is the line that IDs are hashed from, and printed is its time.
	lead    int
	printed string
}

// leadOrder says which of an operation's lines its IDs are hashed from, in
// whatever order they came. A change to it changes users' IDs.
var leadOrder = []Kind{slowApply, slowCall, slowTrace}

// How far the lines of one operation can disagree.
const startsWithin, endsWithin = 10 * time.Millisecond, 100 * time.Millisecond

func interval(e *record.Entry, l *Line) (start, end time.Time) {
	end = e.Time.Add(-l.Ago)
	return end.Add(-l.Took), end
}

func (o *operation) add(e *record.Entry, l *Line) {
	start, end := interval(e, l)
	isFirst := len(o.lines) == 0
	if isFirst {
		o.first, o.name, o.start, o.end = *e, l.Operation, start, end
		o.lines, o.marks = make([]Line, 0, len(leadOrder)), make([]record.Mark, 0, len(leadOrder))
	}
	o.start, o.end = record.Earlier(o.start, start), record.Later(o.end, end)
	if isFirst || slices.Index(leadOrder, l.Kind) < slices.Index(leadOrder, o.lines[o.lead].Kind) {
		o.lead, o.printed = len(o.lines), e.PrintedTime()
	}
	o.key = cmp.Or(o.key, l.Key)
	o.lines, o.marks = append(o.lines, *l), append(o.marks, e.Mark)
}

// distance says how far a line that runs from start to end is from the
// operation, or false if it cannot be about it.
func (o *operation) distance(l *Line, start, end time.Time) (time.Duration, bool) {
	otherKey := o.key != "" && l.Key != "" && o.key != l.Key
	if otherKey || l.Operation != o.name || !slices.Contains(leadOrder, l.Kind) {
		return 0, false
	}
	onlyApply := true
	for i := range o.lines {
		if o.lines[i].Kind == l.Kind {
			return 0, false
		}
		onlyApply = onlyApply && o.lines[i].Kind == slowApply
	}
	starts, ends := start.Sub(o.start), end.Sub(o.end).Abs()
	// A write's apply line can leave out its wait for consensus, and so start late.
	applyIsLate := l.Kind == slowApply && starts > 0
	applyWasLate := onlyApply && starts < 0
	if o.name != model.EtcdRange && (applyIsLate || applyWasLate) {
		return startsWithin + ends, ends <= startsWithin
	}
	return starts.Abs(), starts.Abs() <= startsWithin && ends <= endsWithin
}

func (o *operation) piece() *record.Piece {
	s := &spans.Span{Kind: spans.KindEtcd, Name: o.name, Class: spans.ClassStorage, Start: o.start, End: o.end, Origin: o.first.Origin()}
	s.Attributes = make([]attribute.KeyValue, 0, usualAttributes)
	lead := &o.lines[o.lead]
	service, verb := k8s.ServiceEtcd, strings.TrimPrefix(o.name, "etcd ")
	if o.name == model.KineSlowSQL {
		service, verb = k8s.ServiceKine, lead.Party
	} else {
		record.Add(s, semconv.DBSystemNameKey, "etcd")
	}
	record.Add(s, semconv.DBOperationNameKey, verb)
	record.Add(s, model.KeyStorageKey, o.key)
	record.Add(s, model.KeyMember, o.member)
	var requestSize int64
	for i := range o.lines {
		describe(s, &o.lines[i])
		requestSize = max(requestSize, o.lines[i].RequestSize)
	}
	addNumber(s, model.KeyRequestSize, requestSize)

	hashedKey := lead.Key
	if lead.Kind == inlineSQL {
		hashedKey = "" // It is no part of the IDs that such lines have always had.
	}
	p := record.NewPiece(s, &o.first, o.name, o.printed, hashedKey, lead.Party, strconv.FormatInt(int64(lead.Took), 10))
	p.Role, p.Service, p.Marks = record.EtcdOperation, service, o.marks
	return p
}

// usualAttributes is the room that an operation's span starts with.
const usualAttributes = 8

func describe(s *spans.Span, l *Line) {
	record.Add(s, spans.FieldPrefix+"range_end", l.RangeEnd)
	addNumber(s, model.KeyItems, l.Count)
	addNumber(s, model.KeySize, l.Size)
	switch l.Kind {
	case slowCall:
		if client, err := netip.ParseAddrPort(l.Party); err == nil {
			record.Add(s, semconv.ClientAddressKey, client.Addr().String())
		}
	case lateHeartbeat:
		record.Add(s, spans.FieldPrefix+"to", l.Party)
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
