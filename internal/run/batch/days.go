package batch

import (
	"context"
	"io"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/run/progress"
	"github.com/klogspan/klogspan/spans"
)

// rangeOfLogs reads the logs once, in silence, to learn which day a time such as
// 10:27 is on. The times are in the logs' own zone.
func (job Job) rangeOfLogs(ctx context.Context, listing source.Listing, console *progress.Console) (first, last time.Time, err error) {
	job.Options = converter.Options{Year: job.Options.Year, Zone: job.Options.Zone}
	job.Anonymizer = nil // Nothing is shown.
	r := newRun(job, console, func(string) {})
	if err := r.read(ctx, listing, func(*spans.Trace) error { return nil }); err != nil {
		return first, last, err
	}
	first, last = r.summary.RangeOfLogs()
	if job.Options.Zone != nil {
		return first.In(job.Options.Zone), last.In(job.Options.Zone), nil
	}
	return first, last, nil
}

// RangeOfLogs returns the times of the first and last lines. They are in the zone
// of a klog log, as the converter's local bounds are: audit events are in UTC
// wherever the server is.
func (s *Summary) RangeOfLogs() (first, last time.Time) {
	zone := time.UTC
	for _, log := range s.Logs {
		if log.First.IsZero() {
			continue
		}
		if first.IsZero() || log.First.Before(first) {
			first = log.First
		}
		if log.Last.After(last) {
			last = log.Last
		}
		if log.Kind == spans.LogKlog && zone == time.UTC {
			zone = log.Last.Location()
		}
	}
	return first.In(zone), last.In(zone)
}

// copyPipes puts copies, which can be read twice, in the place of the listing's
// pipes and standard input.
func copyPipes(ctx context.Context, listing *source.Listing, stdin io.Reader) (closeCopies func(), err error) {
	var copies []io.Closer
	closeCopies = func() {
		for _, c := range copies {
			_ = c.Close()
		}
	}
	for i, file := range listing.Files {
		_, sized := file.Size()
		if sized && file.Path != source.Stdin {
			continue
		}
		listing.Files[i], err = source.CopyPipe(ctx, file, stdin)
		if err != nil {
			return closeCopies, err
		}
		copies = append(copies, listing.Files[i].Copy)
	}
	return closeCopies, nil
}
