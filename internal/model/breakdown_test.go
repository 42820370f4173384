package model

import (
	"maps"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

func span(kind spans.Kind, name string, class spans.Class, from, to int64, children ...*spans.Span) *spans.Span {
	return &spans.Span{
		Kind: kind, Class: class, Start: time.Unix(from, 0), End: time.Unix(to, 0), Children: children,
		Attributes: []attribute.KeyValue{spans.KeyName.String(name)},
	}
}

func TestEachInstantGoesToTheMostSpecificSpan(t *testing.T) {
	patch := span(spans.KindBlock, "Patch", "", 0, 12,
		span(spans.KindNested, "GuaranteedUpdate etcd3", spans.ClassStorage, 0, 10,
			span(spans.KindStep, "Transaction prepared", spans.ClassMixed, 1, 8)),
		span(spans.KindNested, "Call mutating webhook", spans.ClassAdmission, 1, 7),
		span(spans.KindStep, "Object stored in database", spans.ClassMixed, 0, 11))
	want := map[spans.Class]time.Duration{spans.ClassStorage: 3 * time.Second, spans.ClassAdmission: 6 * time.Second, spans.ClassMixed: 2 * time.Second}
	if got := TimeByClass(patch); !maps.Equal(got, want) || MainClass(patch) != spans.ClassAdmission {
		t.Errorf("got %v, want %v", got, want)
	}
	if slices := Breakdown(patch); len(slices) != 6 || slices[5].Span != nil || !slices[5].End.Equal(patch.End) {
		t.Errorf("got %v, want six slices, the last unattributed", slices)
	}
}

func TestAnnotationsSpeakWhereBlocksDoNot(t *testing.T) {
	request := span(spans.KindRequest, "", "", 0, 10,
		span(spans.KindBlock, "Create", "", 3, 10, span(spans.KindStep, "Object stored in database", spans.ClassMixed, 3, 10)))
	request.Attributes = append(request.Attributes,
		LatencyAttribute("etcd", 6*time.Second), LatencyAttribute(LayerQueue, 3*time.Second), LatencyAttribute(LayerTotal, 10*time.Second))
	want := map[spans.Class]time.Duration{spans.ClassStorage: 6 * time.Second, spans.ClassQueue: 3 * time.Second, spans.ClassMixed: time.Second}
	if got := TimeByClass(request); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
