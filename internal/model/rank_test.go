package model

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

func TestWorstDoesNotDependOnOrder(t *testing.T) {
	made := func(kind spans.Kind, name string, length time.Duration, err string, attrs ...attribute.KeyValue) *spans.Span {
		start := time.Unix(1e9, 0)
		return &spans.Span{Kind: kind, Name: name, Start: start, End: start.Add(length), Error: err, Attributes: attrs}
	}
	for _, worstFirst := range [][]*spans.Span{{
		made(spans.KindRequest, "stall", 5*time.Second, ""),
		made(spans.KindRequest, "quick failure", time.Millisecond, "503"),
		made(spans.KindBlock, "barely slow", 600*time.Millisecond, ""),
		made(spans.KindRequest, "watch", time.Hour, "", KeyLongRunning.Bool(true)),
	}, {
		made(spans.KindIncident, Panic, time.Microsecond, "nil map"),
		made(spans.KindIncident, "errors", time.Minute, "refused"),
		made(spans.KindIncident, WebhookFailed, time.Microsecond, "refused"),
		made(spans.KindIncident, RegisterAPIs, time.Hour, ""),
	}} {
		random := rand.New(rand.NewPCG(1, 2))
		for range 20 {
			w := Worst[*spans.Span]{Limit: 2}
			for _, i := range random.Perm(len(worstFirst)) {
				w.Add(RankOf(worstFirst[i]), worstFirst[i])
			}
			if got := w.Items(); !slices.Equal(got, worstFirst[:2]) || w.Dropped != 2 {
				t.Fatalf("kept %q and %q, and dropped %d", got[0].Name, got[1].Name, w.Dropped)
			}
		}
	}
}

func TestClientName(t *testing.T) {
	for want, c := range map[string]Client{
		"system:serviceaccount:shop:sync": {"system:serviceaccount:shop:sync", "manager/v0.0.0", "10.0.0.1"},
		"kube-probe":                      {"system:anonymous", "kube-probe/1.34", "10.0.0.1"},
		"job-controller":                  {"", "kube-controller-manager/v1.34.3 (linux/amd64) kubernetes/abc/system:serviceaccount:kube-system:job-controller", ""},
		"10.0.0.1":                        {"", "unknown", "10.0.0.1"},
	} {
		if got := c.Name(); got != want {
			t.Errorf("%+v is named %q, want %q", c, got, want)
		}
	}
}
