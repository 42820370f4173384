package cluster

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"
)

const (
	eventSize = 1000
	auditFile = "a/kube-apiserver/audit/audit.log"
)

var auditFlags = []string{"sh", "-c", "exec kube-apiserver --audit-log-path=/var/log/kube-apiserver/audit.log"}

// events returns n audit events of eventSize bytes, one a second.
func events(from time.Time, n int) string {
	var log strings.Builder
	for i := range n {
		end := fmt.Sprintf(`","stageTimestamp":%q}`+"\n", from.Add(time.Duration(i)*time.Second).Format("2006-01-02T15:04:05.000000Z"))
		log.WriteString(`{"requestURI":"` + strings.Repeat("x", eventSize-len(end)-len(`{"requestURI":"`)) + end)
	}
	return log.String()
}

func auditFiles(live string) fstest.MapFS {
	return fstest.MapFS{"kube-apiserver/audit.log": {Data: []byte(live)}}
}

func before(seconds int) time.Time { return since.Add(-time.Duration(seconds) * time.Second) }

type countingWriter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

func TestAuditLogIsFetchedFromSince(t *testing.T) {
	for _, c := range []struct{ older, newer int }{{0, 0}, {0, 5}, {5, 0}, {5, 5}, {9000, 0}, {9000, 10}, {9000, 1048}, {9000, 1049}, {100, 3000}} {
		for _, ranges := range []bool{true, false} {
			want := events(since, c.newer)
			files := kubeadm(auditFlags, "a")
			files.varLog = auditFiles(events(before(c.older), c.older) + want)
			var sent atomic.Int64
			api := &fakeAPI{intercept: func(w http.ResponseWriter, r *http.Request) bool {
				if !ranges {
					r.Header.Del("Range")
				}
				files.ServeHTTP(countingWriter{w, &sent}, r)
				return true
			}}
			logs, missing, _ := fetch(t, api.start(t))
			if logs[auditFile] != want || missing != "" {
				t.Errorf("%+v, ranges %t: got %d bytes, want %d; missing %s", c, ranges, len(logs[auditFile]), len(want), missing)
			}
			if most := int64(2*len(want) + 2*firstStep); ranges && sent.Load() > most {
				t.Errorf("%+v: %d bytes were sent, want at most %d", c, sent.Load(), most)
			}
		}
	}
}

func TestRotatedAuditFiles(t *testing.T) {
	api := kubeadm(auditFlags, "a")
	live := events(since.Add(20*time.Second), 10)
	api.varLog = auditFiles(live)
	api.varLog["kube-apiserver/audit-2025-03-14T09-00-20.000.log.gz"] = &fstest.MapFile{Data: []byte("compressed")}
	api.varLog["kube-apiserver/audit-2025-03-14T09-00-10.000.log"] = &fstest.MapFile{Data: []byte(events(before(10), 20))}
	api.varLog["kube-apiserver/audit-2025-03-14T08-59-50.000.log"] = &fstest.MapFile{Data: []byte(events(before(20), 10))}
	api.varLog["kube-apiserver/termination.log"] = &fstest.MapFile{Data: []byte("other")}
	logs, missing, _ := fetch(t, api.start(t))
	for name, want := range map[string]string{
		"audit.log": live, "audit-2025-03-14T09-00-20.000.log.gz": "compressed", "audit-2025-03-14T09-00-10.000.log": events(since, 10),
	} {
		if got := logs["a/kube-apiserver/audit/"+name]; got != want {
			t.Errorf("%s has %d bytes, want %d", name, len(got), len(want))
		}
	}
	if missing != "" || api.count("08-59-50")+api.count("termination") > 0 {
		t.Errorf("missing %s; requests %q", missing, api.requests)
	}
}

func TestACompressedRotationOfUnknownSizeIsNotCutInSilence(t *testing.T) {
	api := kubeadm(auditFlags, "a")
	api.varLog = auditFiles(events(since.Add(time.Minute), 1))
	api.varLog["kube-apiserver/audit-2025-03-14T09-00-20.000.log.gz"] = &fstest.MapFile{}
	api.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		isRotation := strings.HasSuffix(r.URL.Path, ".gz")
		if isRotation {
			_ = http.NewResponseController(w).Flush()
			fmt.Fprint(w, strings.Repeat("x", 2*eventSize))
		}
		return isRotation
	}
	req := api.start(t)
	req.MaxSize = 2 * eventSize
	_, missing, _ := fetch(t, req)
	mustSay(t, missing, "000.log.gz was cut short")
}

func TestALargeAuditLogKeepsItsNewestEvents(t *testing.T) {
	api := kubeadm(auditFlags, "a")
	api.varLog = auditFiles(events(since, 100))
	req := api.start(t)
	req.MaxSize = 10*eventSize + eventSize/2
	logs, missing, failed := fetch(t, req)
	if want := events(since.Add(90*time.Second), 10); logs[auditFile] != want || failed != 0 {
		t.Errorf("got %d bytes, want %d; %d failed", len(logs[auditFile]), len(want), failed)
	}
	mustSay(t, missing, "a:/var/log/kube-apiserver/audit.log: only its newest 10.5 kB were fetched")
}

func TestAuditLogsThatAreNotAskedFor(t *testing.T) {
	for path, want := range map[string]string{
		"-":                          "",
		"/data/audit.log":            "a:/var/lib/data/audit.log: the kubelet serves only /var/log",
		"/var/log/audit.log":         "it is written inside the container",
		"/var/log/kube-apiserver/a?": "copy the file from the node",
		"/var/log/kube-apiserver/../../../etc/hosts": "a:/etc/hosts: it is written inside the container",
	} {
		api := kubeadm([]string{"--audit-log-path", path}, "a")
		_, missing, failed := fetch(t, api.start(t))
		mustSay(t, missing, want)
		if api.count("/proxy/") > 0 || failed > 0 || want == "" && missing != "" {
			t.Errorf("%s: %d failed; missing %s; requests %q", path, failed, missing, api.requests)
		}
	}
}

// FuzzSkipOlder checks that, whatever a node serves, only whole lines are skipped.
func FuzzSkipOlder(f *testing.F) {
	f.Add(`{"stageTimestamp":"2025-03-14T08:00:00Z"}`+"\n"+`{"stageTimestamp":"2025-03-14T10:00:00Z"}`, false)
	f.Fuzz(func(t *testing.T, text string, midLine bool) {
		lines := bufio.NewReaderSize(strings.NewReader(text), 64)
		_, err := skipOlder(lines, since, midLine)
		rest, _ := io.ReadAll(lines)
		startsAtLine := len(rest) == 0 || strings.HasSuffix("\n"+text, "\n"+string(rest))
		if err != nil || !startsAtLine {
			t.Fatalf("%q is left, with the error %v", rest, err)
		}
	})
}
