package follow

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/output/export"
	"github.com/klogspan/klogspan/internal/output/sized"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

const (
	// batchBytes bounds the second copy of the spans that sending makes.
	batchBytes = 1 << 20
	// A back end that refuses everything gets one line in this time.
	refusalReportEvery = time.Minute
)

// A Sender delivers spans, trying again until ctx ends. *export.Exporter is one.
type Sender interface {
	Send(ctx context.Context, traces ptrace.Traces) (export.Result, error)
	fmt.Stringer
}

// A pipeline takes traces from a Converter to the back end.
type pipeline struct {
	cfg       Config
	converter *converter.Converter
	// whileWaiting, if set, is called now and then while a delivery is under way.
	whileWaiting func(now time.Time)

	pending           []*spans.Trace
	sent, refused     int
	lastRefusalReport time.Time
	hinted            bool
}

func newPipeline(cfg Config) *pipeline {
	p := &pipeline{cfg: cfg}
	cfg.Options.Notify = func(d converter.Diagnostic) {
		if d.Line > 0 {
			d.File = fmt.Sprintf("%s:%d", d.File, d.Line)
		}
		cfg.Report(d.File + ": " + d.Message)
	}
	p.converter = converter.New(cfg.Options, func(t *spans.Trace) error {
		cfg.Metrics.observeTrace(t, cfg.Options.Slow)
		p.pending = append(p.pending, t)
		p.hintAtBlocks(t)
		return nil
	})
	return p
}

// hintAtBlocks warns, once, of a server that by default says nothing about slow requests.
func (p *pipeline) hintAtBlocks(t *spans.Trace) {
	if p.hinted = p.hinted || model.IsRequest(t.Root); p.hinted || t.Root.Kind != spans.KindStartup {
		return
	}
	if version, _ := t.Resource.Value(semconv.ServiceVersionKey); k8s.HidesBlocks(version.AsString()) {
		p.hinted = true
		p.cfg.Report(fmt.Sprintf("kube-apiserver %s %s: set one of those, or follow its audit log too", version.AsString(), k8s.HowToGetBlocks))
	}
}

// flush converts what has been written, and delivers the traces that are ready.
func (p *pipeline) flush(ctx context.Context, now time.Time) error {
	if err := p.converter.Flush(now); err != nil {
		return err
	}
	p.cfg.Metrics.observeRound(p.converter.Stats())
	return p.deliver(ctx)
}

// deliver returns nil once every pending span is acknowledged or set aside.
func (p *pipeline) deliver(ctx context.Context) error {
	if len(p.pending) == 0 {
		return nil
	}
	done := make(chan error)
	go func() { done <- p.sendPending(ctx) }()
	ticker := time.NewTicker(scanEvery)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case now := <-ticker.C:
			p.cfg.Metrics.beat()
			if p.whileWaiting != nil {
				p.whileWaiting(now)
			}
		}
	}
}

func (p *pipeline) sendPending(ctx context.Context) error {
	for len(p.pending) > 0 {
		n := 0
		for batch := new(sized.Batch); n < len(p.pending) && batch.Add(p.pending[n], batchBytes); {
			n++
		}
		result, err := p.cfg.Sender.Send(ctx, spans.ToPdata(p.pending[:n]...))
		if err != nil {
			return err
		}
		if result.Refused > 0 {
			if err := p.setAside(ctx, result); err != nil {
				return err
			}
		}
		p.sent, p.refused = p.sent+result.Sent, p.refused+result.Refused
		p.cfg.Metrics.observeDelivery(result, p.cfg.State != nil)
		clear(p.pending[:n])
		p.pending = p.pending[n:]
	}
	p.pending = nil
	return nil
}

func (p *pipeline) setAside(ctx context.Context, result export.Result) error {
	fate := "they are lost, as there is no --state to keep them in"
	if p.cfg.State != nil {
		shelf := shelf{dir: filepath.Join(p.cfg.State.dir, asideFolder), fileBytes: asideFileBytes, report: p.cfg.Report}
		if err := shelf.put(ctx, result.RefusedRequests); err != nil {
			return err
		}
		fate = "they are set aside in " + shelf.dir
	}
	if time.Since(p.lastRefusalReport) >= refusalReportEvery {
		p.lastRefusalReport = time.Now()
		p.cfg.Report(fmt.Sprintf("%s refused %s for good (%v): %s", p.cfg.Sender, term.Count(result.Refused, "span"), result.Reason, fate))
	}
	return nil
}

func (p *pipeline) summary() string {
	stats := p.converter.Stats()
	text := fmt.Sprintf("read %s, sent %s", term.Count(stats.Lines, "line"), term.Count(p.sent, "span"))
	if stats.Recognised == 0 && stats.Bytes > 0 {
		text += "; no line was a klog, audit or etcd line (`klogspan convert` reads archives and compressed pipes)"
	}
	if p.refused > 0 {
		text += fmt.Sprintf(", %s refused", term.Number(p.refused))
	}
	if stats.Unreadable > 0 {
		text += fmt.Sprintf(", %s unreadable", term.Count(stats.Unreadable, "record"))
	}
	return text
}
