package converter_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

// FuzzConvert takes any text through every parser. No text may crash the
// engine or give a trace that fails Validate.
func FuzzConvert(f *testing.F) {
	for _, name := range testdataNames(f, "cases/*.log") {
		f.Add(readTestdata(f, "cases", name))
	}
	f.Add(patchBlock + auditEvent(uuid(7), podPath, began, 0, 500, ""))
	f.Add(klogLines(untilPriorityClasses + "I0314 09:00:06 Shutting down kubernetes service endpoint reconciler\npanic: x\n"))
	// One line of each shape that the recordings have.
	seen := map[string]bool{}
	for _, recording := range []string{"v1.34.3-json-v2", "v1.34.3-v3"} {
		for line := range strings.Lines(strings.Join(recordedLogs(f, recording), "")) {
			_, shape, _ := strings.Cut(strings.Replace(line, `"msg":`, "] ", 1), "] ")
			if shape = shape[:min(len(shape), 5)]; !seen[shape] && len(line) < 1500 {
				seen[shape] = true
				f.Add(line)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		convertLogs(t, converter.Options{Slow: -1, Traffic: func(*spans.Tally) {}}, text)
	})
}

// FuzzCheckpoint resumes from any state. It may be refused, but may not crash the engine.
func FuzzCheckpoint(f *testing.F) {
	const etcdLine = `{"level":"warn","ts":"2025-03-14T09:00:07.000Z","caller":"etcdserver/raft.go:1","msg":"slow fdatasync","took":"2s"}` + "\n"
	log := klogLines(untilPriorityClasses+"E0314 09:00:06 cannot reach the ledger\n") + etcdLine + quickRequest +
		auditEvent(uuid(7), podPath, began, time.Second, 200, "") + patchBlock
	resume := func(t testing.TB, from *converter.Checkpoint, text string) (converter.Checkpoint, bool) {
		c := converter.New(converter.Options{Traffic: func(*spans.Tally) {}}, (*spans.Trace).Validate)
		in, err := c.Open(converter.Source{Name: "k3s.log", Log: "k3s", Modified: fileDate, Resume: from})
		if err != nil {
			return converter.Checkpoint{}, false
		}
		_, _ = io.WriteString(in, text) // Close reports the same
		in.CaughtUp()
		_ = c.Flush(fileDate)
		c.Unfinished()
		stored := in.Checkpoint()
		if err := c.Close(); err != nil {
			t.Fatal(err)
		}
		return stored, true
	}
	for _, end := range []int{0, len(log) / 2, len(log)} {
		stored, _ := resume(f, nil, log[:end])
		f.Add([]byte(stored.State), uint16(stored.Offset))
	}
	f.Fuzz(func(t *testing.T, state []byte, offset uint16) {
		from := min(int(offset), len(log))
		next, accepted := resume(t, &converter.Checkpoint{Offset: int64(from), State: state}, log[from:])
		if !accepted {
			return
		}
		if _, accepted := resume(t, &next, ""); !accepted {
			t.Fatalf("its own checkpoint is refused: %s", next.State)
		}
	})
}
