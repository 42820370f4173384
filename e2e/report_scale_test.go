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

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

// reportEvent prints the audit event of reportBlock's nth request.
func reportEvent(n int, end time.Time, length time.Duration, user string) string {
	const layout = "2006-01-02T15:04:05.000000Z"
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%q,"stage":"ResponseComplete",`+
		`"requestURI":"/api/v1/namespaces/shop/configmaps/item-%d","verb":"get","user":{"username":%q},"sourceIPs":["192.0.2.7"],`+
		`"objectRef":{"resource":"configmaps","namespace":"shop"},"responseStatus":{"code":200},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
		reportAuditID(n), n+1, user, end.Add(-length).Format(layout), end.Format(layout))
}

// crowdedReport is of an apiserver's log and its audit log, in which each stall, one every 20 s, holds 100 requests.
func crowdedReport(t testing.TB, requests int) string {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2025, 3, 14, 9, 0, 0, 0, time.UTC)
	var log, audit strings.Builder
	for n := range requests {
		end := start.Add(time.Duration(n/100)*20*time.Second + time.Duration(n%100)*time.Millisecond)
		length := time.Duration(600+random.IntN(3000)) * time.Millisecond
		client := fmt.Sprintf("operator-%d", random.IntN(40))
		log.WriteString(reportBlock(n, end, length, client+"/v1.2.3 (linux/amd64)"))
		audit.WriteString(reportEvent(n, end, length, "system:serviceaccount:shop:"+client))
	}
	return writeReport(t, saveReportLog(t, log.String()), harness.WriteFile(t, t.TempDir(), "audit.log", audit.String()))
}

func TestReportPastItsLimit(t *testing.T) {
	tab := newReportTab(t)
	tab.open(crowdedReport(t, 50_300) + "#sort=start")
	tab.lists("50,000")
	tab.shows(".warning", "worst 50,000 of 50,300 requests")
	tab.press(".table", kb.End+kb.Enter)
	tab.shows(".panel pre", `Trace\[50[23]\d\d\]`)
	tab.shows(".top header span", "^50,300 requests")
	tab.await(`String(document.querySelectorAll("[role=row]").length < 100)`, "true")
}

// BenchmarkReportPage gives the CPU time of each thing that a reader does with
// 50,000 requests: on the page's main thread, which the reader waits for, and in
// the whole renderer process, which also paints and collects garbage.
func BenchmarkReportPage(b *testing.B) {
	page := crowdedReport(b, 50_000)
	const painted = `new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`
	const zoom = `document.querySelector("canvas").dispatchEvent(new KeyboardEvent("keydown", {key: (window.n = !window.n) ? "+" : "-"}))`
	for _, c := range []struct{ name, script string }{
		{"open", ""},
		{"scroll", `document.querySelector(".table").scrollTop += 90`},
		{"zoom", zoom},
		// The tables of traffic follow only when the zooming pauses.
		{"zoom-and-pause", `await new Promise(done => {
			new MutationObserver(done).observe(document.querySelector(".top header"), {subtree: true, characterData: true});
			` + zoom + `})`},
		{"search", `search.value = "operator-12".slice(0, 7 + (window.n = (window.n ?? 0) + 1) % 5); search.dispatchEvent(new Event("input"))`},
	} {
		b.Run(c.name, func(b *testing.B) {
			tab := measuredTab(b, page)
			reportValue[bool](tab, painted)
			var main, all float64
			for b.Loop() {
				var before map[string]float64
				if c.script == "" {
					tab.close()
					tab = measuredTab(b, page) // a new process, whose whole life is counted
				} else {
					before = rendererMetrics(tab)
				}
				reportValue[bool](tab, "(async () => {"+c.script+"; return "+painted+"})()")
				after := rendererMetrics(tab)
				main += after["ThreadTime"] - before["ThreadTime"]
				all += after["ProcessTime"] - before["ProcessTime"]
			}
			b.ReportMetric(main*1000/float64(b.N), "main-ms/op")
			b.ReportMetric(all*1000/float64(b.N), "process-ms/op")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func measuredTab(b *testing.B, page string) *reportTab {
	tab := newReportTab(b)
	if _, err := chromedp.Call(tab.ctx, performance.Enable, performance.EnableParams{}); err != nil {
		b.Fatal(err)
	}
	tab.open(page)
	return tab
}

// rendererMetrics returns Chromium's counters, in which times are seconds.
func rendererMetrics(tab *reportTab) map[string]float64 {
	result, err := chromedp.Call(tab.ctx, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		tab.t.Fatal(err)
	}
	metrics := map[string]float64{}
	for _, metric := range result.Metrics {
		metrics[metric.Name] = metric.Value
	}
	return metrics
}
