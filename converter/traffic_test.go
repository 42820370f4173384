package converter_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

// counts adds up tallies by whatever a test wants to tell apart.
type counts map[string]int

func (c counts) by(key func(*spans.Tally, *spans.TallyRow) string) func(*spans.Tally) {
	return func(t *spans.Tally) {
		for i := range t.Rows {
			c[key(t, &t.Rows[i])] += t.Rows[i].Count
		}
	}
}

func byNamespace(_ *spans.Tally, r *spans.TallyRow) string { return r.Namespace }

func byUserAndLevel(_ *spans.Tally, r *spans.TallyRow) string { return r.User + "|" + r.PriorityLevel }

func expectCounts(t failer, got, want counts) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Fatalf("got %v\nwant %v", got, want)
	}
}

func TestRecordingsAreCountedAsEncodingJSONReadsThem(t *testing.T) {
	for _, name := range testdataNames(t, "recordings/v*") {
		log := readTestdata(t, "recordings", name, "audit.log")
		want := counts{}
		for line := range strings.Lines(log) {
			var e struct {
				Stage, Verb, UserAgent                   string
				User                                     struct{ Username string }
				ResponseStatus                           struct{ Code int }
				RequestReceivedTimestamp, StageTimestamp time.Time
			}
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatal(err)
			}
			if e.Stage != "ResponseComplete" && e.Stage != "Panic" {
				continue
			}
			key := fmt.Sprint(e.StageTimestamp.Truncate(time.Second), e.User.Username, e.UserAgent, e.ResponseStatus.Code)
			want[key]++
			if e.Verb != "watch" {
				want["microseconds"] += int(e.StageTimestamp.Sub(e.RequestReceivedTimestamp).Microseconds())
			}
		}
		got := counts{}
		counted := convertLogs(t, converter.Options{Traffic: got.by(func(tally *spans.Tally, r *spans.TallyRow) string {
			for _, took := range r.Latencies {
				got["microseconds"] += int(took.Microseconds())
			}
			return fmt.Sprint(tally.Second, r.User, r.Agent, r.Status)
		})}, log)
		expectCounts(t, got, want)
		expectList(t, "traces while counting", counted.exported(), convertLogs(t, converter.Options{}, log).exported()...)
	}
}

// A madeRequest has a namespace of its own, so that a tally shows which it is.
type madeRequest struct {
	n     int
	ended time.Time
}

func (r madeRequest) uri() string { return fmt.Sprintf("/api/v1/namespaces/n%d/pods/a", r.n) }

func (r madeRequest) audit() string {
	return auditEvent(uuid(r.n), r.uri(), r.ended.Add(-time.Millisecond), time.Millisecond, 200, "")
}

func (r madeRequest) header() string {
	return r.ended.Add(300*time.Microsecond).Format("I0102 15:04:05.000000") + "       1 httplog.go:134] "
}

func (r madeRequest) httplog() string {
	return r.header() + fmt.Sprintf(`"HTTP" verb="GET" URI=%q latency="1.3ms" userAgent="kubectl" audit-ID=%q srcIP="192.0.2.1:5" apf_pl="low" resp=200`+"\n", r.uri(), uuid(r.n))
}

func (r madeRequest) httplog117() string {
	return r.header() + fmt.Sprintf("GET %s: (1.3ms) 200 [kubectl 192.0.2.1:5]\n", r.uri())
}

func drawRequests(t *rapid.T) ([]madeRequest, counts) {
	steps := rapid.SliceOfN(rapid.SampledFrom([]time.Duration{0, 1, 400e3, 999_900, 3e6, 20e6}), 1, 60).Draw(t, "microseconds")
	requests, once := make([]madeRequest, len(steps)), counts{}
	at := time.Date(2026, time.March, 14, 9, 0, 0, 0, time.UTC)
	for i, step := range steps {
		at = at.Add(step * time.Microsecond)
		requests[i] = madeRequest{i + 1, at}
		once[fmt.Sprint("n", i+1)] = 1
	}
	return requests, once
}

