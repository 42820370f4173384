package etcd

import (
	"net/url"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/model"
)

// applied reads the parts of a line that says that a request took too long. The
// request and the response are protobuf's text:
//
//	header:<ID:7 > txn:<compare:<target:MOD key:"/registry/a" > success:<request_put:<key:"/registry/a" value_size:512 >> >
//	range_response_count:1 size:2210
func applied(prefix, request, response, took string) Line {
	l := Line{Kind: slowApply, Operation: model.EtcdRange, Took: duration(took)}
	if !strings.HasPrefix(prefix, "read-only range") {
		l.Operation = writeName(request)
		l.RequestSize = numberAfter(request, `" value_size:`)
	}
	l.readKey(request)
	if cause, failed := strings.CutPrefix(response, "error:"); failed {
		l.Error = cause
	}
	l.Count, l.Size = numberAfter(response, "response_count:"), numberAfter(response, "size:")
	return l
}

// writeName returns the operation that follows a write's header.
func writeName(request string) string {
	header, hasHeader := strings.CutPrefix(request, "header:")
	end := strings.IndexAny(header, ">}")
	if !hasHeader || end < 0 {
		return model.EtcdTxn
	}
	name, _, found := strings.Cut(strings.TrimLeft(header[end+1:], " "), ":")
	if !found || name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return model.EtcdTxn
	}
	return operationName(name)
}

// operationName gives the three lines of an operation one name.
func operationName(printed string) string {
	switch name := strings.ToLower(strings.ReplaceAll(printed, "_", "")); name {
	case "range":
		return model.EtcdRange
	case "transaction", "txn":
		return model.EtcdTxn
	case "linearizablereadloop":
		return model.EtcdReadIndex
	case "compaction":
		return model.EtcdCompact
	default:
		return strings.TrimSpace("etcd " + name)
	}
}

// readKey takes the first key. In every request it comes before any value.
func (l *Line) readKey(request string) {
	before, rest, _ := strings.Cut(request, `key:"`)
	if before != "" && !strings.ContainsAny(before[len(before)-1:], " <{") {
		return
	}
	l.Key, rest = cutEscaped(rest)
	if rangeEnd, isRange := strings.CutPrefix(strings.TrimLeft(rest, " "), `range_end:"`); isRange {
		l.RangeEnd, _ = cutEscaped(rangeEnd)
	}
}

// cutEscaped returns the text up to a closing quote, with its escapes as they are.
func cutEscaped(text string) (inside, rest string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i], text[i+1:]
		}
	}
	return "", ""
}

func numberAfter(text, words string) int64 {
	_, rest, _ := strings.Cut(text, words)
	return leadingNumber(rest)
}

func leadingNumber(text string) int64 {
	const mostDigits = 18
	var n int64
	for i := 0; i < min(len(text), mostDigits) && '0' <= text[i] && text[i] <= '9'; i++ {
		n = n*10 + int64(text[i]-'0')
	}
	return n
}

func duration(text string) time.Duration {
	const longest = 24 * time.Hour
	d, _ := time.ParseDuration(text)
	return min(max(d, 0), longest)
}

// hostIn returns the host of the first of a list of URLs.
func hostIn(urls string) string {
	first, _, _ := strings.Cut(urls, ",")
	u, err := url.Parse(strings.Trim(first, `[]" `))
	if err != nil {
		return ""
	}
	return u.Hostname()
}
