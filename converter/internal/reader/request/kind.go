package request

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"net/http"
	"net/url"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/spans"
)

// A request's kind is worked out in two steps. While sifting, appendKind copies
// what matters of the request. After the queue, decodeKind says what that means.
// Controllers make the same requests again and again, so each step remembers
// its latest answers.

// mostRemembered bounds those answers. When there are more, all are forgotten.
const mostRemembered = 4096

// A Kind is the encoded kind of a request.
type Kind struct {
	text string
	// batch is the latest batch to have spelt it out, and number its place there.
	batch  *batchID
	number int
}

// Hash is the same for equal kinds, within one run.
func (k *Kind) Hash() uint64 { return maphash.String(kindSeed, k.text) }

// Kinds finds the kinds of requests.
type Kinds struct {
	// byLine goes by a hash of all that a line says of its request, save the ID and the times.
	byLine map[uint64]*Kind
	byText map[string]*Kind
	text   []byte
}

var kindSeed = maphash.MakeSeed()

// Of returns the kind of a request, or nil if it is an audit event that takes ReadAudit.
func (k *Kinds) Of(g *Glance) *Kind {
	hash := g.hashOfKind()
	if kind := k.byLine[hash]; kind != nil {
		return kind
	}
	if g.head != nil && !g.atAuditNames() {
		return nil
	}
	if g.asked != nil {
		g.atHTTPLogNames()
	}
	if k.byLine == nil {
		k.byLine, k.byText = map[uint64]*Kind{}, map[string]*Kind{}
	}
	if len(k.byLine) == mostRemembered {
		clear(k.byLine)
		clear(k.byText)
	}
	k.text = g.appendKind(k.text[:0])
	kind := k.byText[string(k.text)]
	if kind == nil {
		kind = &Kind{text: string(k.text)}
		k.byText[kind.text] = kind
	}
	k.byLine[hash] = kind
	return kind
}

// hashOfKind covers all that appendKind would copy.
func (g *Glance) hashOfKind() uint64 {
	hash := uint64(g.Status)
	add := func(text []byte) { hash = mix(hash, maphash.Bytes(kindSeed, text)) }
	switch {
	case g.head != nil:
		add(g.head)
		return hash
	case g.asked != nil:
		add(g.asked)
	default:
		add(g.Verb)
		add(g.URI)
		add(g.User)
		hash ^= uint64(g.flags())
	}
	add(g.Agent)
	add(g.PriorityLevel)
	add(withoutPort(g.Address))
	return hash
}

// longestName bounds each text of a kind, since clients choose most of them.
const longestName = 256

// What a kind keeps of a URL, besides its names.
const (
	hasName = 1 << iota
	hasWatch
	hasFollow
	hasLimit
	isUpgraded
	isProfile
)

func (g *Glance) appendKind(b []byte) []byte {
	path := klog.UpTo(g.URI, '?')
	var p pathParts[[]byte]
	p.split(path)
	flags := g.flags() | flagsOfQuery(g.URI[min(len(g.URI), len(path)+1):])
	if len(p.name) > 0 {
		flags |= hasName
	}
	if p.watch {
		flags |= hasWatch
	}
	if hasPrefix(path, "/debug/pprof/") {
		flags |= isProfile
	}
	var address []byte
	if isNobody(g.User) {
		address = withoutPort(g.Address)
	}
	b = binary.AppendUvarint(append(b, flags), uint64(g.Status))
	for _, name := range [...][]byte{g.User, g.Agent, address, g.PriorityLevel, g.Verb, p.first, p.group, p.resource, p.subresource, p.namespace} {
		b = appendText(b, name[:min(len(name), longestName)])
	}
	return b
}

func (g *Glance) flags() (flags byte) {
	if g.NoQuery {
		flags |= hasLimit // it may have one
	}
	if g.Upgraded {
		flags |= isUpgraded
	}
	return flags
}

func flagsOfQuery(query []byte) (flags byte) {
	for len(query) > 0 {
		pair := klog.UpTo(query, '&')
		query = query[min(len(query), len(pair)+1):]
		key := klog.UpTo(pair, '=')
		value := pair[min(len(pair), len(key)+1):]
		if string(value) == "0" || bytes.EqualFold(value, []byte("false")) {
			continue
		}
		switch string(key) {
		case "watch":
			flags |= hasWatch
		case "follow":
			flags |= hasFollow
		case "limit":
			flags |= hasLimit
		}
	}
	return flags
}

// withoutPort takes the port off 192.0.2.1:50122 and [2001:db8::1]:50122.
func withoutPort(address []byte) []byte {
	if hasPrefix(address, "[") {
		return klog.UpTo(address[1:], ']')
	}
	// An IPv6 address with no port has its first colon by the fifth byte.
	if colon := bytes.IndexByte(address, ':'); colon >= len("0.0.0.0") {
		return address[:colon]
	}
	return address
}

func decodeKind(encoded string) spans.RequestKind {
	flags, d := encoded[0], decoder(encoded[1:])
	name := func() string { return strings.ToValidUTF8(d.text(), "\uFFFD") }
	segment := func() string { return strings.ToValidUTF8(unescapePath(d.text()), "\uFFFD") }
	k := spans.RequestKind{Status: int(d.number()), User: name(), Agent: name(), Address: name(), PriorityLevel: name()}
	printedVerb, first := name(), segment()
	k.Group, k.Resource, k.Subresource, k.Namespace = segment(), segment(), segment(), segment()

	t := Target{Resource: k.Resource, Subresource: k.Subresource, watch: flags&hasWatch != 0 && k.Resource != ""}
	if flags&hasName != 0 {
		t.Name = "name"
	}
	if flags&hasFollow != 0 {
		t.Query = "follow=true"
	}
	k.Verb = t.Verb(printedVerb)
	switch {
	case k.Verb == "APPLY": // an audit event calls it a patch
		k.Verb = http.MethodPatch
	case k.Verb == http.MethodDelete && k.Resource != "" && t.Name == "":
		k.Verb = "DELETECOLLECTION"
	}
	k.Unpaginated = k.Verb == "LIST" && flags&hasLimit == 0
	k.LongRunning = t.LongRunning(k.Verb) || flags&(isUpgraded|isProfile) != 0 || k.Status == http.StatusSwitchingProtocols
	if k.Resource == "" {
		k.Resource = "/"
		if wellKnownPaths[first] {
			k.Resource += first
		}
	}
	return k
}

func unescapePath(path string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	if plain, err := url.PathUnescape(path); err == nil {
		return plain
	}
	return path
}
