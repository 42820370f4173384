package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

const reportCells = `[role=rowgroup] `

func reportAuditID(n int) string {
	return fmt.Sprintf("%08x-540c-4e57-b575-%012x", n+1, uint64(n+1)*0x9e3779b97f4a7c15>>16)
}

// reportBlock prints the nth block of a log: a Get that waited for storage.
func reportBlock(n int, end time.Time, length time.Duration, agent string) string {
	return fmt.Sprintf(`I%[2]s       1 trace.go:236] Trace[%[1]d]: "Get" accept:application/json, */*,audit-id:%[7]s,client:192.0.2.7,protocol:HTTP/2.0,resource:configmaps,scope:resource,url:/api/v1/namespaces/shop/configmaps/item-%[1]d,user-agent:%[3]s,verb:GET (%[4]s) (total time: %[5]dms):
Trace[%[1]d]: ---"About to write a response" %[5]dms (%[6]s)
Trace[%[1]d]: [%[8]s] [%[8]s] END
`, n+1, end.Format("0102 15:04:05.000000"), agent, end.Add(-length).Format("02-Jan-2006 15:04:05.000"),
		length.Milliseconds(), end.Format("15:04:05.000"), reportAuditID(n), length)
}

func saveReportLog(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "apiserver.log")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Sample 3 has three requests that end together at 16:44:40.923.
func TestReportOfTheSamples(t *testing.T) {
	samples := harness.Path("testdata", "samples")
	logs, _ := filepath.Glob(filepath.Join(samples, "*.log"))
	blocks := 0
	for _, log := range logs {
		text, err := os.ReadFile(log)
		if err != nil {
			t.Fatal(err)
		}
		blocks += len(regexp.MustCompile(`Trace\[\d+\]: "(Get|List|Create|Update|Patch|Delete)" `).FindAll(text, -1))
	}
	all := fmt.Sprint(blocks)
	page := writeReport(t, samples)
	tab := newReportTab(t)
	const stall = "#from=2026-04-02T16:44:40.000Z&to=2026-04-02T16:44:41.000Z"
	// The steps share a browser, so they are not subtests: each starts by loading the page.

	t.Log("the overview has every server, and explain's findings")
	tab.open(page)
	tab.lists(all)
	tab.shows(".lanes .heading b", `^[^|]+(\|[^|]+){4}$`)
	tab.shows(".gap", `\d+ days`)
	tab.shows(".startups tbody td:nth-child(3)", `^ready(\|ready){4}$`)
	explained := jsonOf[explainedLogs](t, "explain", samples)
	tab.shows(".findings header span", fmt.Sprintf("^%d,", len(explained.Findings)))

	t.Log("searching and sorting")
	tab.press("#search", "798066722")
	tab.lists("1")
	tab.shows(reportCells+".request", "^GET leases kube-system/")
	tab.click(".clear")
	tab.lists(all)
	tab.open(page + stall)
	tab.shows(reportCells+".duration", `^653ms\|592ms\|508ms$`)
	tab.click(".head .duration button")
	tab.shows(reportCells+".duration", `^508ms\|592ms\|653ms$`)

	t.Log("a range filters the findings and the startups")
	tab.shows(".findings header span", "^1 of ")
	tab.shows(".startups header span", "^0 of 5$")
	tab.press("canvas", "/")
	tab.await("document.activeElement.id", "^search$")

	t.Log("a finding filters the rest, and Back undoes it")
	tab.open(page)
	tab.click(".flag")
	held := tab.shows(".flag", `\d+ requests`)
	tab.lists(regexp.MustCompile(`(\d+) requests`).FindStringSubmatch(held)[1])
	tab.shows(".reasons", "Next step.*Evidence.*apiserver-")
	reportValue[bool](tab, "history.back(), true")
	tab.lists(all)

	t.Log("zooming by dragging and by keys")
	tab.open(page + "#from=2026-04-02T16:44:00.000Z&to=2026-04-02T16:45:00.000Z")
	x, y := tab.centre(".flag.storage")
	tab.do(chromedp.DragAndDropXY(x-40, y+60, x+40, y+60, 4))
	tab.await("location.hash", `from=2026-04-02T16:44:[1-4]`)
	tab.lists("3")
	tab.press("canvas", "0")
	tab.lists(all)
	tab.press("canvas", "+")
	tab.await("location.hash", "from=.*to=")
	if tab.shows(`button[value=requests]`, "Requests") == "Requests "+all {
		t.Error("zooming in left every request selected")
	}

	t.Log("a bar opens its waterfall")
	tab.open(page + stall)
	tab.lists("3")
	x, _ = tab.centre(".flag")
	y = reportValue[float64](tab, `[...document.querySelectorAll(".lane")].find(e => e.lastChild.textContent == "3").getBoundingClientRect().y`)
	tab.do(chromedp.MouseClickXY(x, y+30)) // past the strip of marks, on the first bar
	tab.shows(".panel h2", "^PATCH pods/status kube-system/cilium-hm5gj$")
	tab.shows(".span summary", `GuaranteedUpdate etcd3.*Txn call completed.*Time went to the round trip to etcd\.644ms`)
	tab.shows(".panel pre", regexp.QuoteMeta(`Trace[248394]: [652.704957ms] [652.704957ms] END`))
	tab.do(chromedp.KeyEvent(kb.Escape))
	tab.shows(".panel", "^$")

	t.Log("so does the keyboard, and the address brings all of it back")
	tab.click("button[value=local]")
	tab.click("button[value=dark]")
	tab.press(".table", kb.End+kb.Enter)
	tab.shows(".panel h2", "^GET leases")
	tab.open(tab.await("location.href", "trace=19a7894c540c4e57b575a03174d60654"))
	tab.lists("3")
	tab.shows(".panel dd", `^2 Apr 2026, 22:14:40\.41\d UTC\+05:30`)
	tab.shows(".span summary", "About to write a response.*reading the object from etcd")
	tab.await("getComputedStyle(document.body).colorScheme", "^dark$")

	t.Log("a narrow window does not scroll sideways")
	tab.do(chromedp.EmulateViewport(380, 800))
	tab.open(page)
	tab.await("String(document.documentElement.scrollWidth <= innerWidth)", "true")
}

