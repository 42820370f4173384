package batch

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	st "github.com/klogspan/klogspan/internal/testkit/sourcetest"
	"github.com/klogspan/klogspan/spans"
)

func TestWhatWasNotSeenIsListed(t *testing.T) {
	const (
		line = "I0314 09:26:54.000000       1 server.go:1] hello\n"
		uid  = "_0c1f6e1d9a7b4c55a1d2e3f405162738/"
	)
	dir := t.TempDir()
	file := func(name, text string) st.File { return st.File{Name: name, Data: []byte(text)} }
	st.Write(dir,
		file("named/notes.txt", "some words\n"), file("named/nothing.log", ""),
		file("bundle/README", "some words\n"), file("bundle/cp-1/etcd.log", ""), file("bundle/system.journal", "LPKSHHRH"),
		file("bundle/kube-system_kube-apiserver-cp-1"+uid+"kube-apiserver/0.log", "starting\n"),
		file("bundle/kube-system_kube-apiserver-cp-1"+uid+"kube-apiserver/1.log", line),
		file("bundle/kube-system_kube-apiserver-cp-2"+uid+"kube-apiserver/0.log", "some words\n"),
		file("bundle/klogspan-bundle.json", `{"klogspan_bundle": 1, "unfetched": [{"name": "kube-system/etcd-cp-3", "service": "etcd", "node": "cp-3"}]}`),
	)
	job := Job{Stderr: io.Discard}
	for _, path := range []string{"named/notes.txt", "named/nothing.log", "kube-scheduler.log", "bundle"} {
		job.Paths = append(job.Paths, filepath.Join(dir, path))
	}
	summary, err := Read(t.Context(), job, func(*spans.Trace) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, u := range summary.Unseen {
		got = append(got, strings.TrimSpace(fmt.Sprintln(u.Why, filepath.Base(u.Name), u.Service, u.Node)))
	}
	want := []string{
		"skipped 0.log kube-apiserver cp-2", "skipped system.journal", "unreadable kube-scheduler.log kube-scheduler",
		"skipped notes.txt", "skipped nothing.log", "unfetched etcd-cp-3 etcd cp-3",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	quietEtcd := slices.ContainsFunc(summary.Logs, func(log spans.Log) bool { return log.Kind == spans.LogEtcd && log.Lines == 0 })
	if !quietEtcd || summary.Files != 2 || summary.Failed != 1 {
		t.Errorf("%d logs and %d failures: %+v", summary.Files, summary.Failed, summary.Logs)
	}
}
