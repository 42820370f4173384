package klog_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"k8s.io/klog/v2/textlogger"
	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

func TestReadsWhatKlogWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.UnixMicro(rapid.Int64Range(0, 4e15).Draw(t, "time")).UTC()
		oneLine := rapid.StringMatching(`[^\n]*`)
		want := klog.Message{Text: oneLine.Draw(t, "text")}
		var pairs []any
		for i := range rapid.IntRange(0, 4).Draw(t, "pairs") {
			key := fmt.Sprint("key-", i)
			if n := rapid.Int().Draw(t, "number"); n%2 == 0 {
				pairs, want.Pairs = append(pairs, key, n), append(want.Pairs, klog.Pair{Key: key, Value: fmt.Sprint(n)})
			} else {
				value := oneLine.Draw(t, "value")
				pairs, want.Pairs = append(pairs, key, value), append(want.Pairs, klog.Pair{Key: key, Value: value})
			}
		}
		var out bytes.Buffer
		textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(&out), textlogger.FixedTime(at))).Info(want.Text, pairs...)
		line := bytes.TrimSuffix(out.Bytes(), []byte("\n"))

		n := klog.HeaderLen(line)
		if n == 0 || !klog.ParseWall(line).In(at.Year()).Equal(at) {
			t.Fatalf("%s: no header with the time %v", line, at)
		}
		if got := klog.ParseMessage(string(line[n:])); got.String() != want.String() {
			t.Fatalf("%s: got %q, want %q", line, got, want)
		}
	})
}

func TestMessagesOfOlderVersions(t *testing.T) {
	for text, want := range map[string]string{
		`"allocated" ips=map[IPv4:192.0.2.1 IPv6:::1] service="a/b"`: `allocated ips="map[IPv4:192.0.2.1 IPv6:::1]" service="a/b"`,
		`"Unhandled Error" err="the \"old\" text" logger="x"`:        `the "old" text`,
		`"cut short" err="no end`:                                    `cut short err="no end"`,
	} {
		if got := klog.ParseMessage(text).String(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAShellsTraceIsNoMoreOfAnError(t *testing.T) {
	for line, want := range map[string]bool{"+ exec kubelite": false, "++ cat args": false, "the rest of an error": true} {
		if klog.GoesOnWithError(line) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}

func TestTimestamps(t *testing.T) {
	want := time.Date(2025, time.March, 14, 9, 26, 53, 812533000, time.UTC)
	for _, text := range []string{"1741944413812.533", "1741944413.812533", "2025-03-14T09:26:53.812533Z", "2025-03-14T10:26:53.812533+0100", "2025-03-14T04:26:53.812533-05:00"} {
		if got := klog.ParseTimestamp(text); !got.Equal(want) {
			t.Errorf("%s: got %v", text, got)
		}
	}
	for _, text := range []string{"", "NaN", "1e30", "12", "2025-03-14"} {
		if got := klog.ParseTimestamp(text); !got.IsZero() {
			t.Errorf("%q: got %v, want no time", text, got)
		}
	}
}

func TestAfterAgreesWithCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, needle := rapid.StringMatching(`[ay" ]{0,30}`).Draw(t, "line"), rapid.StringMatching(`[ay" ]{1,3}`).Draw(t, "needle")
		_, want, found := bytes.Cut([]byte(line), []byte(needle))
		if got := klog.After([]byte(line), needle); !bytes.Equal(got, want) || (got != nil) != found {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzLine(f *testing.F) {
	f.Add([]byte(`I0314 09:26:53.941310       1 a.go:1] "text" k="v" n=3`))
	f.Add([]byte(`{"ts":1741944413812.533,"msg":"Trace[1]: x","v":0,"k":{"a":1}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		n := klog.HeaderLen(line)
		if n > len(line) || klog.BlockTokenLen(line) > len(line) {
			t.Fatal("a length is past the end of the line")
		}
		if n > 0 && klog.ParseWall(line).SinceNewYear() > 367*24*time.Hour {
			t.Fatal("a header's time is in no year")
		}
		klog.ParseMessage(string(line[n:]))
		if r, ok := klog.ParseJSON(line); ok && r.Time.IsZero() {
			t.Fatal("a record has no time")
		}
	})
}
