package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

// firefoxSettings keep Firefox from any network but its own port for Marionette.
const firefoxSettings = `user_pref("marionette.port", %s);
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.manage-offline-status", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("app.normandy.enabled", false);
user_pref("app.shield.optoutstudies.enabled", false);
user_pref("nimbus.rollouts.enabled", false);
user_pref("app.update.enabled", false);
`

// A firefox is driven through Marionette, its own protocol: each message is a
// length, a colon, and that many bytes of JSON.
type firefox struct {
	t    *testing.T
	conn net.Conn
	in   *bufio.Reader
}

func newFirefox(t *testing.T) *firefox {
	profile, address := t.TempDir(), harness.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	harness.WriteFile(t, profile, "user.js", fmt.Sprintf(firefoxSettings, port))
	harness.Start(t, filepath.Join(t.TempDir(), "firefox.log"), harness.Program(t, "firefox-esr"),
		"--headless", "--offline", "--no-remote", "--marionette", "--profile", profile)

	f := &firefox{t: t}
	harness.Eventually(t, "Firefox to listen", func() (err error) {
		f.conn, err = net.Dial("tcp", address)
		return err
	})
	f.in = bufio.NewReader(f.conn)
	f.read() // its greeting
	f.call("WebDriver:NewSession", map[string]any{})
	t.Cleanup(func() {
		// Firefox closes the connection when it has stopped writing to the profile, which can then be removed.
		f.call("Marionette:Quit", map[string]any{})
		_, _ = io.Copy(io.Discard, f.in)
		f.conn.Close()
	})
	return f
}

func (f *firefox) read() []byte {
	f.t.Helper()
	if err := f.conn.SetDeadline(time.Now().Add(3 * time.Minute)); err != nil {
		f.t.Fatal(err)
	}
	var length int
	if _, err := fmt.Fscanf(f.in, "%d:", &length); err != nil {
		f.t.Fatal(err)
	}
	message := make([]byte, length)
	if _, err := io.ReadFull(f.in, message); err != nil {
		f.t.Fatal(err)
	}
	return message
}

// call runs a command, and returns its result as JSON.
func (f *firefox) call(command string, params map[string]any) string {
	f.t.Helper()
	request, _ := json.Marshal([]any{0, 1, command, params})
	fmt.Fprintf(f.conn, "%d:%s", len(request), request)
	var reply [4]json.RawMessage // its type, its number, an error and a result
	if err := json.Unmarshal(f.read(), &reply); err != nil || string(reply[2]) != "null" {
		f.t.Fatalf("%s: %v %s", command, err, reply[2])
	}
	return string(reply[3])
}

// await runs a function's body in the page until the JSON of its result matches a pattern.
func (f *firefox) await(body, pattern string) {
	f.t.Helper()
	harness.Eventually(f.t, body, func() error {
		value := f.call("WebDriver:ExecuteScript", map[string]any{"script": body})
		if !regexp.MustCompile(pattern).MatchString(value) {
			return fmt.Errorf("%s does not match %q", value, pattern)
		}
		return nil
	})
}

func (f *firefox) shows(selector, pattern string) {
	f.t.Helper()
	f.await(fmt.Sprintf("return [...document.querySelectorAll(%q)].map(e => e.textContent).join()", selector), pattern)
}

func TestReportInFirefox(t *testing.T) {
	page := writeReport(t, recordingOf129...)
	f := newFirefox(t)
	f.call("WebDriver:Navigate", map[string]any{"url": page + "#search=Trace[1739914962]:+[2.164768834s]"})
	f.shows(".verdict .next", "Next step.+")
	f.shows(".ranking.users", "shop:widget-operator")

	t.Log("the styles apply under the page's policy, and the timeline is drawn")
	f.await(`return getComputedStyle(document.querySelector(".diagnosis")).display`, `"grid"`)
	f.await(`const canvas = document.querySelector("canvas");
		const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
		const storage = getComputedStyle(canvas).getPropertyValue("--storage").match(/\w\w/g).map(hex => parseInt(hex, 16));
		return pixels.some((_, at) => at % 4 === 0 && storage.every((value, i) => Math.abs(pixels[at + i] - value) < 3))`, "true")

	t.Log("the log lines are searched, and a row opens its waterfall")
	f.shows("button[value=requests]", `"Requests 1"`)
	f.await(`document.querySelector("[role=rowgroup] > div").click(); return true`, "true")
	f.shows(".panel pre", regexp.QuoteMeta("[2.164768834s] END"))
	f.call("WebDriver:Back", map[string]any{})
	f.shows(".panel", `"value":""`)
}
