package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// An event is an incident, a shutdown, or a span from etcd's own log.
type event struct {
	interval
	source
	name, err, errType string
	// subject is the webhook, lease or storage key that the event is about.
	subject     string
	failsOpen   bool
	checks      []string
	items, size int64
	term        int64
	// atStart marks the election that etcd holds because it has just started.
	atStart bool
	// lines counts the log lines behind the event.
	lines int
	// reported is set once a finding mentions the event.
	reported bool
}

func (c *Collector) newEvent(from source, root *spans.Span) *event {
	e := &event{
		interval: intervalOf(root), source: from,
		name: c.text(root.Name), err: c.text(plainError(root.Error)), errType: c.field(root, semconv.ErrorTypeKey),
		subject:   cmp.Or(c.field(root, model.KeyWebhook), c.field(root, model.KeyLease), c.field(root, model.KeyStorageKey)),
		failsOpen: root.Value(model.KeyPolicy).AsString() == "open",
		checks:    c.list(root, model.KeyChecks),
		items:     root.Value(model.KeyItems).AsInt64(), size: root.Value(model.KeySize).AsInt64(),
		term:    root.Value(model.KeyTerm).AsInt64(),
		atStart: root.Value(model.KeyAtStart).AsBool(),
		lines:   max(1, total(root.Events, repeats)),
	}
	if root.Name == model.EtcdErrors {
		// Connections are also cancelled when all is well.
		faults := where(root.Events, isEtcdFault)
		e.err, e.lines = "", total(faults, repeats)
		if len(faults) > 0 {
			e.err = c.text(etcdFault.FindString(message(faults[0])))
		}
	} else if e.err == "" && root.Kind == spans.KindIncident && len(root.Events) > 0 {
		e.err = c.text(message(greatest(root.Events, repeats)))
	}
	return e
}

// plainError unwraps the line with which a Kubernetes program reports that it is giving up.
func plainError(text string) string {
	if quoted, ok := strings.CutPrefix(text, "command failed err="); ok {
		if plain, err := strconv.Unquote(quoted); err == nil {
			return plain
		}
	}
	return text
}

func repeatedFor(e spans.Event) time.Duration {
	line := spans.Span{Attributes: e.Attributes}
	return time.Duration(line.Value(model.KeyRepeatedFor).AsFloat64() * float64(time.Millisecond))
}

func repeats(e spans.Event) int {
	line := spans.Span{Attributes: e.Attributes}
	return int(max(1, line.Value(spans.KeyCount).AsInt64()))
}

func message(e spans.Event) string {
	line := spans.Span{Attributes: e.Attributes}
	return cmp.Or(line.Value(model.KeyMessage).AsString(), e.Name)
}

var (
	etcdClient = regexp.MustCompile(`createTransport|unary invoker|etcd-client|etcd-endpoints`)
	etcdFault  = regexp.MustCompile(`connection refused|no route to host|no such host|network is unreachable|i/o timeout|connection reset by peer|server preface: EOF|` +
		`(x509|tls): [^"\\]+|etcdserver: (request timed out|no leader|leader changed|too many requests|mvcc: database space exceeded)|context deadline exceeded`)
)

func isEtcdFault(e spans.Event) bool {
	text := e.Name + " " + message(e)
	return etcdClient.MatchString(text) && etcdFault.MatchString(message(e))
}

func named(events []*event, names ...string) []*event {
	return where(events, func(e *event) bool { return slices.Contains(names, e.name) })
}

func lineCount(e *event) int { return e.lines }
