package envelope

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestPastALimitAPieceIsRefusedAndTheRestIsRead(t *testing.T) {
	long := strings.Repeat("x", 2*maxRecord+100)
	for _, tt := range []struct{ name, piece, cause string }{
		{"a long line", long, causeTooLong},
		{"a long klog line", info + long, causeTooLong},
		{"a long JSON record", `{"log":"` + long + `"}`, causeTooLong},
		{"a long split line", strings.Repeat(instant+" stderr P "+long[:16<<10]+"\n", 600) + instant + " stderr F x", causeTooLong},
		{"brackets", strings.Repeat("[", 500_000), causeTooDeep},
		{"wrappers", strings.Repeat(instant+" stderr F ", 20) + info, causeLayers},
		{"a cut document", "{\n  \"events\": [\n    {\n      \"timestamp\": 17", causeCutJSON},
		{"the journal's null", `{"MESSAGE":null,"_PID":"1"}`, causeWithheld},
	} {
		t.Run(tt.name, func(t *testing.T) {
			lines, d := decode(join(info, tt.piece, header), 100_000)
			wantSame(t, "texts", texts(lines), []string{info, header})
			if got := d.Stats(); got.Unreadable != 1 || got.Cause != tt.cause || got.FirstUnreadable < 2 {
				t.Errorf("stats = %+v, want one record refused since %s", got, tt.cause)
			}
		})
	}
}

func TestADiffInALogIsNoCutRecord(t *testing.T) {
	lines, d := decode(join(info, " {", `  "type": "Dangling",`, `+ "status": "False",`, " }", header))
	if last := lines[len(lines)-1]; last.Text != header || d.Stats().Unreadable > 0 {
		t.Errorf("the last line is %q, and stats = %+v", last.Text, d.Stats())
	}
}

func TestWritersAreBounded(t *testing.T) {
	writers, lines := map[*Writer]bool{}, 0
	d := NewDecoder(Position{}, State{}, func(l *Line) { writers[l.Writer], lines = true, lines+1 })
	for i := range 2 * maxWriters {
		feed(d, fmt.Sprintf("[pod/p-%d/c] %s\n", i, info))
	}
	d.Close()
	if lines != 2*maxWriters || len(writers) != maxWriters+1 || d.Stats().Cause != causeWriters {
		t.Errorf("got %d lines of %d writers, with %+v", lines, len(writers), d.Stats())
	}
}

func TestAFragmentDoesNotWaitForEver(t *testing.T) {
	input := join(instant+" stdout P lost") + strings.Repeat(join(instant+" stderr F "+info), maxFragmentGap+5)
	lines, _ := decode(input)
	if at := slices.Index(texts(lines), "lost"); at < 0 || lines[len(lines)-1].Restart.Offset == 0 {
		t.Errorf("the fragment is line %d, and the last Restart is %+v", at, lines[len(lines)-1].Restart)
	}
}

func TestHugeAuditEventsLoseOnlyTheirBodies(t *testing.T) {
	front, back := strings.TrimSuffix(audit, "}")+`,"requestObject":{"a":1},"responseObject":`, `,"stageTimestamp":"`+instant+`"}`
	event := front + `{"items":[` + strings.Repeat(`{"data":"a \"}] \\"},`, maxRecord/16) + `{}]}` + back
	var fragments strings.Builder
	for part := range slices.Chunk([]byte(event), 16<<10) {
		fragments.WriteString(instant + " stdout P " + string(part) + "\n")
	}
	for name, input := range map[string]string{
		"plain":        event,
		"with a stamp": instant + " " + event,
		"in a list":    `{"kind":"EventList","items":[` + event + `]}`,
		"in fragments": fragments.String() + instant + " stdout F ",
	} {
		t.Run(name, func(t *testing.T) {
			lines, d := decode(join(audit, input, audit), 65_521)
			wantSame(t, "texts", texts(lines), []string{audit, front + "null" + back, audit})
			if d.Stats().Unreadable > 0 {
				t.Errorf("stats = %+v", d.Stats())
			}
		})
	}
}

func TestOneLineOfAnySizeIsReadInBoundedMemory(t *testing.T) {
	const size, syslog = 8 * maxRecord, "Mar 14 09:26:54 cp1 k3s[812]: "
	block := []string{info, header, step, end}
	for name, tt := range map[string]struct{ start, unit, end string }{
		"flattened text":    {"", strings.Join(block, " ") + " ", ""},
		"flattened journal": {"", syslog + strings.Join(block, " "+syslog) + " ", ""},
		"a document":        {`{"events":[`, `{"message":` + quoted(join(block...)) + `},`, `{}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			n := 0
			d := NewDecoder(Position{}, State{}, func(l *Line) {
				if string(l.Text) != block[n%len(block)] {
					t.Fatalf("line %d is %q", n, l.Text)
				}
				n++
			})
			const perPiece = 100
			piece, before := []byte(strings.Repeat(tt.unit, perPiece)), liveHeap()
			feed(d, tt.start)
			for range size / len(piece) {
				d.Write(piece)
			}
			if grown := liveHeap() - before; grown > 3*maxRecord {
				t.Errorf("the Decoder holds %d bytes", grown)
			}
			feed(d, tt.end)
			d.Close()
			if want := size / len(piece) * perPiece * len(block); n != want || d.Stats().Unreadable > 0 {
				t.Errorf("got %d lines, want %d; stats = %+v", n, want, d.Stats())
			}
		})
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestUsualLinesAreNotAllocatedFor(t *testing.T) {
	for _, line := range []string{
		info, header, audit, instant + " stderr F " + info, "Mar 14 09:26:54 cp1 k3s[812]: " + info, "[pod/p-1/c] " + info,
		`{"log":` + quoted(header+"\n") + `,"stream":"stderr","time":"` + instant + `"}`,
	} {
		d, input := NewDecoder(Position{Offset: 1}, State{}, func(*Line) {}), []byte(join(line))
		if allocs := testing.AllocsPerRun(100, func() { d.Write(input) }); allocs > 0 {
			t.Errorf("%v allocations for %s", allocs, line)
		}
	}
}
