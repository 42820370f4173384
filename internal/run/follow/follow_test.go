package follow

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc/codes"

	"github.com/klogspan/klogspan/internal/anonymize"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
	"github.com/klogspan/klogspan/internal/testkit/sourcetest"
)

func TestFinishedBlockGoesOutWithinASecond(t *testing.T) {
	r := newRig(t)
	log := r.createLog()
	r.pass(time.Second)
	log.Write(block(1))
	r.pass(time.Second)
	otlptest.RequireBlocks(t, r.received(), 1)
}

func TestHalfALineWaitsAcrossARestart(t *testing.T) {
	r := newRig(t)
	log := r.createLog()
	cut := strings.Index(block(2), "Txn call")
	log.Write(block(1) + block(2)[:cut])
	r.pass(3 * time.Second)
	otlptest.RequireBlocks(t, r.received(), 1)
	r.kill()
	r.pass(3 * time.Second)
	log.Write(block(2)[cut:])
	r.pass(time.Second)
	otlptest.RequireBlocks(t, r.received(), 1, 2)
}

func TestWhatWasLearntOutlivesItsFile(t *testing.T) {
	r := newRig(t)
	log := r.createLog()
	recorded := logtest.Gunzip(t, "../../../testdata/recordings/v1.29.4-default/apiserver.log.gz")
	log.Write(recorded[:strings.Index(recorded, "] END\n")+len("] END\n")])
	r.pass(2 * time.Minute)
	if len(r.received()) == 0 {
		t.Fatal("the startup did not go out")
	}
	log.Rotate(logtest.Rename)
	r.must(os.Remove(log.Path + ".1"))
	end := r.received()[0].End().Add(time.Hour).UTC()
	log.Write(logtest.Noise(end))
	r.pass(3 * time.Second)
	r.kill()
	r.spans = nil

	log.Write(logtest.Block(1, end.Add(time.Second)))
	r.pass(time.Second)
	otlptest.RequireBlocks(t, r.received(), 1)
	if version := r.received()[0].Attr("service.version"); !strings.Contains(version, "1.29.4") {
		t.Errorf("service.version is %q", version)
	}
}

func TestSignalDeliversWhatIsFinishedAndLeavesTheRest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	log := r.createLog()
	stop := r.run()
	cut := strings.Index(block(2), "\n") + 1
	log.Write(block(1) + block(2)[:cut])
	stop()
	otlptest.RequireBlocks(t, r.received(), 1)

	log.Write(block(2)[cut:])
	r.run()()
	otlptest.RequireBlocks(t, r.received(), 1, 2)
}

func TestRefusedSpansAreSetAside(t *testing.T) {
	r := newRig(t)
	receiver := r.useReceiver()
	receiver.Answer(func(_ context.Context, request otlptest.Request) otlptest.Reply {
		if otlptest.Flatten(request.Traces)[0].TraceID().String() == logtest.TraceID(1) {
			return otlptest.Reply{Code: codes.InvalidArgument, Message: "no leases here"}
		}
		return otlptest.Reply{}
	})
	log := r.createLog()
	for n := range 3 {
		log.Write(block(n))
		r.pass(2 * time.Second)
		r.kill()
	}
	otlptest.RequireBlocks(t, receiver.Spans(), 0, 2)
	otlptest.RequireBlocks(t, otlptest.ReadFile(t, filepath.Join(r.state, "refused", "spans.jsonl")), 1)
	if r.metric("spans_failed_total") != "3" || r.metric("spans_set_aside_total") != "3" || r.reported("no leases here") != 1 {
		t.Errorf("%q, %s failed, %s set aside", r.reports, r.metric("spans_failed_total"), r.metric("spans_set_aside_total"))
	}
}

func TestTheNewestRefusedSpansAreKept(t *testing.T) {
	r := newRig(t)
	s := refusedSpans{dir: r.state, fileBytes: 1, report: r.cfg.Report}
	for _, name := range []string{"first", "second", "third"} {
		request := ptrace.NewTraces()
		request.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty().SetName(name)
		r.must(s.put(t.Context(), []ptrace.Traces{request}))
	}
	for file, want := range map[string]string{"spans.old.jsonl": "second", "spans.jsonl": "third"} {
		if got := otlptest.ReadFile(t, filepath.Join(r.state, file)); len(got) != 1 || got[0].Name() != want {
			t.Errorf("%s holds %v, want %s", file, got, want)
		}
	}
	if r.reported("deleted") != 1 {
		t.Errorf("reports: %q", r.reports)
	}
}

