package block

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/redact"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// deepest is far beyond real nesting, which is two or three levels.
const deepest = 32

func (b *block) piece() *record.Piece {
	f := b.frame()
	root := &spans.Span{Kind: spans.KindBlock, Start: f.start, End: f.end, Inferred: f.inferred, Incomplete: !b.complete()}
	describeBlock(root, b)
	b.addItems(root, &f)
	endNested(root, slices.ContainsFunc(b.items, func(l line) bool { return l.length <= 0 }))
	passErrorsUp(root)
	describePeers(root)

	first := b.first
	first.Guessed, first.Mark = f.guessed, b.mark
	p := record.NewPiece(root, &first, b.identity()...)
	b.cleanText(root)
	root.Origin = first.Origin(b.text...)
	p.SetAuditID(auditID(root))
	p.Role, p.Service = roleOf(root)
	p.CutTop, p.CutBottom = b.header.kind == 0, b.header.kind != 0 && root.Incomplete
	if b.end.kind != 0 {
		// Cheaper than a hash, and unlike a span's ID it is never seen.
		number, _ := strconv.ParseUint(b.id, 10, 64)
		p.Alias = number<<33 ^ uint64(b.end.length)
	}
	if first.Borrowed {
		p.Logged = root.End
	}
	return p
}

// cleanText withholds secrets from the block's lines, and makes its spans' text
// UTF-8. Few blocks need either, and their lines show which.
func (b *block) cleanText(root *spans.Span) {
	hasFreeText := root.Error != "" || root.Incomplete || b.hasToken()
	mayBeInvalid := false
	for i, text := range b.text {
		if hasFreeText || mayHoldSecret(text) {
			b.text[i], mayBeInvalid = redact.Text(text), true
		}
		// Unquoting an escape can make any byte.
		mayBeInvalid = mayBeInvalid || !utf8.ValidString(text) || strings.IndexByte(text, '\\') >= 0
	}
	if mayBeInvalid {
		record.MakeValid(root)
	}
}

// hasToken reports whether the block is that of a list's later page.
func (b *block) hasToken() bool {
	isLaterPage := func(l *line) bool {
		trace := k8s.TraceNamed(l.name)
		mayList := trace.Access == k8s.AccessList || trace.Role == ""
		return mayList && strings.Contains(l.fields, "continue:") && !strings.HasSuffix(l.fields, "continue:")
	}
	for i := range b.items {
		if isLaterPage(&b.items[i]) {
			return true
		}
	}
	return isLaterPage(&b.header)
}

func (b *block) complete() bool {
	hasHeader := b.header.kind != 0 && !b.cutHeader
	// Before 1.19, END is left out if it is quick.
	hasEnd := b.end.kind != 0 || b.header.old && len(b.items) > 0
	return hasHeader && hasEnd && !b.damaged
}

// identity is the text that IDs are hashed from. The number alone repeats. The
// klog header is left out because some wrappers take it off.
func (b *block) identity() []string {
	if b.header.kind == 0 || b.cutHeader {
		return append([]string{"headless block"}, b.text...)
	}
	return []string{"block", b.id, b.header.name, b.header.started.text, b.header.length.String()}
}

// addItems nests by brackets, since pasting loses the indentation.
func (b *block) addItems(root *spans.Span, f *frame) {
	type level struct {
		span *spans.Span
		name string
		// reached is the earliest that the level's next item can begin.
		reached time.Time
	}
	stack := append(make([]level, 0, 4), level{root, b.header.name, root.Start})
	zeroed := b.zeroedSeconds()
	made := make([]spans.Span, len(b.items))
	for i := range b.items {
		l, parent, s := &b.items[i], &stack[len(stack)-1], &made[i]
		parent.span.Children = append(parent.span.Children, s)
		if l.kind == childLine {
			s.Kind, s.Inferred = spans.KindNested, spans.InferredEnd
			s.Start = f.at(l.clock, parent.reached, zeroed)
			s.End, parent.reached = s.Start.Add(l.length), s.Start
			describeNested(s, l)
			if len(stack) < deepest {
				stack = append(stack, level{s, l.name, s.Start})
			}
		} else {
			s.Kind = spans.KindStep
			s.End = f.start.Add(l.clock)
			if !l.old {
				s.End = f.at(l.clock, parent.reached.Add(l.length), zeroed)
			}
			s.Start, parent.reached = s.End.Add(-max(0, l.length)), s.End
			describeStep(s, parent.name, l)
		}
		stack = stack[:max(1, len(stack)-l.closes)]
	}
	for _, unclosed := range stack[1:] {
		unclosed.span.Incomplete = true
	}
}

// passErrorsUp fails each trace with the last failure inside it.
func passErrorsUp(s *spans.Span) {
	var failed *spans.Span
	for _, child := range s.Children {
		passErrorsUp(child)
		if child.Error != "" {
			failed = child
		}
	}
	if failed != nil && s.Error == "" {
		s.Error = failed.Error
		record.AddValue(s, semconv.ErrorTypeKey.String(failed.Value(semconv.ErrorTypeKey).AsString()))
	}
}

// auditID looks in nested traces too, for a block that has lost its header.
func auditID(root *spans.Span) string {
	for s := range root.All() {
		if id := s.Value(spans.KeyAuditID).AsString(); id != "" {
			return id
		}
	}
	return ""
}

// roleOf says how a block can be joined, and which program prints such blocks.
func roleOf(root *spans.Span) (record.Role, string) {
	trace := model.TraceOf(root)
	headless := model.Printed(root) == ""
	switch {
	case headless && slices.ContainsFunc(root.Children, func(s *spans.Span) bool { return isAPIServers(s.Class) }):
		return record.RequestBlock, k8s.ServiceAPIServer
	case trace.Role == k8s.RoleRequest:
		return record.RequestBlock, trace.Service
	case trace.Role.IsPart() && !hasEmptyAuditID(root): // with none, it is the server's own work
		return record.InnerBlock, trace.Service
	}
	return record.Alone, trace.Service
}

// ServiceOf returns the program that prints blocks of this name, or "" if many do.
func ServiceOf(name string) string { return k8s.TraceNamed(name).Service }

// isAPIServers reports whether only an apiserver spends time that way.
func isAPIServers(class spans.Class) bool {
	return class != "" && class != spans.ClassCall && class != spans.ClassOther
}

func hasEmptyAuditID(s *spans.Span) bool {
	for _, kv := range s.Attributes {
		if kv.Key == spans.KeyAuditID {
			return kv.Value.AsString() == ""
		}
	}
	return false
}