func logOf(requests []madeRequest, line func(madeRequest) string) string {
	var log strings.Builder
	for _, r := range requests {
		log.WriteString(line(r))
	}
	return log.String()
}

func TestARequestIsCountedOnceHoweverItsLogsOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		requests, want := drawRequests(t)
		zone := time.FixedZone("", rapid.SampledFrom([]int{0, 19800, -8 * 3600}).Draw(t, "zone"))
		for i := range requests {
			requests[i].ended = requests[i].ended.In(zone)
		}
		var sources []converter.Source
		var texts []string
		for _, family := range rapid.SampledFrom([][]string{{"audit"}, {"httplog"}, {"audit", "httplog"}, {"httplog", "audit"}}).Draw(t, "logs") {
			line := map[string]func(madeRequest) string{"audit": madeRequest.audit, "httplog": madeRequest.httplog}[family]
			second := rapid.IntRange(0, len(requests)-1).Draw(t, "where the second file begins")
			first := rapid.IntRange(second+1, len(requests)).Draw(t, "where the first ends")
			files := []string{logOf(requests[:first], line), logOf(requests[second:], line)}
			log := ""
			switch rapid.SampledFrom([]string{"apart", "rotated", "pasted", "reversed"}).Draw(t, "form") {
			case "rotated":
				log = family
			case "pasted":
				files = []string{files[0] + files[1]}
			case "reversed":
				backwards := slices.Clone(requests)
				slices.Reverse(backwards)
				files = []string{logOf(backwards, line)}
			}
			for i, text := range files {
				sources, texts = append(sources, converter.Source{Name: fmt.Sprint(family, i), Log: log, Part: i, Modified: fileDate}), append(texts, text)
			}
		}
		got := counts{}
		convertSources(t, converter.Options{Traffic: got.by(byNamespace)}, sources, texts)
		expectCounts(t, got, want)
	})
}

func someRequests(n int) []madeRequest {
	requests := make([]madeRequest, n)
	for i := range requests {
		requests[i] = madeRequest{i + 1, began.Add(time.Duration(i) * 999_900 * time.Microsecond)}
	}
	return requests
}

func TestEachLogAddsWhatTheOtherLacks(t *testing.T) {
	requests := someRequests(30)
	audit := logOf(requests[:20], madeRequest.audit) // the policy leaves ten out
	got := counts{}
	convertLogs(t, converter.Options{Traffic: got.by(byUserAndLevel)}, logOf(requests, madeRequest.httplog), audit)
	expectCounts(t, got, counts{"ada|low": 20, "|low": 10})

	clear(got)
	convertLogs(t, converter.Options{Traffic: got.by(byUserAndLevel), Year: began.Year()}, logOf(requests, madeRequest.httplog117), audit)
	expectCounts(t, got, counts{"ada|": 20, "|": 10})
}

func TestAReusedAuditIDHidesNoRequest(t *testing.T) {
	requests := someRequests(30)
	for i := range requests {
		requests[i].n = 1
	}
	audit, got := logOf(requests, madeRequest.audit), counts{}
	convertLogs(t, converter.Options{Traffic: got.by(byNamespace)}, audit, audit, logOf(requests, madeRequest.httplog))
	expectCounts(t, got, counts{"n1": 30})
}

func TestOnlyAnAPIServersRequestsInRangeAreCounted(t *testing.T) {
	requests, got := someRequests(30), counts{}
	opts := converter.Options{Traffic: got.by(byNamespace), Since: converter.Bound{Time: requests[3].ended}, Until: converter.Bound{Time: requests[4].ended}}
	convertLogs(t, opts, logOf(requests, madeRequest.audit))
	expectCounts(t, got, counts{"n4": 1, "n5": 1})

	clear(got)
	scheduler := "[pod/kube-scheduler-cp-1/kube-scheduler] " + requests[0].httplog()
	convertLogs(t, converter.Options{Traffic: got.by(byNamespace)}, scheduler)
	expectCounts(t, got, counts{})
}

