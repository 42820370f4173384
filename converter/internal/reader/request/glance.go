package request

import (
	"bytes"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/rawjson"
	"github.com/klogspan/klogspan/converter/internal/shape"
)

// A Glance is what counting needs of a request. Nearly every line gets no closer
// look, so its texts are slices of the line, and taking one allocates nothing.
type Glance struct {
	AuditID, Verb, URI, User, Agent, PriorityLevel []byte
	// Address may have a port.
	Address []byte
	Status  int
	// Took is Untimed if the log does not show it.
	Took time.Duration
	// Ended is in Unix nanoseconds. It is 0 where the line's header has the time.
	Ended int64
	// Upgraded is true of a connection that stopped being HTTP, as in an exec.
	Upgraded bool
	// NoQuery is true if the log leaves the query out of a URI.
	NoQuery bool

	// head is the part of an audit event that says who asked for what, until
	// its names have been taken from it.
	head []byte
	// asked is the same for an httplog line: its verb and its URI. Agent is still escaped.
	asked []byte
}

// Untimed stands for a length that is not known.
const Untimed time.Duration = -1

// An Outcome says what a glance at an audit event found.
type Outcome uint8

// The outcomes of AtAudit.
const (
	Unusual  Outcome = iota // it takes ReadAudit
	NotLast                 // the request has another event to come
	Complete                // the request ended as usual
)

// AtAudit takes the ID, the status and the times of an event as the apiserver writes it.
//
// A body can imitate any key. The stage and the status come before the bodies,
// and the times after them.
func (g *Glance) AtAudit(line []byte, clock *Clock) Outcome {
	const stage = `","stageTimestamp":"`
	if !shape.StartsAuditEvent(line) {
		return Unusual
	}
	const complete = `","stage":"` + stageComplete + `"`
	rest := klog.After(line, `,"auditID":"`)
	id := klog.UpTo(rest, '"')
	rest = rest[len(id):]
	if !hasPrefix(rest, complete) {
		if hasPrefix(rest, `","stage":"RequestReceived"`) || hasPrefix(rest, `","stage":"ResponseStarted"`) {
			return NotLast
		}
		return Unusual
	}
	head := rest[len(complete):]
	afterStatus := klog.After(head, `"responseStatus":{`)
	rest = valueOfCode(afterStatus)
	code := status(rest)
	if code == 0 {
		return Unusual
	}
	times := afterLastTimeKey(rest[len("200"):])
	isWhole := line[len(line)-1] == '}' && len(times) > auditTimeLen && hasPrefix(times[auditTimeLen:], stage)
	if !isWhole {
		return Unusual
	}
	began, hasBegun := clock.read(times)
	ended, hasEnded := clock.read(times[auditTimeLen+len(stage):])
	if !hasBegun || !hasEnded {
		return Unusual
	}
	// The objectRef repeats the URI, with a version that would make each update look new.
	head = head[:len(head)-len(afterStatus)]
	head = head[:len(head)-len(klog.After(head, `,"objectRef":{`))]
	*g = Glance{AuditID: id, Status: code, Took: time.Duration(max(0, ended-began)), Ended: ended, head: head}
	return Complete
}

func valueOfCode(status []byte) []byte {
	const ofSuccess = `"metadata":{},"code":`
	if hasPrefix(status, ofSuccess) {
		return status[len(ofSuccess):]
	}
	return klog.After(status, `"code":`)
}

// afterLastTimeKey finds the times in what follows a status code. They come next,
// unless there are bodies. Annotations follow them, and are short, so it then
// looks near the end first.
func afterLastTimeKey(line []byte) []byte {
	const needle, usualTail = `"requestReceivedTimestamp":"`, 512
	if hasPrefix(line, "},"+needle) {
		return line[len("},"+needle):]
	}
	rest := klog.After(line[max(0, len(line)-usualTail):], needle)
	if rest == nil {
		rest = klog.After(line, needle)
	}
	for later := rest; later != nil; later = klog.After(rest, needle) {
		rest = later
	}
	return rest
}

// atAuditNames takes the rest of an event that AtAudit found Complete. It
// reports whether the keys were in the apiserver's order.
func (g *Glance) atAuditNames() bool {
	c := cursor(g.head)
	g.URI = c.quoted(`,"requestURI":`)
	g.Verb = c.quoted(`,"verb":`)
	g.User = c.quoted(`,"user":{"username":`)
	if g.User == nil && !c.skip(`,"user":{}`) {
		return false
	}
	// A user's extra keys can have any name, but their values are lists.
	g.Agent = c.find(`"userAgent":"`)
	if isNobody(g.User) {
		g.Address = c.find(`"sourceIPs":["`)
	}
	return g.URI != nil && len(g.Verb) > 0
}

func isNobody(user []byte) bool { return len(user) == 0 || string(user) == "system:anonymous" }

// AtEvent takes what ReadAudit has read.
func (g *Glance) AtEvent(e *Event) {
	*g = Glance{
		AuditID: []byte(e.AuditID), Verb: []byte(e.Verb), URI: []byte(e.RequestURI), User: []byte(e.User),
		Agent: []byte(e.UserAgent), Address: []byte(e.SourceIP), Status: e.Code, Took: max(0, e.Took()), Ended: e.Ended.UnixNano(),
		NoQuery: e.noQuery,
	}
	if e.Received.IsZero() {
		g.Took = Untimed
	}
}