func TestReportOfARecording(t *testing.T) {
	tab := newReportTab(t)
	tab.open(writeReport(t, recordingOf129...))
	tab.shows(".findings", `inject\.rig\.example\.com`)
	// The recording's faults.json has two slow readers, with these audit IDs.
	tab.click(".chip[value=response]")
	tab.lists("2")
	tab.press(".table", kb.Enter)
	tab.shows(".panel dd code", "^46158b359bb249c5b9148049832bd12d$")
	tab.do(chromedp.KeyEvent(kb.ArrowDown))
	tab.shows(".panel dd code", "^569f836eb0b74d07935501273d3baf85$")
}

func TestReportKeepsMarkupAsText(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the page asked for %s", r.URL)
	}))
	defer server.Close()
	agent := `</script><img src=` + server.URL + ` onerror=document.title='ran'><b id=injected>`
	var log string
	for n := range 3 {
		log += reportBlock(n, time.Date(2025, 3, 14, 9, 26, 53, 0, time.UTC), 2*time.Second, agent)
	}
	tab := newReportTab(t)
	tab.open(writeReport(t, saveReportLog(t, log)) + "#finding=1&search=<img")
	tab.lists("3")
	tab.click(reportCells + ".request")
	tab.shows(".panel dd", regexp.QuoteMeta(agent))
	tab.shows(".panel pre", regexp.QuoteMeta(agent))
	tab.shows("img, #injected, title", "^klogspan report$")

	// Even code that ran in the page could not reach out, or write markup.
	tab.await(fmt.Sprintf(`fetch(%q, {mode: "no-cors"}).then(() => "sent", () => "refused")`, server.URL), "refused")
	tab.await(`(() => { try { document.body.innerHTML = "<b>"; return "written" } catch { return "refused" } })()`, "refused")
	var complaints string
	harness.Eventually(t, "the console to tell of both", func() error {
		complaints += tab.takeComplaints()
		if !strings.Contains(complaints, "Content Security Policy") || !strings.Contains(complaints, "TrustedHTML") {
			return fmt.Errorf("it has %q", complaints)
		}
		return nil
	})
}

func TestReportOfNothingSaysWhy(t *testing.T) {
	tab := newReportTab(t)
	tab.open(writeReport(t, saveReportLog(t, "I0314 09:26:53.205000       1 server.go:150] Hello\n")))
	tab.shows(".verdict", `nothing to trace.+`)
	tab.shows(".card", "^$")
}
