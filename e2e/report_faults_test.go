package e2e

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

var recordingOf129 = []string{harness.Path("testdata", "recordings", "v1.29.4-default")}

// The steps of these tests share a browser, so they are not subtests.

func TestReportHistory(t *testing.T) {
	page, tab := writeReport(t, recordingOf129...), newReportTab(t)
	back := func(hash string) {
		t.Helper()
		reportValue[bool](tab, "history.back(), true")
		tab.await("location.href", `report\.html`+hash)
	}
	tab.open(page)
	all := tab.shows("button[value=requests]", `\d+`)

	t.Log("the keystrokes of a search are one step, and the turns of the wheel another")
	tab.press("#search", "leases")
	tab.await("location.hash", "^#search=leases$")
	// The events are made together, so that a busy machine cannot put a pause between them.
	reportValue[bool](tab, `(async () => {
		const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect();
		const turn = () => new WheelEvent("wheel", {ctrlKey: true, deltaY: -40, clientX: box.x + box.width / 2, cancelable: true});
		for (const event of [turn(), turn(), turn(), turn()]) {
			canvas.dispatchEvent(event);
			await new Promise(requestAnimationFrame);
		}
		return true;
	})()`)
	tab.await("location.hash", "^#search=leases&from=")
	back("#search=leases$")
	back("#?$")
	tab.await("search.value", "^$")
	tab.shows("button[value=requests]", "^"+all+"$")

	t.Log("Enter ends a search, so the next is a step of its own")
	tab.press("#search", "pods"+kb.Enter+" alice")
	tab.await("location.hash", `^#search=pods\+alice$`)
	back("#search=pods$")
}

func TestReportSearch(t *testing.T) {
	page, tab := writeReport(t, recordingOf129...), newReportTab(t)
	search := func(filters, text string) {
		t.Helper()
		tab.open(page + "#" + filters + "search=" + url.QueryEscape(text))
	}
	// All of these are in line 338 of the apiserver's log, or the line after it.
	for _, text := range []string{
		"id:928708ee-abc4-4f99-ac59-b2fa5013d098",
		"audit-id:928708ee-abc4-4f99-ac59-b2fa5013d098",
		"Trace[1739914962]",
		"Trace[1739914962]: [2.164768834s] [2.164768834s] END",
		"/api/v1/namespaces/shop/pods/obj-33",
		"client:127.0.0.1,api-group:,api-version:v1,name:obj-33,subresource:",
	} {
		t.Log(text)
		search("", text)
		tab.shows(reportCells+".request", `^DELETE pods shop/obj-33(\|GET pods shop/obj-33)?$`) // the pod was also read
	}

	t.Log("a webhook's name finds the requests that called it")
	search("", "inject.rig.example.com")
	tab.shows(reportCells+".request", "POST pods.*POST configmaps|POST configmaps.*POST pods")

	t.Log("a match outside the chosen finding is not hidden in silence")
	tab.open(page)
	tab.click(".episode:has(.response)")
	tab.press("#search", "1739914962")
	tab.shows(".requests .remark", "1 matching trace outside the chosen finding")
	tab.click(".requests .remark button")
	tab.lists("1")
}

func TestReportCountsAgree(t *testing.T) {
	page, tab := writeReport(t, recordingOf129...), newReportTab(t)
	tab.open(page)
	n := len(jsonOf[explainedLogs](t, "explain", recordingOf129[0]).Findings)
	sawDelays := false
	for place := 1; place <= n; place++ {
		reportValue[bool](tab, fmt.Sprintf(`location.hash = "finding=%d", true`, place))
		tab.await(`document.querySelector(".episode[aria-pressed=true]")?.value ?? ""`, fmt.Sprintf("^%d$", place))
		episode, sentence := tab.shows(".episode[aria-pressed=true]", "."), tab.shows(".reasons > p:first-child", ".")
		requests := strings.TrimPrefix(tab.shows("button[value=requests]", "."), "Requests ")

		// The sentence, the list of findings, the table and the lane have one number.
		if said := regexp.MustCompile(`held (\d+) requests`).FindStringSubmatch(sentence); said != nil {
			if !strings.Contains(episode, " "+said[1]+" requests") {
				t.Errorf("%q is listed as %q", sentence, episode)
			}
			tab.shows(".lane:first-of-type small", "^"+requests+"$")
			suspects := reportValue[int](tab, `[...document.querySelectorAll(".table .tag")].filter(e => e.textContent == "suspect").length`)
			if suspects == 0 && requests != said[1] {
				t.Errorf("%q has %s requests in the table", sentence, requests)
			}
		}
		if strings.HasPrefix(episode, "Brief delays in etcd") {
			sawDelays = true
			tab.shows("button[value=others]", "^Other traces "+regexp.MustCompile(`\d+`).FindString(sentence)+"$")
		}
	}
	if !sawDelays {
		t.Error("the recording's brief delays in etcd are not a finding")
	}
}

