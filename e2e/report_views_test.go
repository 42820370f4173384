package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

// logsOfIncident returns the folders of a recorded incident, without its notes.
func logsOfIncident(t *testing.T, name string) []string {
	t.Helper()
	all, _ := filepath.Glob(harness.Path("testdata", "incidents", name, "*", "*"))
	if len(all) == 0 {
		t.Fatalf("the incident %s has no logs", name)
	}
	return all
}

func jsonOf[T any](t *testing.T, args ...string) (value T) {
	t.Helper()
	stdout, _ := harness.Run(t, append(args, "--format", "json")...)
	if err := json.Unmarshal([]byte(stdout), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

type explainedLogs struct {
	Status    string
	Diagnoses []struct{ Next, Command string }
	Findings  []json.RawMessage
}

// onFirstScreen waits until the first element of each selector is in the window, with no scrolling.
func (tab *reportTab) onFirstScreen(selectors ...string) {
	tab.t.Helper()
	for _, selector := range selectors {
		tab.await(fmt.Sprintf(`(box => String(box.height > 0 && box.bottom + scrollY <= innerHeight))(document.querySelector(%q).getBoundingClientRect())`, selector), "true")
	}
}

func exactly(text string) string { return "^" + regexp.QuoteMeta(text) + "$" }

// In ha-07 the disk of etcd's leader cp-2 was slowed. There was an election, and cp-2's scheduler exited.
func TestReportOfASlowDisk(t *testing.T) {
	logs := logsOfIncident(t, "ha-07")
	explained := jsonOf[explainedLogs](t, append([]string{"explain"}, logs...)...)
	page, tab := writeReport(t, append(logs, "--ui", "http://localhost:16686")...), newReportTab(t)

	t.Log("the first screen has the cause and the next step, wide and narrow")
	for _, width := range []int64{400, 1440} {
		tab.do(chromedp.EmulateViewport(width, 900))
		tab.open(page)
		tab.onFirstScreen("h1", ".fields", ".chain", ".command")
		tab.await("String(document.documentElement.scrollWidth <= innerWidth)", "true")
	}
	tab.onFirstScreen(".evidence", ".ruled-out", ".flag")
	tab.shows("h1 .severity", exactly(explained.Status))
	tab.shows(".fields dd", `^etcd-disk\|cp-2\|measured\|`)
	tab.shows(".chain li", `^[^|]*disk[^|]*\|.*kube-scheduler on cp-2`)
	tab.shows(".next p", exactly(strings.ReplaceAll(explained.Diagnoses[0].Next, "`", "")))
	tab.shows(".command code", exactly(explained.Diagnoses[0].Command))
	tab.shows(".findings header span", fmt.Sprintf("^%d,", len(explained.Findings)))

	t.Log("the command is copied")
	reportValue[bool](tab, `navigator.clipboard.writeText = async text => { window.copied = text }, true`)
	tab.click(".command button")
	tab.shows(".command button", "^Copied$")
	tab.await("copied", exactly(explained.Diagnoses[0].Command))

	t.Log("the link leads to the trace that convert makes of the diagnosis")
	link := tab.await(`document.querySelector(".links a").href`, `^http://localhost:16686/trace/\w{32}$`)
	converted, _ := harness.Run(t, append([]string{"convert", "--output", "-"}, logs...)...)
	if !strings.Contains(converted, `"traceId":"`+filepath.Base(link)) {
		t.Errorf("convert makes no trace for %s", link)
	}

	t.Log("the lanes are grouped by node, and the evidence opens its line")
	tab.shows(".lanes .heading:not(.users)", `^cp-1\|cp-2culprit\|cp-3$`)
	tab.shows(".lane span", `^(apiserver\|etcd(\|controller-manager|\|scheduler)*\|?){3}$`)
	tab.shows(".moments td:last-child", `(?i)elect(ed|ion).*kube-scheduler exited`)
	tab.click(".evidence button.source")
	tab.shows(".panel dd", "etcd on cp-2")

	t.Log("the diagnosis filters the page")
	tab.open(page)
	tab.click(".show")
	tab.await("location.hash", "^#diagnosis=1&from=")
	tab.lists(regexp.MustCompile(`\|(\d+) of \S+ requests`).FindStringSubmatch(tab.shows(".fields dd", "requests"))[1])
}

// In ha-10 one client created ConfigMaps without pause, from 15:34:59 on.
func TestReportOfAFlood(t *testing.T) {
	const flooder = "system:serviceaccount:ci:pipeline-runner"
	logs := logsOfIncident(t, "ha-10")
	page, tab := writeReport(t, logs...), newReportTab(t)
	tab.open(page)
	tab.shows(".fields dd", `^noisy-client\|`+flooder)
	tab.shows(".lanes .users span", `^…:ci:pipeline-runner\|`)
	tab.shows(".chart-label", `^Requestspeak \d+/s\|p99peak [\d.]+s\|Errors`)

	t.Log("the pointer reads the charts")
	x, _ := tab.centre("canvas")
	_, y := tab.centre(".chart-label")
	tab.do(chromedp.MouseEvent("mouseMoved", x, y))
	tab.shows(".tooltip", "requests a second.*"+flooder)

	t.Log("the tables follow the range, with top's figures")
	for _, c := range []struct{ from, to string }{{"15:34:45", "15:34:55"}, {"15:35:10", "15:35:20"}} {
		from, to := "2026-12-25T"+c.from, "2026-12-25T"+c.to
		// top's --until keeps the second that begins at it.
		top := jsonOf[struct {
			Requests int
			Rows     []struct {
				User     string
				Requests int
				P99      float64 `json:"p99_ms"`
			}
		}](t, append([]string{"top", "--by", "user", "--since", from + "Z", "--until", to + ".999Z"}, logs...)...)
		tab.open(page + "#from=" + from + ".000Z&to=" + to + ".999Z")
		tab.await(`document.querySelector(".top header span").textContent.replace(",", "")`, fmt.Sprintf("^%d requests", top.Requests))
		heaviest := top.Rows[0]
		p99 := fmt.Sprintf("%.0fms", heaviest.P99)
		if heaviest.P99 >= 1000 {
			p99 = fmt.Sprintf("%.2fs", heaviest.P99/1000)
		}
		cells := `[...document.querySelector(".ranking.users tbody tr").cells].map(e => e.textContent.replace(",", "")).join("|")`
		tab.await(cells, fmt.Sprintf(`^%s \|%d\|.*\|%s\|`, heaviest.User, heaviest.Requests, p99))
	}
}

// In boot-32 the apiserver's certificate for etcd had expired, and it died at each of three starts.
func TestReportOfABrokenControlPlane(t *testing.T) {
	tab := newReportTab(t)
	tab.open(writeReport(t, logsOfIncident(t, "boot-32")...))
	tab.shows("h1", "certificate.*expired")
	tab.shows(".warning", "^$")
	tab.onFirstScreen(".command", ".attempts", ".telling li")
	tab.shows(".attempts td:nth-child(3)", `^(died after 2\d\.\ds\|?){3}$`)
	tab.shows(".attempts td:nth-child(4)", `^(in install APIs\|?){3}$`)
	tab.shows(".telling li", "etcd on cp-1[^|]*certificate has expired")
	tab.shows(".plot .outage", "^No ready apiserver for 7")
	tab.click(".telling button")
	tab.shows(".panel", "expired")
}

// The recording's faults.json has a stop, and a start some seconds later.
func TestReportShowsARestart(t *testing.T) {
	tab := newReportTab(t)
	tab.open(writeReport(t, recordingOf129...))
	tab.shows(".legend", `storage \d+%.*admission \d+%.*Startup.*Shutdown.*No ready apiserver`)
	tab.shows(".moments td:last-child", `told to stop.*started.*was ready`)
	tab.shows(".attempts, .telling", "^$")
}

// In ha-13 the evidence is a silence in an audit log, which has a file but no line.
func TestReportOfAPausedServer(t *testing.T) {
	tab := newReportTab(t)
	tab.open(writeReport(t, logsOfIncident(t, "ha-13")...))
	tab.shows(".evidence .source", `^cp-3/audit\.log(\.gz)?(\||$)`)
}
