package render_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/output/render"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// slowResponses returns the result for n slow lists, a minute apart, and a startup before every tenth.
func slowResponses(n int, client func(int) string) *explain.Result {
	var c facts.Set
	for i := range n {
		start := time.Date(2025, 3, 14, 9, i, 0, 0, time.UTC)
		span := spans.Span{Start: start, End: start.Add(2200 * time.Millisecond), Origin: &spans.Origin{File: "a`\x1b[2J.log", Line: int64(i + 1)}}
		block, step, startup := span, span, span
		step.Kind, step.Class = spans.KindStep, spans.ClassResponse
		block.Kind, block.Children = spans.KindBlock, []*spans.Span{&step}
		block.Attributes = []attribute.KeyValue{spans.KeyName.String("List"), model.KeyVerb.String("LIST"), semconv.UserAgentOriginal(client(i))}
		c.Add(&spans.Trace{ID: trace.TraceID{1, byte(i), byte(i >> 8)}, Root: &block})
		if i%10 == 0 {
			startup.Kind = spans.KindStartup
			c.Add(&spans.Trace{Root: &startup, Resource: attribute.NewSet(semconv.ServiceInstanceID(fmt.Sprint("cp", i)))})
		}
	}
	return explain.Explain(&c)
}

func write(t *testing.T, format func(io.Writer, *explain.Result, render.Options) error, r *explain.Result, o render.Options) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, r, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestThousandsOfEpisodesFitOneScreenAndAllListsThem(t *testing.T) {
	const episodes = 3000
	r := slowResponses(episodes, func(i int) string { return fmt.Sprint("client-", i%200) })
	for _, width := range []int{80, 100, 200} {
		text := write(t, render.Text, r, render.Options{Screen: term.Screen{Width: width}})
		lines := strings.Split(strings.TrimSpace(text), "\n")
		if len(lines) > 45 || !strings.Contains(text, "not shown") || !strings.Contains(text, "3,000 findings") {
			t.Errorf("%d lines at width %d:\n%s", len(lines), width, text)
		}
		for _, line := range lines {
			if term.Cells(line) > width {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
	}
	all := render.Options{All: true, Screen: term.Screen{Width: 100}}
	for _, text := range []string{write(t, render.Text, r, all), write(t, render.Markdown, r, all)} {
		if n := strings.Count(text, "See:"); n != episodes {
			t.Errorf("--all shows %d of %d episodes", n, episodes)
		}
	}
	var out struct{ Findings, Startups []any }
	if err := json.Unmarshal([]byte(write(t, render.JSON, r, render.Options{})), &out); err != nil || len(out.Findings) != episodes || len(out.Startups) != episodes/10 {
		t.Errorf("JSON has %d findings and %d startups: %v", len(out.Findings), len(out.Startups), err)
	}
}

func TestLogTextStaysText(t *testing.T) {
	r := slowResponses(1, func(int) string { return "`<img src=x>[a](b)\n# @all \x1b[31m" })
	if text := write(t, render.Text, r, render.Options{}); strings.Contains(text, "\x1b") {
		t.Errorf("an escape reaches the terminal: %q", text)
	}
	markdown := write(t, render.Markdown, r, render.Options{})
	if !strings.Contains(markdown, `'\<img src=x\>\[a\](b) \# @&#8203;all`) || strings.Contains(markdown, "\x1b") || strings.Count(markdown, "`")%2 != 0 {
		t.Errorf("markup reaches the ticket:\n%s", markdown)
	}
}

func TestQuotedLogTextIsCodeThatCanBeCopied(t *testing.T) {
	said := "It logged “Post https://a.example/x_y|z <b>”, as *often*."
	r := &explain.Result{Verdict: []string{said}, Timeline: []explain.Moment{{What: said}}}
	markdown := write(t, render.Markdown, r, render.Options{})
	for _, want := range []string{"**It logged “`Post https://a.example/x_y|z <b>`”, as \\*often\\*.**", "| It logged “`Post https://a.example/x_y\\|z <b>`”"} {
		if !strings.Contains(markdown, want) {
			t.Errorf("no %s in:\n%s", want, markdown)
		}
	}
}
