//go:build linux

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// These are the logs that an incident leaves. Each is a folder, and its size is a count.
var (
	storm     = input{title: "Storm", file: "storm", count: 200_000, fill: writeStorm}
	crashLoop = input{title: "Crash loop", file: "crash-loop", count: 1500, fill: writeCrashLoop}
	refusals  = input{title: "Dead webhook", file: "refusals", count: 10_000, fill: writeRefusals}
)

// writeStorm logs one long stall at 200 requests a second. Every request is slow,
// and has both a block and an audit event.
func writeStorm(folder string, requests int) error {
	return writeBothLogs(folder, requests, func(t *traffic, _ int) (klog, audit []byte) {
		r := t.next()
		r.end = firstRequest.Add(time.Duration(t.count) * 5 * time.Millisecond)
		r.latency = t.between(time.Second, 9*time.Second)
		return blockLines(nil, t, r), auditLine(nil, t, r)
	})
}

// writeRefusals logs a fail-closed webhook that refuses 100 requests a second.
func writeRefusals(folder string, requests int) error {
	const refusal = `failed calling webhook "h.example.com": failed to call webhook: Post "https://h.svc:443/x": dial tcp 10.0.0.7:443: connect: connection refused`
	return writeBothLogs(folder, requests, func(t *traffic, n int) (klog, audit []byte) {
		r := t.next()
		r.call, r.status, r.message = &createPod, 500, refusal
		r.end, r.latency = firstRequest.Add(time.Duration(n)*10*time.Millisecond), 3*time.Millisecond
		line := headerAt(nil, 'W', r.end.Add(-time.Millisecond), "dispatcher.go:217")
		return append(line, "Failed calling webhook, failing closed h.example.com: "+refusal+"\n"...), auditLine(nil, t, r)
	})
}

func writeBothLogs(folder string, requests int, lines func(t *traffic, n int) (klog, audit []byte)) error {
	for i, name := range []string{"apiserver.log", "audit.log"} {
		err := writeFile(filepath.Join(folder, name), func(out *bufio.Writer) {
			t := newTraffic(0, 0)
			for n := range requests {
				klog, audit := lines(t, n)
				_, _ = out.Write([][]byte{klog, audit}[i]) // Flush reports a failure
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// writeCrashLoop leaves one file for each start of an apiserver that cannot reach etcd, as the kubelet does.
func writeCrashLoop(folder string, starts int) error {
	const container = "kube-system_kube-apiserver-cp1_0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a/kube-apiserver"
	lines := []struct {
		severity byte
		after    time.Duration
		text     string
	}{
		{'I', 0, "external host was not specified, using 10.0.0.1"},
		{'I', 10 * time.Millisecond, "Version: v1.29.4"},
		{'I', 500 * time.Millisecond, "Using reconciler: lease"},
		{'W', time.Second, `[core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", }. Err: dial tcp 127.0.0.1:2379: connect: connection refused`},
		{'F', 20 * time.Second, "Error creating leases: context deadline exceeded"},
	}
	for n := range starts {
		began := firstRequest.Add(time.Duration(n) * 5 * time.Minute)
		err := writeFile(filepath.Join(folder, container, fmt.Sprint(n, ".log")), func(out *bufio.Writer) {
			for _, line := range lines {
				at := began.Add(line.after)
				_, _ = out.Write(cri(nil, append(headerAt(nil, line.severity, at, "server.go:148"), line.text+"\n"...), at))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func writeFile(path string, write func(*bufio.Writer)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	write(out)
	return cmp.Or(out.Flush(), file.Close())
}