// AtHTTPLog takes an httplog message, and reports whether it could be read. From
// 1.22 its keys come in this order, and other forms take a full parse.
func (g *Glance) AtHTTPLog(text []byte) bool {
	if g.atUsualHTTPLog(text) {
		return g.Took != Untimed
	}
	g.atPairs(parseHTTPLog(string(text)))
	return g.isReadable()
}

// atUsualHTTPLog reads:
//
//	"HTTP" verb="GET" URI="/api" latency="1.5ms" userAgent="k" audit-ID="…" srcIP="…" apf_pl="…" … resp=200
func (g *Glance) atUsualHTTPLog(text []byte) bool {
	const ending = " resp=200"
	// The URI is escaped, so it holds no space that could start a false key.
	rest := klog.After(text, `" latency="`)
	*g = Glance{asked: text[:len(text)-len(rest)]}
	latency, rest, hasAgent := cutValue(rest, `" userAgent="`)
	agent, rest, hasID := cutValue(rest, `" audit-ID="`)
	id, rest, hasAddress := cutValue(rest, `" srcIP="`)
	address, rest, hasLevel := cutValue(rest, `" apf_pl="`)
	if hasLevel {
		g.PriorityLevel = klog.UpTo(rest, '"')
	}
	if tail := rest[max(0, len(rest)-len(ending)):]; hasPrefix(tail, " resp=") {
		g.Status = status(tail[len(" resp="):])
	}
	g.Took, g.Agent, g.AuditID, g.Address = duration(latency), agent, id, address
	return hasPrefix(text, structuredLead+`verb="`) && hasAgent && hasID && hasAddress && g.Status != 0
}

// cutValue returns the rest of a quoted value, and what follows next, which
// begins with its closing quote mark. A value that ends in an escape takes a full parse.
func cutValue(text []byte, next string) (value, rest []byte, found bool) {
	end := bytes.IndexByte(text, '"')
	if end < 0 || end > 0 && text[end-1] == '\\' {
		return nil, nil, false
	}
	if !hasPrefix(text[end:], next) {
		return text[:end], text[end:], false
	}
	return text[:end], text[end+len(next):], true
}

// atHTTPLogNames takes the rest of a line that AtHTTPLog found usual.
func (g *Glance) atHTTPLogNames() {
	c := cursor(g.asked)
	g.Verb, g.URI = c.quoted(structuredLead+"verb="), c.quoted(" URI=")
	g.Agent = rawjson.Unescape(g.Agent)
}

func (g *Glance) isReadable() bool { return len(g.Verb) > 0 && len(g.URI) > 0 && g.Took != Untimed }

func (g *Glance) atPairs(m klog.Message) {
	*g = Glance{Took: Untimed}
	for _, p := range m.Pairs {
		g.atPair([]byte(p.Key), []byte(p.Value))
	}
}

// AtHTTPLogJSON is AtHTTPLog for a whole line of JSON logging.
func (g *Glance) AtHTTPLogJSON(line []byte) bool {
	*g = Glance{Took: Untimed}
	for key, value := range rawjson.Members(line) {
		g.atPair(key, rawjson.Plain(value))
	}
	return g.isReadable() && g.Ended != 0
}

func (g *Glance) atPair(key, value []byte) {
	switch string(key) {
	case "ts":
		if at := klog.ParseTimestamp(string(value)); !at.IsZero() {
			g.Ended = at.UnixNano()
		}
	case "verb":
		g.Verb = value
	case "URI":
		g.URI = value
	case "latency":
		g.Took = duration(value)
	case "userAgent", "UserAgent":
		g.Agent = value
	case "audit-ID", "auditID":
		g.AuditID = value
	case "srcIP":
		g.Address = value
	case "apf_pl":
		g.PriorityLevel = value
	case "resp":
		g.Status = status(value)
	case "hijacked":
		g.Upgraded = true
	}
}

// A cursor is the rest of a line whose keys come in a known order.
type cursor []byte

func (c *cursor) skip(lead string) bool {
	found := hasPrefix(*c, lead)
	if found {
		*c = (*c)[len(lead):]
	}
	return found
}

// quoted returns the text of the string that follows lead. If the line does not
// go on that way, it returns nil and stays where it is.
func (c *cursor) quoted(lead string) []byte {
	if !hasPrefix(*c, lead) || !hasPrefix((*c)[len(lead):], `"`) {
		return nil
	}
	rest := (*c)[len(lead):]
	n := rawjson.StringLen(rest)
	if n == len(rest) {
		return nil
	}
	*c = rest[n:]
	return rawjson.Unescape(rest[1 : n-1])
}

// find returns the text of the first string that opens at the end of lead, or nil.
func (c *cursor) find(lead string) []byte {
	rest := klog.After(*c, lead)
	if rest == nil {
		return nil
	}
	opening := (*c)[len(*c)-len(rest)-1:]
	return opening.quoted("")
}
