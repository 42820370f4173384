package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// crowdedReport is of a log in which each stall, one every 20 s, holds 100 requests.
func crowdedReport(t testing.TB, requests int) string {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2025, 3, 14, 9, 0, 0, 0, time.UTC)
	var log strings.Builder
	for n := range requests {
		end := start.Add(time.Duration(n/100)*20*time.Second + time.Duration(n%100)*time.Millisecond)
		length := time.Duration(600+random.IntN(3000)) * time.Millisecond
		log.WriteString(reportBlock(n, end, length, fmt.Sprintf("operator-%d/v1.2.3 (linux/amd64)", random.IntN(40))))
	}
	return writeReport(t, saveReportLog(t, log.String()))
}

func TestReportPastItsLimit(t *testing.T) {
	tab := newReportTab(t)
	tab.open(crowdedReport(t, 50_300) + "#sort=start")
	tab.lists("50,000")
	tab.shows(".warning", "worst 50,000 of 50,300 requests")
	tab.press(".table", kb.End+kb.Enter)
	tab.shows(".panel pre", `Trace\[50[23]\d\d\]`)
	tab.await(`String(document.querySelectorAll("[role=row]").length < 100)`, "true")
}

// BenchmarkReportPage gives the CPU time of Chromium's renderer process, over
// all of its threads, for each thing that a reader does with 50,000 requests.
func BenchmarkReportPage(b *testing.B) {
	page := crowdedReport(b, 50_000)
	const painted = `new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`
	key := func(name string) string {
		return fmt.Sprintf(`document.querySelector("canvas").dispatchEvent(new KeyboardEvent("keydown", {key: %s}))`, name)
	}
	for _, c := range []struct{ name, script string }{
		{"open", ""},
		{"scroll", `document.querySelector(".table").scrollTop += 90`},
		{"zoom", key(`(window.n = !window.n) ? "+" : "-"`)},
		{"search", `search.value = "operator-" + (window.n = (window.n ?? 0) % 9 + 1); search.dispatchEvent(new Event("input"))`},
	} {
		b.Run(c.name, func(b *testing.B) {
			tab := newReportTab(b)
			tab.open(page)
			var spent time.Duration
			for b.Loop() {
				if c.script == "" {
					tab = newReportTab(b) // a new process, whose whole life is counted
					tab.open(page)
				} else {
					spent -= rendererTime(tab)
				}
				reportValue[bool](tab, c.script+";"+painted)
				spent += rendererTime(tab)
			}
			b.ReportMetric(spent.Seconds()*1000/float64(b.N), "cpu-ms/op")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func rendererTime(tab *reportTab) time.Duration {
	if _, err := chromedp.Call(tab.ctx, performance.Enable, performance.EnableParams{}); err != nil {
		tab.t.Fatal(err)
	}
	result, err := chromedp.Call(tab.ctx, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		tab.t.Fatal(err)
	}
	for _, metric := range result.Metrics {
		if metric.Name == "ProcessTime" {
			return time.Duration(metric.Value * float64(time.Second))
		}
	}
	tab.t.Fatal("Chromium does not report ProcessTime")
	return 0
}
