package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

// writeReport runs klogspan report, and returns the page's address.
func writeReport(t testing.TB, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	harness.Run(t, append([]string{"report", "--output", path}, args...)...)
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

// A reportTab is a report in its own Chromium. Its test fails if anything
// reaches the console, or if the page asks for anything but itself.
type reportTab struct {
	t     testing.TB
	ctx   context.Context
	close context.CancelFunc

	mu         sync.Mutex
	complaints []string
}

func newReportTab(t testing.TB) *reportTab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(harness.Program(t, "chromium")),
		chromedp.WindowSize(1440, 1100),
		chromedp.Env("TZ=Asia/Kolkata"),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root
		chromedp.WSURLReadTimeout(2*time.Minute),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	tab := &reportTab{t: t, ctx: ctx, close: cancel}
	err := chromedp.Listen(ctx, func(event any) {
		if e, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasSuffix(e.Request.URL, "/report.html") {
			tab.complain("request: " + e.Request.URL)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	console := chromedp.Console(ctx)
	go func() {
		for message, err := range console {
			if err == nil {
				tab.complain("console: " + message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		if complaints := tab.takeComplaints(); complaints != "" {
			t.Error(complaints)
		}
	})
	return tab
}

func (tab *reportTab) complain(text string) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	tab.complaints = append(tab.complaints, text)
}

func (tab *reportTab) takeComplaints() string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	all := strings.Join(tab.complaints, "\n")
	tab.complaints = nil
	return all
}

func (tab *reportTab) do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		tab.t.Fatal(err)
	}
}

// open loads an address afresh, as someone who was sent it would.
func (tab *reportTab) open(address string) {
	tab.t.Helper()
	tab.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address), chromedp.WaitReady(chromedp.CSS(".verdict")))
}

func (tab *reportTab) click(selector string) {
	tab.t.Helper()
	tab.do(chromedp.Click(chromedp.CSS(selector)))
}

func (tab *reportTab) press(selector, keys string) {
	tab.t.Helper()
	tab.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

// reportValue evaluates an expression in the page, and awaits it.
func reportValue[T any](tab *reportTab, expression string) T {
	tab.t.Helper()
	value, err := chromedp.Run(tab.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		tab.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await waits until an expression's value matches a pattern, and returns it.
func (tab *reportTab) await(expression, pattern string) (value string) {
	tab.t.Helper()
	harness.Eventually(tab.t, expression, func() error {
		if value = reportValue[string](tab, expression); !regexp.MustCompile(pattern).MatchString(value) {
			return fmt.Errorf("%q does not match %q", value, pattern)
		}
		return nil
	})
	return value
}

// shows waits until the texts of a selector's elements, joined by "|", match a pattern.
func (tab *reportTab) shows(selector, pattern string) string {
	tab.t.Helper()
	quoted, _ := json.Marshal(selector)
	return tab.await(fmt.Sprintf(`[...document.querySelectorAll(%s)].map(e => e.textContent).join("|")`, quoted), pattern)
}

// lists waits until the selection has this many requests.
func (tab *reportTab) lists(requests string) {
	tab.t.Helper()
	tab.shows(`button[value=requests]`, "^Requests "+requests+"$")
}

// centre returns the middle of an element in the window.
func (tab *reportTab) centre(selector string) (x, y float64) {
	tab.t.Helper()
	tab.do(chromedp.ScrollIntoView(chromedp.CSS(selector)))
	box := reportValue[struct{ X, Y, Width, Height float64 }](tab, fmt.Sprintf(`document.querySelector(%q).getBoundingClientRect().toJSON()`, selector))
	return box.X + box.Width/2, box.Y + box.Height/2
}
