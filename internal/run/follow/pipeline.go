package follow

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/run/live"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// A pipeline takes traces from a Converter to the outbox.
type pipeline struct {
	cfg       Config
	converter *converter.Converter
	watcher   *live.Watcher
	outbox    *outbox

	// pending holds the traces of the round that is under way.
	pending []*spans.Trace
	hinted  bool
}

func newPipeline(cfg Config) *pipeline {
	p := &pipeline{cfg: cfg, outbox: newOutbox(cfg)}
	watch := live.Config{Slow: cfg.Options.Slow, Resource: cfg.Anonymizer.Resource(cfg.Options.Resource), Notify: p.notice}
	if cfg.Diagnoses && cfg.Sender != nil {
		watch.Emit = func(t *spans.Trace) { p.pending = append(p.pending, t) }
	}
	for _, kv := range watch.Resource {
		if kv.Key == semconv.K8SClusterNameKey {
			p.cfg.Log = cfg.Log.With("cluster", kv.Value.AsString())
		}
	}
	p.watcher = live.NewWatcher(watch)

	options := cfg.Options
	options.Notify, options.Traffic = p.takeDiagnostic, p.takeTally
	p.converter = converter.New(options, p.takeTrace)
	return p
}

// All that comes from the converter passes the Anonymizer first.

func (p *pipeline) takeTrace(t *spans.Trace) error {
	t = p.cfg.Anonymizer.Trace(t)
	p.cfg.Metrics.observeTrace(t, p.cfg.Options.Slow)
	p.watcher.Add(t)
	p.pending = append(p.pending, t)
	p.hintAtBlocks(t)
	return p.cfg.Anonymizer.Err()
}

func (p *pipeline) takeTally(t *spans.Tally) {
	t = p.cfg.Anonymizer.Tally(t)
	p.cfg.Metrics.observeTally(t)
	p.watcher.AddTally(t)
}

func (p *pipeline) takeDiagnostic(d converter.Diagnostic) {
	d = p.cfg.Anonymizer.Diagnostic(d)
	if d.Line > 0 {
		d.File = fmt.Sprintf("%s:%d", d.File, d.Line)
	}
	p.cfg.Report(d.File + ": " + d.Message)
}

// Logs and Unfinished make the pipeline a live.Source.
func (p *pipeline) Logs() []spans.Log { return p.cfg.Anonymizer.Logs(p.converter.Logs()) }

func (p *pipeline) Unfinished() []*spans.Trace {
	open := p.converter.Unfinished()
	for i, t := range open {
		open[i] = p.cfg.Anonymizer.Trace(t)
	}
	return open
}

// hintAtBlocks warns, once, of a server that by default says nothing about slow requests.
func (p *pipeline) hintAtBlocks(t *spans.Trace) {
	if model.IsRequest(t.Root) {
		p.hinted = true
	}
	if p.hinted || t.Root.Kind != spans.KindStartup {
		return
	}
	if version, _ := t.Resource.Value(semconv.ServiceVersionKey); k8s.HidesBlocks(version.AsString()) {
		p.hinted = true
		p.cfg.Report(fmt.Sprintf("kube-apiserver %s %s: set that, or follow its audit log too", version.AsString(), k8s.HowToGetBlocks))
	}
}

// flush converts what has been written, and passes on the traces that are ready.
func (p *pipeline) flush(now time.Time) error {
	if err := p.converter.Flush(now); err != nil {
		return err
	}
	p.cfg.Metrics.observeRound(p.converter.Stats())
	p.watcher.Update(p, now)
	p.handOver(now)
	return nil
}

// pause stands in for flush while the outbox is full, so that no diagnosis stays active for ever.
func (p *pipeline) pause(now time.Time) {
	p.cfg.Metrics.beat()
	p.watcher.Update(p, now)
	p.handOver(now)
}

// endDiagnoses is for a stop. The next run knows nothing of them, so their traces go out now.
func (p *pipeline) endDiagnoses(now time.Time) {
	p.watcher.Close(p, now)
	p.handOver(now)
}

func (p *pipeline) notice(n live.Notice) {
	if n.First {
		p.cfg.Metrics.diagnoses.WithLabelValues(string(n.RootCause), n.Severity.String()).Inc()
	}
	level := slog.LevelInfo
	if n.Urgent() {
		level = slog.LevelWarn
	}
	p.cfg.Log.LogAttrs(context.Background(), level, live.Message, n.Fields()...)
}

func (p *pipeline) handOver(now time.Time) {
	p.cfg.Metrics.active.set(p.watcher.Active())
	p.outbox.add(p.pending, now)
	p.pending = nil
}

func (p *pipeline) destination() string {
	if p.cfg.Sender == nil {
		return "no spans are sent"
	}
	return fmt.Sprint("spans go to ", p.cfg.Sender)
}

// summary must not be called while the outbox runs.
func (p *pipeline) summary() string {
	stats := p.converter.Stats()
	text := fmt.Sprintf("read %s, sent %s", term.Count(stats.Lines, "line"), term.Count(p.outbox.sent, "span"))
	if stats.Recognised == 0 && stats.Bytes > 0 {
		text += "; no line was a klog, audit or etcd line (`klogspan convert` reads archives and compressed pipes)"
	}
	if p.outbox.refused > 0 {
		text += fmt.Sprintf(", %s refused", term.Number(p.outbox.refused))
	}
	if stats.Unreadable > 0 {
		text += fmt.Sprintf(", %s unreadable", term.Count(stats.Unreadable, "record"))
	}
	return text
}
