package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/klogspan/klogspan/e2e/internal/harness"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

var followSeed = flag.Uint64("follow.seed", 1, "the seed of TestFollowSurvivesKills")

// A sidecar starts klogspan follow again and again with one state folder.
type sidecar struct {
	*harness.Process
	t            testing.TB
	dir, metrics string
	args         []string
	// said has the stderr of earlier processes, which a failure need not print.
	said string
}

func startSidecar(t testing.TB, args ...string) *sidecar {
	s := &sidecar{t: t, dir: t.TempDir(), metrics: harness.FreeAddress(t)}
	s.args = append([]string{"follow", "--state", filepath.Join(s.dir, "state"), "--listen", s.metrics}, args...)
	s.start()
	s.WaitUntil("the first checkpoint", func() error {
		_, err := os.Stat(filepath.Join(s.dir, "state", "state.json"))
		return err
	})
	return s
}

func (s *sidecar) start() {
	if s.Process != nil {
		s.said += harness.ReadFile(s.t, s.Log)
		_ = os.Remove(s.Log)
	}
	s.Process = harness.Start(s.t, filepath.Join(s.dir, fmt.Sprint("stderr-", len(s.said))), harness.Klogspan(s.t), s.args...)
}

// metric returns the value of a series, or -1 if it is not served.
func (s *sidecar) metric(series string) float64 {
	response, err := http.Get("http://" + s.metrics + "/metrics")
	if err != nil {
		return -1
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	_, rest, _ := strings.Cut(string(page), "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return -1
	}
	return value
}

func (s *sidecar) stop() {
	s.t.Helper()
	if code := s.Stop(); code != 0 {
		s.t.Fatalf("exit code %d after SIGTERM", code)
	}
}

func TestFollowRealAPIServerIntoJaeger(t *testing.T) {
	jaeger := harness.StartJaeger(t)
	cluster := harness.NewCluster(t, harness.ClusterOptions{Flags: []string{"-v=2"}})
	// Without the flags, only convert could learn year and zone from later lines.
	// Live diagnoses are cut at each stop, so they are not convert's.
	args := append(cluster.Logs(), "--diagnoses=false", "--year", time.Now().Format("2006"), "--timezone="+time.Now().Format("-07:00"))
	follow := startSidecar(t, append(args, "--endpoint", jaeger.GRPC)...)
	cluster.StartEtcd()

	for run := range 2 {
		cluster.StartAPIServer()
		cluster.WaitReady()
		time.AfterFunc(1500*time.Millisecond, cluster.StallStorage())
		victim := cluster.Create(harness.ConfigMaps, harness.ConfigMap(fmt.Sprint("stalled-", run), ""))
		follow.WaitUntil("the stalled request, with its block", func() error {
			kinds := map[string]bool{}
			for _, span := range jaeger.Trace(victim.TraceID()) {
				kinds[span.Attr("klogspan.kind")] = true
			}
			if !kinds["request"] || !kinds["block"] {
				return fmt.Errorf("its trace has %v", kinds)
			}
			return nil
		})
		if n := follow.metric(`klogspan_slow_requests_total{class="storage",verb="POST"}`); n < 1 {
			t.Errorf("run %d: %v slow POSTs are put down to storage", run, n)
		}
		// The startup is still open, and must be finished by the next process.
		follow.stop()
		follow.start()
		cluster.APIServer.Stop()
	}
	cluster.Etcd.Stop()

	// No further line comes to close the last shutdown.
	want := harness.Convert(t, args...)
	otlptest.Equal(t, jaeger.WaitFor(want), want)
	for _, kind := range []string{"startup", "shutdown"} {
		ofAPIServer := slices.DeleteFunc(slices.Clone(want), func(s otlptest.Span) bool {
			return s.Attr("klogspan.kind") != kind || s.Attr("service.name") != "kube-apiserver"
		})
		if len(ofAPIServer) != 2 {
			t.Errorf("%d spans of kind %s, want 2", len(ofAPIServer), kind)
		}
	}
	follow.stop()
}

// The seed fixes the faults and their order, but not where in its work the
// process is when one strikes.
func TestFollowSurvivesKills(t *testing.T) {
	const wantKills = 200
	random := rand.New(rand.NewPCG(*followSeed, 0))
	logs := t.TempDir()
	receiver := otlptest.Start(t, otlptest.Options{})
	replay := logtest.NewReplay(t, harness.Path("testdata", "recordings", "v1.29.4-default"), logs, random)
	follow := startSidecar(t, filepath.Join(logs, "*.log"), "--diagnoses=false", "--endpoint", receiver.URL)
	weather := &followWeather{receiver: receiver}
	receiver.Answer(weather.answer)

	kills := 0
	strike := func() {
		// Most lives end within the first rounds, and some after several checkpoints.
		life := time.Duration(random.IntN(300)) * time.Millisecond
		if random.IntN(20) == 0 {
			life *= 8
		}
		time.Sleep(life)
		follow.Kill()
		kills++
		weather.change(random)
		follow.start()
		// Some kills strike during the start, and the others once it is over.
		for range 100 * min(1, random.IntN(8)) {
			if follow.metric("klogspan_files") > 0 {
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	lines := 0
	var last time.Time
	replay.Play(func(at time.Time) {
		if lines, last = lines+1, at; lines%(replay.Lines()/wantKills*2) == 0 {
			strike()
		}
	}, func() {
		if random.IntN(3) == 0 {
			strike()
		}
	})
	for kills < wantKills {
		strike()
	}
	weather.set(followFair)
	later := last.Add(time.Hour)
	// A later line closes the last shutdown at once, where silence would take a minute.
	logtest.Create(t, filepath.Join(logs, "apiserver.log")).Write(logtest.CRI(logtest.Noise(later), later))

	want := harness.Convert(t, logs, "--diagnoses=false")
	follow.WaitUntil("every span", func() error {
		if got := len(otlptest.Distinct(receiver.Spans())); got < len(want) {
			return fmt.Errorf("got %d of %d", got, len(want))
		}
		return nil
	})
	follow.stop()
	otlptest.Equal(t, otlptest.Distinct(receiver.Spans()), want)
	t.Logf("%d kills, %d rotations, %d outages, %d hangs; %d spans, %d repeats", kills, replay.Rotations,
		weather.spells[followDown], weather.spells[followHung], len(want), len(receiver.Spans())-len(want))
	if stderr := follow.said + harness.ReadFile(t, follow.Log); len(want) < 100 || strings.Contains(stderr, " lost") || strings.Contains(stderr, "DATA RACE") {
		t.Errorf("%d spans; klogspan said:\n%s", len(want), stderr)
	}
}

// The moods of a back end.
const (
	followFair = iota
	followDown
	followHung
	followBusy
	followMoods
)

type followWeather struct {
	receiver *otlptest.Receiver
	mu       sync.Mutex
	mood     int
	spells   [followMoods]int
}

func (w *followWeather) change(random *rand.Rand) {
	if random.IntN(3) == 0 {
		w.set(max(followFair, random.IntN(2*followMoods)-followMoods))
	}
}

func (w *followWeather) set(mood int) {
	w.mu.Lock()
	was := w.mood
	w.mood = mood
	w.mu.Unlock()
	switch {
	case mood == was:
		return
	case mood == followDown:
		w.receiver.Stop()
	case was == followDown:
		w.receiver.Restart()
	}
	w.spells[mood]++
}

func (w *followWeather) answer(ctx context.Context, _ otlptest.Request) otlptest.Reply {
	mood := func() int {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.mood
	}
	if mood() == followFair {
		return otlptest.Reply{}
	}
	for mood() == followHung && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	return otlptest.Reply{Code: codes.Unavailable}
}

func TestFollowStopsWhileTheBackEndHangs(t *testing.T) {
	receiver := otlptest.Start(t, otlptest.Options{})
	hung := make(chan struct{}, 100)
	receiver.Answer(func(ctx context.Context, _ otlptest.Request) otlptest.Reply {
		hung <- struct{}{}
		<-ctx.Done()
		return otlptest.Reply{Code: codes.Unavailable}
	})
	log := harness.WriteFile(t, t.TempDir(), "apiserver.log", logtest.Block(1, time.Now()))
	follow := startSidecar(t, log, "--diagnoses=false", "--endpoint", receiver.URL)
	<-hung

	second := harness.Start(t, filepath.Join(t.TempDir(), "stderr"), harness.Klogspan(t), follow.args...)
	if code, said := second.Wait(), harness.ReadFile(t, second.Log); code != 1 || !strings.Contains(said, "locked by another") {
		t.Errorf("a second process exited with %d: %s", code, said)
	}

	follow.stop()
	receiver.Answer(nil)
	follow.start()
	follow.WaitUntil("the block", func() error {
		if len(receiver.Spans()) == 0 {
			return errors.New("no spans")
		}
		return nil
	})
	otlptest.Equal(t, receiver.Spans(), harness.Convert(t, log, "--diagnoses=false"))
}
