package collector

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

const (
	eksID  = "0123456789abcdef0123456789abcdef"
	podDir = "/var/log/pods/kube-system_kube-apiserver-cp1_" + eksID + "/kube-apiserver/"
)

func TestEachReceiversAttributesNameTheProcess(t *testing.T) {
	eks := attrs{"service.name": "kube-apiserver", "service.instance.id": eksID, "k8s.cluster.name": "prod"}
	for name, tc := range map[string]struct{ resource, record, want attrs }{
		"a file": {nil, attrs{"log.file.name": "cp1.log.2.gz"}, attrs{"service.instance.id": "cp1"}},
		"a pod's file": {attrs{"team": "platform"}, file(podDir + "0.log.20250314-092654"), attrs{
			"service.name": "kube-apiserver", "service.instance.id": "kube-apiserver-cp1", "k8s.namespace.name": "kube-system", "team": "platform",
		}},
		"the container operator": {
			attrs{"k8s.pod.name": "api-7", "k8s.container.name": "api"}, nil, attrs{"service.name": "api", "service.instance.id": "api-7"},
		},
		"a name of the user's": {attrs{"service.name": "api"}, file(podDir + "0.log"), attrs{"service.name": "api"}},
		"syslog":               {nil, attrs{"hostname": "cp1", "appname": "k3s"}, attrs{"service.instance.id": "cp1"}},
		"CloudWatch":           {attrs{"cloudwatch.log.group.name": "/aws/eks/prod/cluster", "cloudwatch.log.stream": "kube-apiserver-" + eksID}, nil, eks},
		"Firehose": {
			attrs{"aws.log.group.names": []any{"/aws/eks/prod/cluster"}, "aws.log.stream.names": []any{"kube-apiserver-audit-" + eksID}}, nil, eks,
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(t *testing.T, r *rig) {
				r.send(lines(tc.resource, tc.record, block(1)))
				got := r.finish()
				otlptest.RequireBlocks(t, got, 1)
				require.Subset(t, got[0].Resource.Attributes().AsRaw(), tc.want)
			})
		})
	}
}

func TestBodies(t *testing.T) {
	for name, tc := range map[string]struct {
		set      func(body pcommon.Value, line string) error
		instance string
	}{
		"bytes, as Kafka's raw encoding gives": {func(body pcommon.Value, line string) error { return body.FromRaw([]byte(line)) }, "unknown"},
		"a journal entry": {func(body pcommon.Value, line string) error {
			return body.FromRaw(attrs{"MESSAGE": line, "PRIORITY": "6", "_HOSTNAME": "cp1", "SYSLOG_IDENTIFIER": "kube-apiserver", "_PID": "812"})
		}, "cp1"},
		"Fluent Bit's record": {func(body pcommon.Value, line string) error {
			return body.FromRaw(attrs{"log": line, "kubernetes": attrs{"pod_name": "api-7", "container_name": "kube-apiserver"}})
		}, "api-7"},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(t *testing.T, r *rig) {
				logs := lines(nil, nil, block(1))
				for _, record := range recordsOf(logs).All() {
					require.NoError(t, tc.set(record.Body(), record.Body().Str()))
				}
				recordsOf(logs).AppendEmpty()
				r.send(logs)
				got := r.finish()
				otlptest.RequireBlocks(t, got, 1)
				require.Equal(t, tc.instance, got[0].Attr("service.instance.id"))
			})
		})
	}
}

func TestOnlyARecordsOwnTimeShowsTheZone(t *testing.T) {
	instant := logged.Add(-2 * time.Hour)
	for _, own := range []bool{true, false} {
		withRig(t, nil, func(t *testing.T, r *rig) {
			logs := records(nil, nil, block(0))
			record, want := recordsOf(logs).At(0), logged
			record.SetObservedTimestamp(pcommon.NewTimestampFromTime(instant))
			if own {
				record.SetTimestamp(record.ObservedTimestamp())
				want = instant
			}
			r.send(logs)
			require.WithinDuration(t, want, r.finish()[0].End(), time.Millisecond)
		})
	}
}

