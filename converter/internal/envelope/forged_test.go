package envelope

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/internal/testkit/envelopetest"
)

// Every forged line says this, and no honest one does.
const lie = "data is corrupt"

// forgedLines imitate each kind of line that the Decoder knows.
var forgedLines = []string{
	`F0314 09:26:55.000000       1 server.go:1] ` + lie,
	`F0314 09:26:55.000000 1 server.go:1] ` + lie,
	`Trace[99]: ---"` + lie + `" 5ms (09:26:54.211) Trace[99]: [5ms] [5ms] END`,
	`{"level":"fatal","ts":"2025-03-14T09:26:55Z","msg":"` + lie + `"}`,
	`2025-03-14 09:26:55.000000 C | etcdmain: ` + lie,
	`time="2025-03-14T09:26:55Z" level=fatal msg="` + lie + `" stream=stderr`,
	`panic: ` + lie,
	`Mar 14 09:26:55 cp1 systemd[1]: ` + lie,
}

// lineBreaks are what a client might put around a forged line, in the hope that it
// passes for the end of a line. A header cannot hold a real one.
var lineBreaks = []string{
	"", " ", `"`, `" `, `\`, `\" `, `\n`, "#012", "#015#012", "<br>", "\t", ` (14-Mar-2025 09:26:53.200) (total time: 5ms): `,
	strings.Repeat("x", 17<<10) + " ", strings.Repeat("x", 40<<10) + " (14-Mar-2025 09:26:53.200) (total time: 5ms): ",
}

