package follow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/output/export"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// A back end that refuses everything gets one line in this time.
const refusalReportEvery = time.Minute

// A Sender delivers spans, trying again until ctx ends. *export.Exporter is one.
type Sender interface {
	Send(ctx context.Context, traces ptrace.Traces) (export.Result, error)
	fmt.Stringer
}

// keepSending is the sender. It returns when ctx ends, or with the error of a
// destination that has failed for good.
func (o *outbox) keepSending(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := o.send(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		o.sender.wait(ctx)
	}
	return nil
}

// send returns nil once every span is acknowledged or set aside.
func (o *outbox) send(ctx context.Context) error {
	for {
		b, contents := o.oldest()
		if b == nil {
			return nil
		}
		if err := o.sendBatch(ctx, &contents); err != nil {
			return err
		}
		o.markSent(b)
	}
}

func (o *outbox) sendBatch(ctx context.Context, b *batch) error {
	request, err := b.request()
	if err != nil {
		o.skipDamaged(b.file, err)
		return nil
	}
	result, err := o.cfg.Sender.Send(ctx, request)
	if err != nil {
		return err
	}
	if result.Refused > 0 {
		if err := o.setAside(ctx, result); err != nil {
			return err
		}
	}
	o.sent += result.Sent
	o.refused += result.Refused
	o.cfg.Metrics.observeDelivery(result, o.cfg.State != nil)
	return nil
}

func (b *batch) request() (ptrace.Traces, error) {
	if b.file.path != "" {
		return b.file.read()
	}
	return spans.ToPdata(b.Traces...), nil
}

// skipDamaged keeps a file that cannot be read from holding up the rest of the queue.
func (o *outbox) skipDamaged(file queueFile, cause error) {
	fate := "lost"
	kept := filepath.Join(filepath.Dir(file.path), "damaged-"+filepath.Base(file.path))
	if os.Rename(file.path, kept) == nil {
		fate = "left in " + kept
	}
	o.cfg.Report(fmt.Sprintf("cannot read %s (%v): its %s cannot be sent, and are %s", file.path, cause, term.Count(file.spans, "span"), fate))
	o.refused += file.spans
	o.cfg.Metrics.failed.Add(float64(file.spans))
}

func (o *outbox) setAside(ctx context.Context, result export.Result) error {
	fate := "they are lost, as there is no --state to keep them in"
	if o.cfg.State != nil {
		folder := refusedSpans{dir: filepath.Join(o.cfg.State.dir, refusedFolder), fileBytes: refusedFileBytes, report: o.cfg.Report}
		if err := folder.put(ctx, result.RefusedRequests); err != nil {
			return err
		}
		fate = "they are set aside in " + folder.dir
	}
	if time.Since(o.lastRefusalReport) >= refusalReportEvery {
		o.lastRefusalReport = time.Now()
		o.cfg.Report(fmt.Sprintf("%s refused %s for good (%v): %s", o.cfg.Sender, term.Count(result.Refused, "span"), result.Reason, fate))
	}
	return nil
}