func TestInterleavedStreamsStayApart(t *testing.T) {
	// Two processes may print the same block number.
	twin := strings.ReplaceAll(block(2), "Trace[1000002]", "Trace[1000001]")
	for name, tc := range map[string][4]attrs{
		"resources": {{"host.name": "cp1"}, nil, {"host.name": "cp2"}, nil},
		"paths":     {nil, file("/a/0.log"), nil, file("/b/0.log")},
		"hosts":     {nil, {"hostname": "cp1"}, nil, {"hostname": "cp2"}},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, nil, func(t *testing.T, r *rig) {
				a, b := strings.Split(block(1), "\n"), strings.Split(twin, "\n")
				for i := range 4 {
					logs := records(tc[0], tc[1], a[i])
					records(tc[2], tc[3], b[i]).ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
					r.send(logs)
				}
				otlptest.RequireBlocks(t, r.finish(), 1, 2)
			})
		})
	}
}

const auditOfBlock0 = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"5d0c7a52-1b6e-4f0a-9c33-000000000000",` +
	`"stage":"ResponseComplete","requestURI":"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/worker-1","verb":"update",` +
	`"responseStatus":{"code":200},"requestReceivedTimestamp":"2025-03-14T09:26:53.299000Z","stageTimestamp":"2025-03-14T09:26:54.001000Z"}`

func roots(spans []otlptest.Span) (n int) {
	for _, s := range spans {
		if s.ParentSpanID().IsEmpty() {
			n++
		}
	}
	return n
}

func TestLogsJoinWithinAClusterOnly(t *testing.T) {
	for auditCluster, want := range map[string]int{"prod": 1, "staging": 2} {
		withRig(t, nil, func(t *testing.T, r *rig) {
			r.send(lines(attrs{"k8s.cluster.name": "prod"}, file("apiserver.log"), block(0)))
			pass(time.Second)
			r.send(lines(attrs{"k8s.cluster.name": auditCluster}, file("audit.log"), auditOfBlock0))
			pass(time.Minute)
			require.Len(t, r.spans(), logtest.BlockSpans+1)
			require.Equal(t, want, roots(r.spans()))
		})
	}
}

const startupLine = `I0314 09:26:54.000000       1 options.go:249] external host was not specified, using 10.0.0.1`

func requireUnfinishedStartup(t *testing.T, spans []otlptest.Span) {
	t.Helper()
	require.NotEmpty(t, spans)
	require.Equal(t, "startup", spans[0].Attr("klogspan.kind"))
	require.Equal(t, "true", spans[0].Attr("klogspan.incomplete"))
}

func TestAnIdleStreamEnds(t *testing.T) {
	withRig(t, func(c *Config) { c.IdleTimeout = time.Minute }, func(t *testing.T, r *rig) {
		r.send(lines(nil, nil, startupLine))
		pass(59 * time.Second)
		require.Empty(t, r.spans())
		pass(2 * time.Second)
		requireUnfinishedStartup(t, r.spans())
		require.Zero(t, r.metric("streams")+r.metric("clusters"))

		r.sink.Reset()
		r.send(lines(nil, nil, block(1)))
		otlptest.RequireBlocks(t, r.finish(), 1)
	})
}

func TestARestartedContainersLastStreamEndsSoon(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.send(lines(nil, file(podDir+"0.log"), startupLine))
		r.send(lines(nil, file(podDir+"1.log"), logtest.Noise(logged.Add(time.Second))))
		pass(15 * time.Second)
		requireUnfinishedStartup(t, r.spans())
		require.EqualValues(t, 1, r.metric("streams"))
	})
}

func TestOneStreamTooManyEndsTheLongestSilent(t *testing.T) {
	withRig(t, func(c *Config) { c.MaxStreams = 2 }, func(t *testing.T, r *rig) {
		top, bottom := halves(1)
		r.send(lines(nil, file("a"), logtest.Noise(logged)))
		r.send(lines(nil, file("b"), block(2)))
		r.send(lines(nil, file("a"), top))
		r.send(lines(nil, file("c"), block(3)))
		r.send(lines(nil, file("a"), bottom))
		require.EqualValues(t, 2, r.metric("streams"))
		require.EqualValues(t, 1, r.metric("evicted_streams"))
		otlptest.RequireBlocks(t, r.finish(), 1, 2, 3)
	})
}

func TestAnApplicationsLogIsNotHoarded(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.send(lines(nil, file("shop.log"), strings.Repeat("panic: the basket is empty, and this is no control-plane log\n", 10_000)))
		require.Zero(t, r.metric("streams"))
		require.Empty(t, r.finish())
	})
}