// Two live logs are read in pieces of any size. After any Flush the Converter may
// be lost, and another goes on from its checkpoints.
func TestARestartCountsNothingTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		requests, want := drawRequests(t)
		lines := []func(madeRequest) string{madeRequest.audit, madeRequest.httplog}
		logs := []string{logOf(requests, lines[0]), logOf(requests, lines[1])}
		got := counts{}
		var c *converter.Converter
		var inputs [2]*converter.Input
		var checkpoints [2]*converter.Checkpoint
		var read [2]int
		for written, restart := 0, true; written < len(requests) || restart; {
			if restart {
				c = converter.New(converter.Options{Traffic: got.by(byNamespace)}, func(*spans.Trace) error { return nil })
				for i := range inputs {
					inputs[i], _ = c.Open(converter.Source{Name: fmt.Sprint(i), Modified: fileDate, Resume: checkpoints[i]})
					if checkpoints[i] != nil {
						read[i] = int(checkpoints[i].Offset)
					}
				}
			}
			written = rapid.IntRange(min(written+1, len(requests)), len(requests)).Draw(t, "written")
			for i, in := range inputs {
				end := len(logOf(requests[:written], lines[i]))
				for piece := range slices.Chunk([]byte(logs[i][read[i]:end]), rapid.IntRange(100, 5000).Draw(t, "piece")) {
					_, _ = in.Write(piece)
				}
				read[i] = end
				in.CaughtUp()
			}
			for seconds := range rapid.IntRange(1, 12).Draw(t, "seconds of quiet") {
				if err := c.Flush(began.Add(time.Duration(12*written+seconds) * time.Second)); err != nil {
					t.Fatal(err)
				}
			}
			for i, in := range inputs {
				checkpoints[i] = new(in.Checkpoint())
			}
			restart = rapid.Bool().Draw(t, "restart")
		}
		if err := c.Close(); err != nil {
			t.Fatal(err)
		}
		expectCounts(t, got, want)
	})
}

func TestAQuietLiveLogIsCountedAndLetGo(t *testing.T) {
	log, got := logOf(someRequests(2), madeRequest.audit), counts{}
	c := converter.New(converter.Options{Traffic: got.by(byNamespace)}, func(*spans.Trace) error { return nil })
	in, _ := c.Open(converter.Source{Name: "audit.log"})
	_, _ = io.WriteString(in, log)
	in.CaughtUp()
	for seconds := range 11 {
		_ = c.Flush(began.Add(time.Duration(seconds) * time.Second))
	}
	expectCounts(t, got, counts{"n1": 1, "n2": 1})
	expect(t, "the checkpoint's offset", in.Checkpoint().Offset, int64(len(log)))
}

func TestWhatIsLeftOfACutEventIsKept(t *testing.T) {
	body := `"requestObject":{"data":"` + strings.Repeat("SECRET", 4000) + `"},`
	cut := func(n, status int) string {
		return auditEvent(uuid(n), podPath, began, time.Second, status, body)[:16<<10] + "[Truncated...]\n"
	}
	inAnnotations := strings.TrimSuffix(auditEvent(uuid(4), podPath, began, 2*time.Second, 200, ""), "}\n") + `,"annotations":{"a":"b[Truncated...]` + "\n"
	got := counts{}
	opts := converter.Options{Traffic: got.by(func(_ *spans.Tally, r *spans.TallyRow) string {
		return fmt.Sprintf("%s %d %v", r.User, r.Status, r.Latencies)
	})}
	r := convertLogs(t, opts, auditEvent(uuid(1), podPath, began, time.Millisecond, 404, "")+cut(2, 200)+cut(3, 504)+inAnnotations)

	expectCounts(t, got, counts{"ada 404 [1ms]": 1, "ada 200 []": 1, "ada 504 []": 1, "ada 200 [2s]": 1})
	expect(t, "unreadable", r.stats.Unreadable, 3)
	expect(t, "says who cut it", len(r.said) == 1 && strings.Contains(r.said[0], "input0.log:2: an audit event was cut, as EKS and AKS cut"), true)
	requests := r.ofKind(spans.KindRequest)
	expect(t, "spans", len(requests), 2)
	slow, failed := requests[0], requests[1]
	expect(t, "the slow one", fmt.Sprint(slow.Duration(), slow.Incomplete, slow.Inferred == 0), "2s true true")
	expect(t, "the failed one", fmt.Sprintf("%s %v", failed.Error, failed.Incomplete), "504 Gateway Timeout true")
	expect(t, "its times", failed.Inferred, spans.InferredStart|spans.InferredEnd)
	expect(t, "its body is shown", strings.Contains(failed.Origin.Text[0], "SECRET"), false)
}