func TestDeliveryGoesOnWhileTheCheckpointCannotBeSaved(t *testing.T) {
	r := newRig(t)
	log := r.createLog()
	r.pass(idlePoll)
	obstacle := filepath.Join(r.state, stateFile)
	r.must(os.Remove(obstacle))
	r.must(os.MkdirAll(filepath.Join(obstacle, "inside"), 0o700))
	log.Write(block(1))
	r.pass(5 * time.Second)
	otlptest.RequireBlocks(t, r.received(), 1)
	r.expectStatus("/readyz", http.StatusServiceUnavailable)

	r.must(os.RemoveAll(obstacle))
	r.pass(2 * time.Second)
	r.expectStatus("/readyz", http.StatusOK)
	r.kill()
	r.pass(2 * time.Second)
	otlptest.RequireBlocks(t, r.received(), 1)
	if r.reported("cannot save the checkpoint") != 1 || r.reported("saved again") != 1 {
		t.Errorf("reports: %q", r.reports)
	}
}

func TestSlowRequestsAreCountedUnderBoundedLabels(t *testing.T) {
	r := newRig(t)
	_, before := r.get("/metrics")
	log := r.createLog()
	log.Write(block(1) + block(2) + strings.Replace(block(3), "verb:PUT", "verb:BREW", 1))
	r.pass(time.Second)
	for series, want := range map[string]string{
		`slow_requests_total{class="storage",verb="PUT"}`:   "2",
		`slow_requests_total{class="storage",verb="OTHER"}`: "1",
		`slow_requests_total{class="storage",verb="GET"}`:   "0",
		"read_lines_total": "12",
	} {
		if got := r.metric(series); got != want {
			t.Errorf("%s is %q, want %s", series, got, want)
		}
	}
	if _, after := r.get("/metrics"); strings.Count(after, "\nklogspan_") != strings.Count(before, "\nklogspan_") {
		t.Errorf("the log added a series:\n%s", after)
	}
}

func TestPipeSendsAsItGoesAndEndsWhatIsOpen(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"end of input", "signal"} {
		r := newRig(t)
		reader, writer := io.Pipe()
		ctx, signal := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- Pipe(ctx, reader, r.cfg) }()

		header, _, _ := strings.Cut(block(2), "\n")
		_, err := fmt.Fprintln(writer, block(1)+header)
		r.must(err)
		eventually(t, "the first block", func() bool { return len(r.received()) > 0 })
		otlptest.RequireBlocks(t, r.received(), 1)
		if end == "signal" {
			signal()
		} else {
			writer.Close()
		}
		r.must(<-done)
		signal()
		writer.Close()
		if rest := r.received()[logtest.BlockSpans:]; len(rest) != 1 || rest[0].Attr("klogspan.incomplete") != "true" {
			t.Errorf("after the %s: %v", end, rest)
		}
	}
}

func TestLogsMayBeInTheStateFolder(t *testing.T) {
	r := newRig(t)
	r.state, r.cfg.Globs = r.logs, []string{r.logs}
	r.createLog().Write(block(1))
	r.pass(3 * time.Second)
	otlptest.RequireBlocks(t, r.received(), 1)
	if n := r.follower.tailer.Stats().Files; n != 1 {
		t.Errorf("%d files are followed, want the log alone", n)
	}
}

func TestAnAnonymousRunDoesNotNameAFileThatItCannotRead(t *testing.T) {
	r := newRig(t)
	r.cfg.Anonymizer = anonymize.New(nil, nil)
	r.must(os.WriteFile(filepath.Join(r.logs, "payroll.log"), sourcetest.Zip(sourcetest.File{Name: "a"}), 0o600))
	r.pass(time.Second)
	if r.reported("could not be read") != 1 || r.reported("payroll") > 0 {
		t.Errorf("reports: %q", r.reports)
	}
}

func TestADiagnosisIsMadeAndKeptWhileTheBackEndIsDown(t *testing.T) {
	r := newRig(t)
	r.cfg.Diagnoses, r.down = true, true
	log := r.createLog()
	for n := range 5 {
		log.Write(logtest.CRI(logtest.Block(n, r.now), r.now))
	}
	r.pass(30 * time.Second)
	active := regexp.MustCompile(`\nklogspan_diagnosis_active\{culprit="",root_cause="storage",severity="(\w+)"\} 1\n`)
	_, page := r.get("/metrics")
	series := active.FindStringSubmatch(page)
	if series == nil || r.metric(`diagnoses_total{root_cause="storage",severity="`+series[1]+`"}`) != "1" || r.reported(`"state":"began"`) != 1 {
		t.Fatalf("reports: %q\n%s", r.reports, page)
	}

	r.pass(3 * time.Minute)
	if _, page := r.get("/metrics"); active.MatchString(page) || r.reported(`"state":"ended"`) != 1 {
		t.Errorf("reports: %q\n%s", r.reports, page)
	}
	r.kill()
	r.down = false
	r.pass(time.Second)
	kinds := map[string]int{}
	for _, s := range r.received() {
		kinds[s.Attr("klogspan.kind")]++
	}
	if kinds["diagnosis"] != 1 || kinds["victim"] != 5 || kinds["block"] != 5 {
		t.Errorf("sent: %v", kinds)
	}
}
