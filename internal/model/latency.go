package model

import (
	"cmp"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

// A Latency is the time that a request spent in one layer of the apiserver.
// It has a length but no start, and the layers need not add up.
type Latency struct {
	// Layer is spelt as in the audit log's apiserver.latency.k8s.io annotations.
	Layer    string
	Class    spans.Class
	Duration time.Duration
}

// Layers that other packages ask for.
const (
	LayerTotal     = "total"
	LayerQueue     = "apf-queue-wait"
	LayerSerialize = "serialize-response-object" // includes LayerWrite
	LayerWrite     = "response-write"
)

var layerClasses = map[string]spans.Class{
	"etcd":                      spans.ClassStorage,
	"mutating-webhook":          spans.ClassAdmission,
	"validating-webhook":        spans.ClassAdmission,
	"decode-response-object":    spans.ClassSerialization,
	"transform-response-object": spans.ClassSerialization,
	LayerSerialize:              spans.ClassResponse,
	LayerWrite:                  spans.ClassResponse,
	LayerQueue:                  spans.ClassQueue,
	"authentication":            spans.ClassAuth,
	"impersonation":             spans.ClassAuth,
	"authorization":             spans.ClassAuth,
}

const latencySuffix = "_ms"

// LatencyAttribute returns the attribute that records a layer's time.
func LatencyAttribute(layer string, d time.Duration) attribute.KeyValue {
	key, known := latencyKeys[layer]
	if !known {
		key = latencyKey(layer)
	}
	return key.Float64(Milliseconds(d))
}

func latencyKey(layer string) attribute.Key {
	return attribute.Key(spans.LatencyPrefix + layer + latencySuffix)
}

// latencyKeys spares the known layers a concatenation.
var latencyKeys = func() map[string]attribute.Key {
	keys := map[string]attribute.Key{LayerTotal: latencyKey(LayerTotal)}
	for layer := range layerClasses {
		keys[layer] = latencyKey(layer)
	}
	return keys
}()

// Milliseconds returns d in the unit of attributes whose keys end in _ms.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// Latencies returns the layers recorded on a request span, without the total.
func Latencies(s *spans.Span) []Latency { return AppendLatencies(nil, s) }

// AppendLatencies appends them to a list.
func AppendLatencies(list []Latency, s *spans.Span) []Latency {
	for i := range s.Attributes {
		kv := &s.Attributes[i]
		if kv.Value.Type() != attribute.FLOAT64 {
			continue
		}
		layer, isLatency := strings.CutPrefix(string(kv.Key), spans.LatencyPrefix)
		layer = strings.TrimSuffix(layer, latencySuffix)
		if !isLatency || layer == LayerTotal {
			continue
		}
		class := cmp.Or(layerClasses[layer], spans.ClassOther)
		list = append(list, Latency{layer, class, time.Duration(kv.Value.AsFloat64() * float64(time.Millisecond))})
	}
	return list
}
