package report

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/spans"
)

const ms = time.Millisecond

var epoch = time.Date(2025, 3, 14, 9, 26, 0, 0, time.UTC)

func step(name string, class spans.Class, start, length time.Duration) *spans.Span {
	return &spans.Span{
		Kind: spans.KindStep, Name: string(class) + ": " + name, Class: class,
		Start: epoch.Add(start), End: epoch.Add(start + length),
		Attributes: []attribute.KeyValue{spans.KeyName.String(name)},
	}
}

// request returns the nth Get block of server cp1.
func request(n int, start, length time.Duration, steps ...*spans.Span) *spans.Trace {
	t := &spans.Trace{
		Resource: attribute.NewSet(semconv.ServiceName(k8s.ServiceAPIServer), semconv.ServiceInstanceID("cp1")),
		Root: &spans.Span{
			Kind: spans.KindBlock, Name: "Get leases", Start: epoch.Add(start), End: epoch.Add(start + length), Children: steps,
			Attributes: []attribute.KeyValue{spans.KeyName.String("Get"), model.KeyVerb.String("GET"), model.KeyResource.String("leases")},
		},
	}
	binary.BigEndian.PutUint64(t.ID[:], uint64(n+1))
	binary.BigEndian.PutUint64(t.Root.ID[:], uint64(n+1))
	return t
}

// written is a page, and what a browser would unpack from it.
type written struct {
	html  string
	facts *facts.Set
	index
	waterfalls []waterfall
}

var dataElement = regexp.MustCompile(`(?m)^<script type="application/gzip" class="(\w+)">(.*)</script>$`)

// read gives logs to a Builder, as the command does.
func read(t *testing.T, job batch.Job) written {
	t.Helper()
	b, set := NewBuilder(), &facts.Set{}
	job.Options.Traffic = set.AddTally
	summary, err := batch.Read(t.Context(), job, func(trace *spans.Trace) error {
		set.Add(trace)
		return b.Add(trace)
	})
	if err != nil {
		t.Fatal(err)
	}
	set.SetLogs(summary.Logs)
	return unpackPage(t, b, set)
}

func write(t *testing.T, b *Builder, traces ...*spans.Trace) written {
	t.Helper()
	return unpackPage(t, b, add(t, b, traces...))
}

func add(t *testing.T, b *Builder, traces ...*spans.Trace) *facts.Set {
	t.Helper()
	set := &facts.Set{}
	for _, trace := range traces {
		set.Add(trace)
		if err := b.Add(trace); err != nil {
			t.Fatal(err)
		}
	}
	return set
}

func layOut(t *testing.T, b *Builder, set *facts.Set) *Page {
	t.Helper()
	page, err := b.Page(t.Context(), Input{Facts: set, Files: 1})
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func unpackPage(t *testing.T, b *Builder, set *facts.Set) written {
	t.Helper()
	var out bytes.Buffer
	if err := layOut(t, b, set).Write(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	page := written{html: out.String(), facts: set}
	for _, m := range dataElement.FindAllStringSubmatch(page.html, -1) {
		var chunk []waterfall
		var into any = &chunk
		if m[1] == "index" {
			into = &page.index
		}
		unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(m[2])))
		if err != nil {
			t.Fatal(err)
		}
		if err := json.NewDecoder(unpacked).Decode(into); err != nil {
			t.Fatal(err)
		}
		page.waterfalls = append(page.waterfalls, chunk...)
	}
	return page
}
