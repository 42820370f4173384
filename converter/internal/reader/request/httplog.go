package request

import (
	"bytes"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// httplog writes a line when a request ends, at -v=3, in one of three forms:
//
//	to 1.17  GET /api/v1/pods: (741.3ms) 200 [report/v0.3 192.0.2.17:50122]
//	1.18     verb="GET" URI="/api/v1/pods" latency=741.3ms resp=200 UserAgent="report/v0.3" srcIP="192.0.2.17:50122":
//	later    "HTTP" verb="LIST" URI="/api/v1/pods" latency="741.3ms" userAgent="report/v0.3" … resp=200
const (
	structuredLead = `"HTTP" `
	pairsLead      = `verb="`
)

var plainLine = regexp.MustCompile(`^([A-Z]+) (/\S*): \(([^) ]+)\) (\d+|hijacked)(?:.*?\[(.*) (\S+)\])?`)

// IsHTTPLog reports whether a klog message looks like an httplog line.
func IsHTTPLog(text []byte) bool {
	if len(text) < len(structuredLead) {
		return false
	}
	switch text[0] {
	case '"':
		return string(text[:len(structuredLead)]) == structuredLead
	case 'v':
		return string(text[:len(pairsLead)]) == pairsLead
	case 'G', 'P', 'D', 'H', 'O':
		method, rest, _ := bytes.Cut(text[:min(len(text), len("OPTIONS /"))], []byte(" "))
		return len(rest) > 0 && rest[0] == '/' && Method(string(method)) != "" && bytes.Contains(text, []byte(": ("))
	}
	return false
}

// MayKeepHTTP is a quick test of an httplog message. It allocates nothing, and
// says yes when in doubt.
func (f Filter) MayKeepHTTP(text []byte) bool {
	const ending = " resp=200"
	var latency, code []byte
	var end byte
	switch text[0] {
	case '"':
		if tail := text[max(0, len(text)-len(ending)):]; hasPrefix(tail, " resp=") {
			code = tail[len(" resp="):]
		}
		return f.mayKeepPrinted(boundOf(printedLatency(text)), code)
	case 'v':
		latency, end, code = klog.After(text, " latency="), ' ', klog.After(text, " resp=")
	default:
		latency, end = klog.After(text, ": ("), ')'
		code = klog.After(latency, ") ")
	}
	return f.mayKeepPrinted(boundOf(klog.UpTo(latency, end)), code)
}

// MayKeepHTTPJSON is MayKeepHTTP for a whole line of JSON logging.
func (f Filter) MayKeepHTTPJSON(line []byte) bool {
	return f.mayKeepPrinted(boundOf(klog.UpTo(klog.After(line, `"latency":"`), '"')), klog.After(line, `"resp":`))
}

func (f Filter) mayKeepPrinted(took time.Duration, code []byte) bool {
	n := status(code)
	return n == 0 || f.MayKeep(took, n)
}

// printedLatency returns the latency in the structured form, or only its unit if
// that is microseconds. It runs on nearly every line of a busy log, so it makes
// one search: for the capital in the key that comes next. The URI is escaped, so
// it holds no quote mark that could start a false key.
func printedLatency(text []byte) []byte {
	const before, after = `" user`, `Agent="`
	for at := len(structuredLead + `verb="WATCH"`); at < len(text); at++ {
		n := bytes.IndexByte(text[at:], after[0])
		if n < 0 {
			break
		}
		at += n
		value := text[:at-len(before)]
		if !hasPrefix(text[len(value):], before+after) {
			continue
		}
		if unit := value[len(value)-len("µs"):]; string(unit) == "µs" {
			return unit
		}
		opening := bytes.LastIndexByte(value, '"')
		if opening < 0 || !bytes.HasSuffix(value[:opening], []byte(" latency=")) {
			break
		}
		return value[opening+1:]
	}
	return nil
}

// boundOf returns an upper bound of a printed Go duration.
func boundOf(text []byte) time.Duration {
	const unknown = time.Duration(1<<63 - 1)
	if len(text) < len("1ms") {
		return unknown
	}
	switch text[len(text)-len("ms")] {
	case "µ"[1], 'n':
		return time.Millisecond
	case 'm':
		var whole time.Duration
		for i := 0; i < len("999") && text[i]-'0' <= 9; i++ {
			whole = whole*10 + time.Duration(text[i]-'0')
		}
		return (whole + 1) * time.Millisecond
	}
	return unknown
}

// FromHTTPLog makes the span of an httplog line. It returns nil if the filter
// drops the request, and false if the line cannot be read.
func (f Filter) FromHTTPLog(e *record.Entry) (*record.Piece, bool) {
	m := parseHTTPLog(e.Text)
	took, err := time.ParseDuration(m.Value("latency"))
	uri := m.Value("URI")
	if err != nil || took < 0 || uri == "" {
		return nil, false
	}
	r := request{
		auditID: m.Value("audit-ID", "auditID"), userAgent: m.Value("userAgent", "UserAgent"),
		target: ParseURI(uri), start: e.Time.Add(-took), end: e.Time,
		status: status([]byte(m.Value("resp"))), upgraded: m.Value("hijacked") != "" || m.Value("resp") == "101",
	}
	r.verb = r.target.Verb(m.Value("verb"))
	if r.verb == "" {
		return nil, false
	}
	if !f.keeps(&r) {
		return nil, true
	}
	peer, err := netip.ParseAddrPort(m.Value("srcIP"))
	if err == nil {
		r.client = peer.Addr().String()
	}
	s := r.span(len(m.Pairs))
	if r.client != "" {
		s.Attributes = append(s.Attributes, semconv.NetworkPeerAddress(r.client), semconv.NetworkPeerPort(int(peer.Port())))
	}
	shown := append(make([]byte, 0, len(e.Text)), `"HTTP"`...)
	for _, p := range m.Pairs {
		if p.Key == "URI" {
			p.Value = r.target.URI()
		}
		if describeFlow(s, p) || shownKeys[p.Key] {
			shown = klog.AppendPair(shown, p.Key, p.Value)
		}
	}
	s.Origin = e.Origin(string(shown))
	return r.piece(s, e, record.HTTPRequest, e.PrintedTime()), true
}

// shownKeys leaves out statusStack and addedInfo, which can quote a response.
var shownKeys = map[string]bool{
	"verb": true, "URI": true, "latency": true, "userAgent": true, "UserAgent": true,
	"audit-ID": true, "auditID": true, "srcIP": true, "resp": true, "hijacked": true,
}

func parseHTTPLog(text string) klog.Message {
	if rest, ok := strings.CutPrefix(text, structuredLead); ok {
		return klog.Message{Pairs: klog.ParsePairs(rest)}
	}
	if strings.HasPrefix(text, pairsLead) {
		return klog.Message{Pairs: klog.ParsePairs(strings.Replace(text, " hijacked", " hijacked=true", 1))}
	}
	var m klog.Message
	if found := plainLine.FindStringSubmatch(text); found != nil {
		for i, key := range []string{"verb", "URI", "latency", "resp", "userAgent", "srcIP"} {
			if key == "resp" && found[i+1] == "hijacked" {
				key = "hijacked"
			}
			m.Pairs = append(m.Pairs, klog.Pair{Key: key, Value: found[i+1]})
		}
	}
	return m
}

// describeFlow records a pair about priority and fairness, or about the time in
// a filter. It reports whether p was one.
func describeFlow(s *spans.Span, p klog.Pair) bool {
	if layer, ok := strings.CutPrefix(p.Key, "fl_"); ok {
		if layer == "priorityandfairness" {
			layer = model.LayerQueue
		}
		d, err := time.ParseDuration(p.Value)
		if err == nil {
			record.AddValue(s, model.LatencyAttribute(layer, d))
		}
		return err == nil
	}
	if !strings.HasPrefix(p.Key, "apf_") {
		return false
	}
	key := attribute.Key(spans.FieldPrefix + p.Key)
	seats, err := strconv.Atoi(p.Value)
	if err == nil && strings.HasSuffix(p.Key, "seats") {
		record.AddValue(s, key.Int(seats))
	} else {
		record.Add(s, key, p.Value)
	}
	return true
}