func TestGKEAuditEntries(t *testing.T) {
	entry := func(n int, method, resource, status, more string) string {
		return fmt.Sprintf(`{"insertId":"x",%s"operation":{"first":true,"id":%q,"last":%v},"protoPayload":{"authenticationInfo":{"principalEmail":"ada@example.com"},`+
			`"methodName":"io.k8s.%s","request":{"data":"SECRET"},"requestMetadata":{"callerIp":"192.0.2.7","callerSuppliedUserAgent":"kubectl/v1"},`+
			`"resourceName":%q,"serviceName":"k8s.io","status":{%s}},"timestamp":"2025-06-01T10:00:1%d.000000Z"}`+"\n",
			more, uuid(n), !strings.HasSuffix(method, "watch"), method, resource, status, n)
	}
	got := counts{}
	opts := converter.Options{Traffic: got.by(func(_ *spans.Tally, r *spans.TallyRow) string {
		return fmt.Sprintf("%s %s %s/%s %d %v %v", r.User, r.Verb, r.Group, r.Resource, r.Status, r.Latencies, r.Unpaginated)
	})}
	r := convertLogs(t, opts,
		entry(1, "core.v1.pods.create", "core/v1/namespaces/ci/pods/job-0", `"code":13,"message":"failed calling webhook \"guard.example.com\""`, "")+
			entry(2, "apps.v1.deployments.list", "apps/v1/deployments", "", `"labels":{"apiserver.latency.k8s.io/total":"1.5s"},`)+
			entry(3, "core.v1.secrets.get", "core/v1/namespaces/ci/secrets/a", `"code":7,"message":"SECRET"`, "")+
			entry(4, "core.v1.pods.watch", "core/v1/pods", "", ""))

	expectCounts(t, got, counts{
		"ada@example.com POST /pods 500 [] false": 1, "ada@example.com LIST apps/deployments 200 [1.5s] false": 1, "ada@example.com GET /secrets 403 [] false": 1,
	})
	failed, slow := r.one(t, "POST pods"), r.one(t, "LIST deployments")
	expect(t, "error", failed.Error, `500 Internal Server Error: failed calling webhook "guard.example.com"`)
	expect(t, "path", failed.text("url.path"), "/api/v1/namespaces/ci/pods")
	expect(t, "its start is unknown", failed.Incomplete && failed.Inferred == spans.InferredStart, true)
	expectTime(t, "the slow one's start", slow.Start, "2025-06-01T10:00:10.5Z")
	expect(t, "a body is shown", strings.Contains(fmt.Sprint(r.exported(), failed.Origin.Text), "SECRET"), false)
}

func TestCompressedBytesAreAnError(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(w, someRequests(1)[0].audit())
	_ = w.Close()
	for format, data := range map[string]string{"gzip": zipped.String(), "bzip2": "BZh91AY&SY\x00\x01", "zstd": "\x28\xb5\x2f\xfd\x00"} {
		for _, size := range []int{1, 1000} {
			in, _ := converter.New(converter.Options{}, nil).Open(converter.Source{Name: "audit.log.x"})
			var err error
			for piece := range slices.Chunk([]byte(data), size) {
				_, err = in.Write(piece)
			}
			if err == nil || !strings.Contains(err.Error(), "audit.log.x is "+format) {
				t.Errorf("%s in pieces of %d: got %v", format, size, err)
			}
		}
	}
}
