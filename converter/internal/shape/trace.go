package shape

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// A TraceKind is one of the lines that k8s.io/utils/trace prints. The body of a
// line is what follows its token, "Trace[73]:".
type TraceKind uint8

// The kinds of Trace line, each with a body.
const (
	NoTrace     TraceKind = iota
	TraceHeader           // "Get" url:/api (14-Mar-2025 09:26:53.200) (total time: 612ms):
	TraceStep             // ---"Txn call completed" 203ms (09:26:54.110)]
	TraceChild            // ["Create etcd3" key:/pods/shop/cart-0 1010ms (09:26:53.202)
	TraceTimed            // [612.4ms] [612.4ms] END, or with a step's text before 1.19
)

// TotalTime begins the last part of a block's header.
const TotalTime = "(total time: "

// KindOfTrace tells a Trace line by the start of its body. It does not insist on
// the quote marks, which a paste may have changed.
func KindOfTrace[T string | []byte](body T) TraceKind {
	for len(body) > 0 && body[0] == ' ' {
		body = body[1:]
	}
	switch {
	case len(body) == 0:
		return NoTrace
	case body[0] == '-':
		return TraceStep
	case body[0] != '[':
		return TraceHeader
	case len(body) > 1 && isDigit(body[1]):
		return TraceTimed
	}
	return TraceChild
}

// IsBlockHeader reports whether a message, from its token on, is a block's first line.
func IsBlockHeader[T string | []byte](message T) bool {
	token := klog.BlockTokenLen(message)
	return token > 0 && KindOfTrace(message[token:]) == TraceHeader
}

// TraceEndsWell reports whether a body ends as its kind of line does. A step
// before 1.19 ends in free text, so it never does.
func TraceEndsWell(body []byte) bool {
	switch KindOfTrace(body) {
	case TraceHeader:
		return hasSuffix(body, "s):")
	case TraceTimed:
		return hasSuffix(body, "] END")
	default:
		return hasSuffix(bytes.TrimRight(body, "]"), ")")
	}
}

// TraceLen returns the length of a body that other text may follow, or 0 if its
// end is missing. A client can imitate an end in a field, so the last one counts.
func TraceLen(body []byte) int {
	switch KindOfTrace(body) {
	case TraceHeader:
		total := bytes.LastIndex(body, []byte(TotalTime))
		if total < 0 {
			return 0
		}
		return endOf(body, total, "s):")
	case TraceTimed:
		return endOf(body, 0, "s] END")
	default:
		return itemLen(body)
	}
}

// endOf returns the place just after the first mark at or after from, or 0.
func endOf(text []byte, from int, mark string) int {
	at := bytes.Index(text[from:], []byte(mark))
	if at < 0 {
		return 0
	}
	return from + at + len(mark)
}

// itemLen finds the "203ms (09:26:54.110)" of a step or child, and the brackets after it.
func itemLen(body []byte) int {
	const lead, clockLen = "ms (", len("09:26:54.110")
	at := bytes.LastIndex(body, []byte(lead))
	if at < 0 {
		return 0
	}
	rest := body[at+len(lead):]
	if len(rest) <= clockLen || rest[clockLen] != ')' {
		return 0
	}
	if _, ok := klog.ParseClock(rest[:clockLen]); !ok {
		return 0
	}
	return len(body) - len(bytes.TrimLeft(rest[clockLen+1:], "]"))
}