func TestReportKeyboard(t *testing.T) {
	page, tab := writeReport(t, recordingOf129...), newReportTab(t)
	focusIsOn := func(selector string) {
		t.Helper()
		tab.await(fmt.Sprintf("String(document.activeElement.matches(%q))", selector), "true")
	}
	for _, size := range []struct {
		width int64
		focus string
	}{{400, ".panel *"}, {1440, ".table"}} {
		t.Logf("at %d px, PgDn scrolls the open panel and not the page", size.width)
		tab.do(chromedp.EmulateViewport(size.width, 500))
		tab.open(page)
		tab.press(".table", kb.Enter)
		tab.shows(".panel pre", ".")
		focusIsOn(size.focus)
		scrolled := reportValue[string](tab, "String(scrollY)")
		tab.do(chromedp.KeyEvent(kb.PageDown))
		tab.await(`String(document.querySelector(".panel > .scroller").scrollTop > 0)`, "true")
		tab.await("String(scrollY)", "^"+regexp.QuoteMeta(scrolled)+"$")
		tab.do(chromedp.KeyEvent(kb.Escape))
		tab.shows(".panel", "^$")
		focusIsOn(".table")
	}

	t.Log("in the search box, Esc closes the panel, then empties the box, then clears the filters")
	tab.open(page + "#search=pods&cause=storage&trace=928708eeabc44f99ac59b2fa5013d098")
	tab.shows(".panel pre", ".")
	tab.press("#search", kb.Escape)
	for _, hash := range []string{"#cause=storage&search=pods", "#cause=storage", ""} {
		tab.await("location.hash", "^"+hash+"$")
		focusIsOn("#search")
		tab.do(chromedp.KeyEvent(kb.Escape))
	}

	t.Log("the second Esc removes the link that has the focus, which stays in its card")
	tab.open(page + "#finding=1")
	tab.press(".reasons button.source", kb.Enter)
	focusIsOn(".panel *")
	tab.do(chromedp.KeyEvent(kb.Escape))
	focusIsOn(".reasons button.source")
	tab.do(chromedp.KeyEvent(kb.Escape))
	tab.shows(".reasons", "^$")
	focusIsOn(".findings button")
}

// isReadable is true in the page if the first element of a selector is shown, and not cut.
func isReadable(selector string) string {
	return fmt.Sprintf(`(e => String(e.offsetWidth > 0 && e.scrollWidth <= e.clientWidth + 1 && e.getBoundingClientRect().right <= innerWidth))(document.querySelector(%q))`, selector)
}

func TestReportWhereRoomIsShort(t *testing.T) {
	logs := t.TempDir()
	for n, pod := range []string{"7f9c4", "81d2a"} {
		folder := harness.MakeDir(t, logs, "kube-system_kube-apiserver-control-plane-eu-west-"+pod+"_0123456789abcdef0123456789abcdef")
		block := reportBlock(n, time.Date(2025, 3, 14, 9, 26, 53, 0, time.UTC), time.Duration(2-n)*time.Second, "kubectl")
		harness.WriteFile(t, harness.MakeDir(t, folder, "kube-apiserver"), "0.log", block)
	}
	longNames, recording, tab := writeReport(t, logs), writeReport(t, recordingOf129...), newReportTab(t)
	for width, panel := range map[int64]string{400: "", 1440: "&trace=928708eeabc44f99ac59b2fa5013d098"} {
		t.Logf("at %d px", width)
		tab.do(chromedp.EmulateViewport(width, 900))
		tab.open(longNames)
		tab.shows(".lanes .heading b", `^\S*control-plane-eu-west-7f9c4\|\S*control-plane-eu-west-81d2a$`)
		tab.await(isReadable(".lanes .heading b"), "true")
		tab.shows(reportCells+".server", `^…7f9c4 \|…81d2a $`)
		tab.await(isReadable(reportCells+".server"), "true")

		tab.open(recording + "#search=status:500" + panel)
		tab.shows(reportCells+".start", "^25 Dec 10:2")
		tab.await(isReadable(reportCells+".start"), "true")
		tab.await(isReadable(reportCells+".status:has(.failed)"), "true")
		tab.await("String(document.documentElement.scrollWidth <= innerWidth)", "true")
	}
}

func TestReportDetails(t *testing.T) {
	page, tab := writeReport(t, recordingOf129...), newReportTab(t)
	openFirst := func(hash string) {
		t.Helper()
		tab.open(page + hash)
		tab.press(".table", kb.Enter)
	}

	t.Log("an audit event says that it is abridged, and its status once")
	openFirst("#search=status:500")
	tab.shows(".panel figcaption", `audit\.log\.gz:\d+ Abridged`)
	if facts := tab.shows(".panel dd", `\|500\b`); strings.Contains(facts, "500 500") {
		t.Errorf("the status is doubled: %s", facts)
	}

	t.Log("a webhook's call, and its step, name it")
	openFirst("#search=webhook:inject.rig.example.com&cause=webhook")
	tab.shows(".span summary", `Call mutating webhook inject\.rig\.example\.com`)

	t.Log("startups can be sorted, and have their log lines")
	tab.open(page)
	totals := ".startups tbody td:nth-child(4)"
	tab.shows(totals, `^17\.2s.*\|5\.\d\ds$`)
	tab.click(".startups button[value=total]")
	tab.await("location.hash", "startups=-total")
	tab.click(".startups button[value=total]")
	tab.shows(totals, `^5\.\d\ds\|17\.2s`)
	tab.click(".startups tbody button")
	tab.shows(".panel pre", "Serving securely on")

	t.Log("local time names its zone")
	tab.open(page + "#zone=local")
	tab.shows("button[value=local]", `^Local \(UTC\+05:30\)$`)
	tab.shows(".ruler .labels", `^UTC\+05:30`)
}

func TestReportThatIsCutSaysSo(t *testing.T) {
	page, tab := writeReport(t, recordingOf129...), newReportTab(t)
	path := strings.TrimPrefix(page, "file://")
	whole := harness.ReadFile(t, path)
	for _, element := range []string{`<style>`, `<script type="module">`, `class="index">`, `class="waterfalls">`} {
		t.Log("inside", element)
		if err := os.WriteFile(path, []byte(whole[:strings.Index(whole, element)+500]), 0o600); err != nil {
			t.Fatal(err)
		}
		tab.do(chromedp.Navigate("about:blank"), chromedp.Navigate(page))
		tab.await("document.body.innerText", "cut short")
	}
	tab.takeComplaints() // half a style does not have the hash that the policy allows
}
