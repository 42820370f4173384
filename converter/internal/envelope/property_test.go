package envelope

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/internal/testkit/envelopetest"
)

// recordedLogs returns real logs of each generation of block.
func recordedLogs(tb testing.TB) [][]envelopetest.Record {
	var logs [][]envelopetest.Record
	for _, name := range []string{"v1.17.2-default", "v1.25.3-default", "v1.29.4-default"} {
		logs = append(logs, envelopetest.Records(recording(tb, name, "apiserver.log"), 2026))
	}
	return logs
}

func drawExcerpt(t *rapid.T, logs [][]envelopetest.Record) []envelopetest.Record {
	log := logs[rapid.IntRange(0, len(logs)-1).Draw(t, "log")]
	start := rapid.IntRange(0, len(log)-1).Draw(t, "start")
	return log[start:min(len(log), start+rapid.IntRange(1, 120).Draw(t, "records"))]
}

// wantLog checks that lines are the log's. Of a lossy wrapper it asks only the blocks.
func wantLog(t failer, lines []kept, log []envelopetest.Record, wrapper envelopetest.Wrapper) {
	t.Helper()
	var want []string
	for _, record := range log {
		want = append(want, record.Lines...)
	}
	got := texts(lines)
	if wrapper.Reversed {
		slices.Reverse(got)
	}
	if wrapper.Lossy {
		got, want = blockLines(got), blockLines(want)
	}
	for _, all := range [][]string{got, want} {
		for i := range all {
			all[i] = strings.TrimSpace(all[i])
		}
	}
	wantSame(t, wrapper.Name, got, want)
}

func blockLines(lines []string) []string {
	var blocks []string
	for _, line := range lines {
		if at := strings.Index(line, "Trace["); at >= 0 {
			blocks = append(blocks, strings.Join(strings.Fields(line[at:]), " "))
		}
	}
	slices.Sort(blocks)
	return blocks
}

func TestEveryWrapperGivesBackARecordedLog(t *testing.T) {
	logs := recordedLogs(t)
	for _, wrapper := range envelopetest.Wrappers {
		t.Run(wrapper.Name, func(t *testing.T) {
			for _, log := range logs {
				lines, d := decode(wrapper.Wrap(log))
				wantLog(t, lines, log, wrapper)
				if stats := d.Stats(); stats.Unreadable > 0 {
					t.Errorf("stats = %+v", stats)
				}
				for _, l := range lines {
					if !wrapper.Lossy && l.Writer != lines[0].Writer {
						t.Fatalf("%q has writer %+v, and the first line %+v", l.Text, l.Writer, lines[0].Writer)
					}
				}
			}
		})
	}
}

func TestWrappingAndSavingNeverChangeTheLines(t *testing.T) {
	logs := recordedLogs(t)
	rapid.Check(t, func(t *rapid.T) {
		log := drawExcerpt(t, logs)
		input, wrapper := envelopetest.Draw(t, log)
		lines, _ := decode(input)
		wantLog(t, lines, log, wrapper)
	})
}

func TestPiecesNeverChangeTheLines(t *testing.T) {
	logs := recordedLogs(t)
	rapid.Check(t, func(t *rapid.T) {
		input, _ := envelopetest.Draw(t, drawExcerpt(t, logs))
		want, _ := decode(input)
		got, _ := decode(input, rapid.SliceOfN(rapid.IntRange(1, 5000), 1, 5).Draw(t, "sizes")...)
		wantSame(t, "in pieces", got, want)
	})
}

func TestResumingNeverChangesTheLines(t *testing.T) {
	logs := recordedLogs(t)
	rapid.Check(t, func(t *rapid.T) {
		input, _ := envelopetest.Draw(t, drawExcerpt(t, logs))
		all, d := decode(input)
		wantResumable(t, input, all, d.State(), all[rapid.IntRange(0, len(all)-1).Draw(t, "line")].Restart)

		var before []kept
		stopped := NewDecoder(Position{}, State{}, keep(&before))
		feed(stopped, input[:rapid.IntRange(0, len(input)).Draw(t, "stop")])
		wantResumable(t, input, all, stopped.State(), stopped.Restart())
		if len(before) < len(all) && all[len(before)].Restart.Offset < stopped.Restart().Offset {
			t.Fatalf("Restart() = %+v is past %+v, which was not handed out", stopped.Restart(), all[len(before)])
		}
	})
}

func hardWrap(text string, width int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		for part := range slices.Chunk([]rune(strings.TrimSuffix(line, "\n")), width) {
			out.WriteString(string(part) + "\n")
		}
	}
	return out.String()
}

func TestHardWrapsAreRejoined(t *testing.T) {
	logs := recordedLogs(t)
	for _, wrapper := range envelopetest.Wrappers {
		if !slices.Contains([]string{"plain", "CRI", "Docker", "kubectl", "journal"}, wrapper.Name) {
			continue
		}
		wrapper.Lossy = true // A line that just fills the width takes in a continuation after it.
		for _, width := range []int{80, 100, 132, 211} {
			t.Run(fmt.Sprint(wrapper.Name, " at ", width), func(t *testing.T) {
				for _, log := range logs {
					input := hardWrap(wrapper.Wrap(log), width)
					lines, d := decode(input)
					wantLog(t, lines, log, wrapper)
					wantResumable(t, input, lines, d.State(), lines[len(lines)/2].Restart)
				}
			})
		}
	}
}
