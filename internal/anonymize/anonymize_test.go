package anonymize

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

func keysOf(trace *spans.Trace) (keys []attribute.Key) {
	lists := [][]attribute.KeyValue{trace.Resource.ToSlice()}
	for s := range trace.Root.All() {
		lists = append(lists, s.Attributes)
		for _, e := range s.Events {
			lists = append(lists, e.Attributes)
		}
		for _, l := range s.Links {
			lists = append(lists, l.Attributes)
		}
	}
	for _, kv := range slices.Concat(lists...) {
		keys = append(keys, kv.Key)
	}
	return keys
}

// An attribute with no row is withheld, which is safe, but explain may need it.
func TestEveryAttributeHasARow(t *testing.T) {
	t.Parallel()
	a, missing := New(testKey, nil), map[attribute.Key]string{}
	check := func(key attribute.Key, where string) {
		if a.ruleFor(key) == nil {
			missing[key] = where
		}
	}
	for path, log := range testLogs(t) {
		for _, trace := range convert(t, path, log).Traces {
			for _, key := range keysOf(trace) {
				check(key, path)
			}
			checkSameShape(t, path, trace, a.Trace(trace))
		}
	}
	for _, sign := range k8s.Signs {
		for _, pattern := range sign.Fields {
			for _, name := range pattern.SubexpNames() {
				if name != "" && name != "culprit" && name[0] != '_' {
					check(attribute.Key(spans.FieldPrefix+name), "the sign "+sign.ID)
				}
			}
		}
	}
	for key, where := range missing {
		t.Errorf("%s, from %s, needs a row in attributes.go", key, where)
	}
}

// checkSameShape compares what explain goes by, other than names.
func checkSameShape(t *testing.T, path string, plain, anonymous *spans.Trace) {
	t.Helper()
	after := slices.Collect(anonymous.Root.All())
	for i, s := range slices.Collect(plain.Root.All()) {
		shape := func(s *spans.Span) string {
			return fmt.Sprintln(s.Kind, s.Start, s.End, s.Class, s.Error != "", len(s.Events), len(s.Links), model.RoleOf(s), model.IsProbe(s),
				model.TraceOf(s).Name, s.Value(model.KeySign).AsString(), s.Value(semconv.ErrorTypeKey).AsString())
		}
		if shape(s) != shape(after[i]) {
			t.Errorf("%s: %s: %s became %s", path, s.Name, shape(s), shape(after[i]))
		}
		ownName := s.Kind != spans.KindBlock && s.Kind != spans.KindRequest && s.Kind != spans.KindStep && s.Kind != spans.KindPhase
		if ownName && s.Name != after[i].Name {
			t.Errorf("%s: the name %q became %q", path, s.Name, after[i].Name)
		}
	}
}

// The copies are built field by field, so a new field would be dropped unseen.
func TestEveryFieldIsCopied(t *testing.T) {
	for value, want := range map[reflect.Type]string{
		reflect.TypeFor[spans.Trace]():       "ID Resource Root Process",
		reflect.TypeFor[spans.Span]():        "ID Kind Name Start End Class Inferred Incomplete Error Attributes Events Links Children Origin",
		reflect.TypeFor[spans.Log]():         "Process Resource Kind Node File First Last Inferred Lines JSON Platform Server",
		reflect.TypeFor[spans.Tally]():       "Process Resource Kind Second Rows",
		reflect.TypeFor[spans.TallyRow]():    "RequestKind Count Latencies",
		reflect.TypeFor[spans.RequestKind](): "User Agent Address Verb Group Resource Subresource Namespace PriorityLevel Status Unpaginated LongRunning",
		reflect.TypeFor[model.Unseen]():      "Why Name Service Node Audit Reason",
	} {
		for field := range value.Fields() {
			if !slices.Contains(strings.Fields(want), field.Name) {
				t.Errorf("%s.%s is new: make the Anonymizer copy or replace it, and list it here", value, field.Name)
			}
		}
	}
}

var pseudonymPattern = regexp.MustCompile(`([a-z]+)-[0-9a-f]{6,16}\b`)

