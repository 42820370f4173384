package collector

import (
	"context"

	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/klogspan/klogspan/converter"
)

const metricPrefix = "otelcol_connector_klogspan_"

type measure int

const (
	readLines measure = iota
	recognisedLines
	unreadableRecords
	repeatedRecords
	duplicateTraces
	unjoinedBlocks
	overflowedTraces
	sentSpans
	droppedSpans
	evictedStreams
	openStreams
	openClusters
	waitingTraces
)

var measures = [...]struct {
	name, unit, description string
	upAndDown               bool
}{
	readLines:         {"read_lines", "{line}", "Lines read.", false},
	recognisedLines:   {"recognised_lines", "{line}", "Lines that were klog, audit or etcd lines.", false},
	unreadableRecords: {"unreadable_records", "{record}", "Records that looked useful but could not be read.", false},
	repeatedRecords:   {"repeated_records", "{record}", "Records passed over because their batch came twice.", false},
	duplicateTraces:   {"duplicate_traces", "{trace}", "Traces dropped as repeats.", false},
	unjoinedBlocks:    {"unjoined_blocks", "{block}", "Blocks that went out alone after waiting for their request.", false},
	overflowedTraces:  {"overflowed_traces", "{trace}", "Traces that went out early because too many were waiting.", false},
	sentSpans:         {"sent_spans", "{span}", "Spans that the traces pipeline took.", false},
	droppedSpans:      {"dropped_spans", "{span}", "Spans that it refused for good, or until shutdown.", false},
	evictedStreams:    {"evicted_streams", "{stream}", "Streams ended early because of max_streams.", false},
	openStreams:       {"streams", "{stream}", "Open streams.", true},
	openClusters:      {"clusters", "{cluster}", "Clusters with an open stream.", true},
	waitingTraces:     {"waiting_traces", "{trace}", "Finished traces that the traces pipeline has not taken yet.", true},
}

type metrics struct {
	instruments [len(measures)]interface {
		Add(context.Context, int64, ...metric.AddOption)
	}
	connector metric.AddOption
	diagnosis *diagnosisMetrics
}

func newMetrics(set connector.Settings) (_ *metrics, err error) {
	meter := set.MeterProvider.Meter("github.com/klogspan/klogspan/collector")
	id := attribute.Stringer("connector", set.ID)
	m := &metrics{connector: metric.WithAttributeSet(attribute.NewSet(id))}
	m.diagnosis, err = newDiagnosisMetrics(meter, id)
	if err != nil {
		return nil, err
	}
	for i, d := range measures {
		name, unit, description := metricPrefix+d.name, metric.WithUnit(d.unit), metric.WithDescription(d.description)
		if d.upAndDown {
			m.instruments[i], err = meter.Int64UpDownCounter(name, unit, description)
		} else {
			m.instruments[i], err = meter.Int64Counter(name, unit, description)
		}
		if err != nil {
			return nil, err
		}
		// An alert on a rise needs the zero before it.
		m.instruments[i].Add(context.Background(), 0, m.connector)
	}
	return m, nil
}

func (m *metrics) add(to measure, n int64) {
	if n != 0 {
		m.instruments[to].Add(context.Background(), n, m.connector)
	}
}

func (m *metrics) addChange(before, now converter.Stats) {
	m.add(readLines, now.Lines-before.Lines)
	m.add(recognisedLines, now.Recognised-before.Recognised)
	m.add(unreadableRecords, now.Unreadable-before.Unreadable)
	m.add(duplicateTraces, now.Duplicates-before.Duplicates)
	m.add(unjoinedBlocks, now.Unjoined-before.Unjoined)
	m.add(overflowedTraces, now.Overflowed-before.Overflowed)
}
