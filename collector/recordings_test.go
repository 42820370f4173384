package collector

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/testkit/envelopetest"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
	"github.com/klogspan/klogspan/spans"
)

// convert returns the spans that klogspan convert makes of the files.
func convert(t *testing.T, paths ...string) []otlptest.Span {
	t.Helper()
	var traces []*spans.Trace
	summary, err := batch.Read(t.Context(), batch.Job{Paths: paths}, func(trace *spans.Trace) error {
		traces = append(traces, trace)
		return nil
	})
	require.NoError(t, err)
	require.NoError(t, summary.Err())
	require.NotEmpty(t, traces)
	return otlptest.Flatten(spans.ToPdata(traces...))
}

func logsOf(t *testing.T, recording string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("../testdata/recordings", recording, "*.log.gz"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func TestAnArchiveGivesConvertsSpans(t *testing.T) {
	recordings, err := os.ReadDir("../testdata/recordings")
	require.NoError(t, err)
	for _, recording := range recordings {
		t.Run(recording.Name(), func(t *testing.T) {
			paths := logsOf(t, recording.Name())
			want := convert(t, paths...)
			withRig(t, func(c *Config) { c.Archive, c.IdleTimeout = true, time.Minute }, func(t *testing.T, r *rig) {
				for _, path := range paths {
					for some := range slices.Chunk(strings.Split(logtest.Gunzip(t, path), "\n"), 100) {
						r.send(records(nil, file(path), some...))
					}
					pass(20 * time.Second)
				}
				pass(time.Minute)
				otlptest.Equal(t, r.spans(), want)
			})
		})
	}
}

type timedRecord struct {
	at         time.Time
	path, text string
}

var ownTime = regexp.MustCompile(`"(?:stageTimestamp|ts)":("[^"]+")`)

// inOrderOfWriting merges a recording's logs, with a record for each block.
func inOrderOfWriting(t *testing.T, paths []string) (all []timedRecord) {
	t.Helper()
	for _, path := range paths[1:] {
		for line := range strings.Lines(logtest.Gunzip(t, path)) {
			r := timedRecord{path: path, text: line}
			require.NoError(t, json.Unmarshal([]byte(ownTime.FindStringSubmatch(line)[1]), &r.at))
			all = append(all, r)
		}
	}
	for _, r := range envelopetest.Records(logtest.Gunzip(t, paths[0]), all[0].at.Year()) {
		all = append(all, timedRecord{r.Time, paths[0], strings.Join(r.Lines, "\n")})
	}
	slices.SortStableFunc(all, func(a, b timedRecord) int { return a.at.Compare(b.at) })
	return all
}

func TestLiveLogsGiveConvertsSpans(t *testing.T) {
	for recording, cut := range map[string]func(resource, record attrs, text string) plog.Logs{
		"v1.29.4-default": lines,
		"v1.25.3-default": func(resource, record attrs, text string) plog.Logs { return records(resource, record, text) },
		"v1.33.4-v2":      lines,
		"v1.34.3-v3":      lines,
	} {
		t.Run(recording, func(t *testing.T) {
			paths := logsOf(t, recording)
			want, written := convert(t, paths...), inOrderOfWriting(t, paths)
			withRig(t, nil, func(t *testing.T, r *rig) {
				start := time.Now()
				for _, w := range written {
					pass(w.at.Sub(written[0].at) - time.Since(start))
					logs := cut(nil, file(w.path), w.text)
					for _, record := range recordsOf(logs).All() {
						record.SetTimestamp(pcommon.NewTimestampFromTime(w.at))
					}
					r.send(logs)
				}
				require.Greater(t, len(r.spans()), len(want)/2)
				otlptest.Equal(t, r.finish(), want)
			})
		})
	}
}

func TestABacklogReadSlowlyKeepsItsSpans(t *testing.T) {
	path := logsOf(t, "v1.33.4-v2")[0]
	keys := func(all []otlptest.Span) (keys []string) {
		for _, s := range all {
			keys = append(keys, s.Name()+" "+s.Key())
		}
		return keys
	}
	want := keys(convert(t, path))
	withRig(t, nil, func(t *testing.T, r *rig) {
		for some := range slices.Chunk(strings.Split(logtest.Gunzip(t, path), "\n"), 100) {
			r.send(records(nil, file(path), some...))
			pass(time.Second / 2)
		}
		pass(5 * time.Minute)
		require.ElementsMatch(t, want, keys(r.spans()))
	})
}