func TestWhatEachNameBecomes(t *testing.T) {
	var table strings.Builder
	a := New(testKey, &table)
	for _, c := range []struct {
		key      attribute.Key
		in, want string // <kind name> stands for a pseudonym
	}{
		{semconv.UserNameKey, "alice@example.com", "<user alice@example.com>"},
		{semconv.UserNameKey, "system:kube-scheduler", "system:kube-scheduler"},
		{semconv.UserNameKey, "system:acme", "<user system:acme>"},
		{semconv.UserNameKey, "system:node:w1.corp.example", "system:node:<host w1>.<domain corp.example>"},
		{semconv.UserNameKey, "system:serviceaccount:kube-system:job-controller", "system:serviceaccount:kube-system:job-controller"},
		{semconv.UserNameKey, "system:serviceaccount:kube-acme:job-controller", "system:serviceaccount:<namespace kube-acme>:<user job-controller>"},
		{semconv.UserAgentOriginalKey, "kube-scheduler/v1.33.4 (linux/amd64) kubernetes/74cdb42/leader-election", "kube-scheduler/v1.33.4/leader-election"},
		{semconv.UserAgentOriginalKey, "billing/v1.2.3 (linux/amd64) acme/1", "<agent billing>"},
		{semconv.ClientAddressKey, "::ffff:192.0.2.7", "<address 192.0.2.7>"},
		{semconv.ClientAddressKey, "[2001:db8::1]:2379", "<address 2001:db8::1>:2379"},
		{semconv.ClientAddressKey, "[::1]:2379", "[::1]:2379"},
		{semconv.ClientAddressKey, "hook.shop.svc:443", "<service hook>.<namespace shop>.svc:443"},
		{semconv.K8SPodNameKey, "etcd-cp-1", "etcd-<host cp-1>"},
		{semconv.ServiceInstanceIDKey, "cp-1/apiserver", "<host cp-1>/apiserver"},
		{semconv.ServiceVersionKey, "v1.30.4-eks-a737599", "v1.30.4-eks-a737599"},
		{semconv.ServiceVersionKey, "v1.30.4+acme.1", "v1.30.4"},
		{semconv.URLPathKey, "/api/v1/namespaces/shop/pods/web-0/proxy/admin/x", "/api/v1/namespaces/<namespace shop>/pods/<object web-0>/proxy/<text admin/x>"},
		{semconv.URLPathKey, "/apis/acme.k8s.io/v1/widgets", "/apis/<group acme>.k8s.io/v1/<resource widgets>"},
		{semconv.URLPathKey, "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/cp-1", "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/<host cp-1>"},
		{semconv.URLPathKey, "/readyz/etcd", "/readyz/etcd"},
		{semconv.HTTPRouteKey, "/api/v1/namespaces/{namespace}/pods/{name}/status", "/api/v1/namespaces/{namespace}/pods/{name}/status"},
		{semconv.URLQueryKey, "limit=500&labelSelector=app%3Dweb", "limit=500&<text labelSelector=app%3Dweb>"},
		{model.KeyStorageKey, "/registry/example.com/widgets/shop/blue", "/registry/<group example>.<domain com>/<resource widgets>/<namespace shop>/<object blue>"},
		{model.KeyResource, "example.com/v1, Resource=widgets", "<group example>.<domain com>/v1, Resource=<resource widgets>"},
		{model.KeyType, "*v1.Endpoints", "*v1.Endpoints"},
		{model.KeyType, "*v1.Policy", "<resource *v1.Policy>"},
		{model.KeyNamespace, "monitoring", "<namespace monitoring>"},
		{spans.KeyName, "List /api/v1/namespaces/shop/pods", "List /api/v1/namespaces/<namespace shop>/pods"},
		{spans.KeyName, "Scheduling shop/web-0", "Scheduling <text shop/web-0>"},
		{model.KeyErr, "dial tcp 192.0.2.7:443: i/o timeout", "[error (timeout), <text dial tcp 192.0.2.7:443: i/o timeout>]"},
	} {
		got := a.about(nil).attributes([]attribute.KeyValue{c.key.String(c.in)})[0].Value.AsString()
		names := readTable(t, table.String())
		got = pseudonymPattern.ReplaceAllStringFunc(got, func(pseudonym string) string {
			kind, _, _ := strings.Cut(pseudonym, "-")
			if names[pseudonym] == "" {
				return pseudonym
			}
			return "<" + kind + " " + names[pseudonym] + ">"
		})
		if got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.in, got, c.want)
		}
	}
}

func readTable(t *testing.T, table string) map[string]string {
	t.Helper()
	names := map[string]string{}
	for line := range strings.Lines(table) {
		var row struct{ Pseudonym, Name string }
		if err := json.Unmarshal([]byte(line), &row); err != nil || !strings.HasPrefix(line, TableStart) {
			t.Fatalf("%s: %v", line, err)
		}
		names[row.Pseudonym] = row.Name
	}
	return names
}