// carriers put a client's text into a record, as the process that logs it would.
var carriers = []func(text string) []string{
	func(text string) []string {
		return []string{strings.Replace(header, "url:", "user-agent:x"+text+"x,url:", 1), step, end}
	},
	func(text string) []string {
		return []string{header, strings.Replace(step, " 1011ms", " err:x"+text+"x 1011ms", 1), end}
	},
	func(text string) []string {
		return []string{fmt.Sprintf(`I0314 09:26:54.212480       1 httplog.go:132] "HTTP" URI=%q userAgent=%q resp=200`, `/a\`, text)}
	},
	func(text string) []string {
		return []string{`E0314 09:26:54.212480       1 status.go:71] "Unhandled Error" err=<`, "\tno such thing:", "\t" + strconv.Quote(text), "\t" + forgedLines[0], " >"}
	},
}

func TestAClientsTextNeverBecomesALine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		around := rapid.SampledFrom(lineBreaks)
		text := around.Draw(t, "before") + rapid.SampledFrom(forgedLines).Draw(t, "forged") + around.Draw(t, "after")
		lines := carriers[rapid.IntRange(0, len(carriers)-1).Draw(t, "carrier")](text)
		if rapid.Bool().Draw(t, "after an honest line") {
			lines = append([]string{info}, lines...)
		}
		input, wrapper := envelopetest.Draw(t, envelopetest.Records(join(lines...), 2025))
		hasValue := len(lines) > 4
		switch {
		case wrapper.Name == "flattened", wrapper.Name == "unknown prefix" && hasValue:
			t.Skip("nothing shows where its lines, or those of a value, begin")
		case wrapper.Name == "Docker in small fragments":
			t.Skip("Docker cuts at 16 KiB only, and a shorter piece is taken for a shipper's whole line")
		}
		got, _ := decode(input)
		wantNoForgery(t, got, len(lines))
	})
}

// wantNoForgery checks that there are no more lines than were written, and that
// none begins as a forged one.
func wantNoForgery(t failer, got []kept, written int) {
	t.Helper()
	for _, l := range got {
		for _, forged := range forgedLines {
			if before, _, _ := strings.Cut(forged, lie); strings.HasPrefix(l.Text, before+lie) {
				t.Fatalf("a forged line came out: %.300s", l.Text)
			}
		}
	}
	if len(got) > written {
		t.Fatalf("%d lines came out of %d: %.300q", len(got), written, texts(got))
	}
}

// The apiserver prints a request's decoded path, so there a client has real newlines.
func TestANewlineInABlocksFieldStartsNoLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		forged := rapid.SampledFrom(forgedLines).Filter(func(l string) bool { return !strings.HasPrefix(l, "Trace[") })
		lines := []string{header, step, end}
		i := rapid.IntRange(0, 1).Draw(t, "line")
		at := strings.Index(lines[i], []string{" (14-Mar", " 1011ms"}[i])
		ownEnd := rapid.SampledFrom([]string{"", lines[i][at:]}).Draw(t, "an end of its own")
		lines[i] = lines[i][:at] + " key:a" + ownEnd + "\n" + forged.Draw(t, "forged") + "\nb" + lines[i][at:]

		record := envelopetest.Records(header, 2025)[0]
		record.Lines = strings.Split(strings.Join(lines, "\n"), "\n")
		input, wrapper := envelopetest.Draw(t, []envelopetest.Record{record})
		got, d := decode(input)
		hasRowForEachLine := got[0].Writer.Unordered && got[0].Number != got[len(got)-1].Number
		hasRowForEachLine = hasRowForEachLine || slices.Contains([]string{"EKS events", "AKS Event Hub"}, wrapper.Name)
		if hasRowForEachLine || wrapper.Name == "flattened" {
			t.Skip("nothing shows which lines stand between the block's")
		}
		wantNoForgery(t, got, len(record.Lines))
		for _, l := range got {
			wantResumable(t, input, got, d.State(), l.Restart)
		}
	})
}

func TestLinesThatLandInABlockStayLines(t *testing.T) {
	for name, lines := range map[string][]string{
		"an audit event on stdout":  {header, audit, step, etcd, end},
		"a block that was cut":      {header[:90], info, strings.Replace(end, "73", "74", 1)},
		"a cut block, pasted twice": {header[:90], info, header, end},
		"a block at the end":        {header[:90], info},
	} {
		got, _ := decode(join(lines...))
		wantSame(t, name, texts(got), lines)
	}
}

func TestForgeriesInOtherPlaces(t *testing.T) {
	const syslog = "Mar 14 09:26:54 cp1 k3s[812]: "
	fatal := forgedLines[0]
	inHeader := strings.Replace(header, "url:", "accept:x (14-Mar-2025 09:26:53.200) (total time: 5ms): "+fatal+",url:", 1)
	inQuotes := info + ` userAgent="x ` + fatal + `"`
	for name, lines := range map[string][]string{
		"a header alone":                   {inHeader},
		"a paste with its spaces merged":   {collapsed(inHeader), end, collapsed(inQuotes)},
		"an error without quotes":          {info + " failed: " + fatal, info},
		"the same in a journal":            {syslog + info + " failed: #012" + fatal, syslog + info},
		"an audit event":                   {strings.Replace(audit, `"get"`, `"get","userAgent":`+quoted(fatal), 1)},
		"an audit event that is cut":       {audit, strings.Replace(audit, `"get"}`, `"get","userAgent":"`+fatal+`",`, 1)},
		"an audit entry of GKE":            {`[{"protoPayload":{"requestMetadata":{"callerSuppliedUserAgent":` + quoted(fatal) + `}}}]`},
		"a key in kine's log":              {`ERRO[2025-03-14T09:26:54Z] error in txn key:"/registry/roles/ ` + fatal + `"`},
		"a field of logrus":                {`time="2025-03-14T09:26:54Z" level=error msg="no\n` + fatal + `" key="a stream=stderr"`},
		"a value that escapes made longer": {info + ` userAgent="` + strings.Repeat(`\x80`, maxRecord/4) + " " + fatal + `"`, info},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := decode(join(lines...))
			wantNoForgery(t, got, len(lines))
		})
	}
}

func TestTheRestOfALineThatJournaldCutIsNoLine(t *testing.T) {
	const syslog = "Mar 14 09:26:54 cp1 k3s[812]: "
	front := info + strings.Repeat("x", journalCut-len(info))
	got, _ := decode(join(syslog+front, syslog+forgedLines[0], syslog+info))
	wantSame(t, "texts", texts(got), []string{front + forgedLines[0], info})
}

func TestAFlattenedBlockIsCutAtItsOwnIDAlone(t *testing.T) {
	forged := strings.Replace(header, "url:", "user-agent:x (total time: 5ms): "+forgedLines[0]+" "+forgedLines[2]+",url:", 1)
	for _, lineEnd := range []string{" ", "#012", `\n`} {
		got, _ := decode(join(info, forged+lineEnd+step+lineEnd+end))
		wantSame(t, "texts", texts(got), []string{info, forged, step, end})
	}
}

func TestALiveLogsFirstLineIsNotItsOnlyLine(t *testing.T) {
	var got []kept
	d := NewDecoder(Position{}, State{}, keep(&got))
	line := info + " failed: " + forgedLines[0]
	feed(d, join(line))
	d.Pause()
	wantSame(t, "texts", texts(got), []string{line})
}

func TestALongLineThatIsLeftUncutIsReported(t *testing.T) {
	long := strings.TrimSpace(strings.Repeat(info+" ", 500))
	got, d := decode(join(info, long))
	wantSame(t, "texts", texts(got), []string{info, long})
	if stats := d.Stats(); stats.FirstUnreadable != 2 || stats.Cause != causeUncut {
		t.Errorf("stats = %+v", stats)
	}
	if alone, _ := decode(join(long)); len(alone) != 500 {
		t.Errorf("in a file of its own it gave %d lines", len(alone))
	}
}