func TestAnUnknownAttributeIsWithheld(t *testing.T) {
	a := New(testKey, nil)
	root := &spans.Span{Attributes: []attribute.KeyValue{
		attribute.String("klogspan.field.tenant", "acme"), attribute.Int("acme.account", 4711), spans.KeyCount.Int(3),
		attribute.Float64(spans.LatencyPrefix+"acme_ms", 1),
	}}
	got := a.Trace(&spans.Trace{Root: root, Resource: attribute.NewSet(attribute.String("team", "acme"))})
	if keys := keysOf(got); !slices.Equal(keys, []attribute.Key{spans.KeyCount}) || a.Withheld() != 4 {
		t.Errorf("kept %v, and withheld %d", keys, a.Withheld())
	}
}

func TestANameThatIsANumberIsReplaced(t *testing.T) {
	got := New(testKey, nil).Resource([]attribute.KeyValue{model.KeyNamespace.Int64(123456789012), model.KeyItems.Int(500)})
	if !strings.HasPrefix(got[0].Value.AsString(), "namespace-") || got[1].Value.AsInt64() != 500 {
		t.Errorf("got %v", got)
	}
}

func TestMessagesNameNothing(t *testing.T) {
	a := New(testKey, nil)
	if got := a.Message("a file was lost", "cannot read "+marker); hasMarker(got) {
		t.Errorf("the message is %s", got)
	}
	for _, note := range []string{"the log shows no time zone: took " + marker, "is empty\n" + marker, marker + " is empty"} {
		if got := a.Diagnostic(converter.Diagnostic{File: marker, Message: note}); hasMarker(fmt.Sprint(got)) {
			t.Errorf("the note is %v", got)
		}
	}
}

func TestNamesAndIDsDependOnTheKey(t *testing.T) {
	const auditID = "5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901"
	plain := convert(t, "a.log", `I0314 09:26:54.000000       1 httplog.go:134] "HTTP" verb="GET" URI="/api/v1/namespaces/shop/pods" latency="2s" `+
		`userAgent="billing" audit-ID="`+auditID+`" srcIP="192.0.2.7:4242" resp=200`+"\n")
	before := plain.String()
	first, again, random := plain.through(New(testKey, nil)), plain.through(New(testKey, nil)), plain.through(New(nil, nil))
	if first.String() != again.String() || plain.String() != before {
		t.Error("one key gave two results, or the original was changed")
	}
	ids := map[string]bool{}
	for _, r := range []result{plain, first, random} {
		trace := r.Traces[0]
		if id := trace.Root.Value(spans.KeyAuditID).AsString(); strings.ReplaceAll(id, "-", "") != trace.ID.String() {
			t.Errorf("the trace %s has the audit ID %s", trace.ID, id)
		}
		ids[trace.ID.String()], ids[trace.Root.ID.String()], ids[trace.Root.Value(model.KeyNamespace).AsString()] = true, true, true
	}
	if len(ids) != 9 {
		t.Errorf("some are the same under two keys: %v", ids)
	}
}

func TestDifferentNamesNeverShareAPseudonym(t *testing.T) {
	a, owners := New(testKey, nil), map[string]string{}
	lengthened := 0
	for range 2 {
		for i := range maxRecent / 2 {
			user := fmt.Sprint("user", i)
			pseudonym := a.user(user)
			if owner := owners[pseudonym]; owner != "" && owner != user {
				t.Fatalf("%s is both %s and %s", pseudonym, owner, user)
			}
			owners[pseudonym] = user
			if len(pseudonym) > len("user-123456") {
				lengthened++
			}
		}
	}
	if len(owners) != maxRecent/2 || lengthened == 0 {
		t.Errorf("%d pseudonyms, %d lengthened", len(owners), lengthened)
	}
}

func FuzzRules(f *testing.F) {
	for _, seed := range []string{"/api/v1/namespaces/", "system:serviceaccount:", "etcd-", "[::1]:", "kube-apiserver/v1.2.3 (", ", Resource="} {
		f.Add(seed, "")
	}
	a := New(testKey, nil)
	f.Fuzz(func(t *testing.T, before, after string) {
		for key, r := range rules {
			isEnum := key == spans.KeyInferred || key == model.KeySeverity || key == model.KeyRelation
			if got := r(a.about(nil), before+marker+after); !isEnum && hasMarker(got) {
				t.Errorf("%s: %q", key, got)
			}
		}
	})
}
