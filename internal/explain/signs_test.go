package explain_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/k8s"
)

// A signCase is some logs, and the verdict that they should get.
type signCase struct {
	logs   logs
	status explain.Status
	// cause is the first diagnosis's, and says is in its story.
	cause k8s.RootCause
	says  string
	// problems is how many diagnoses are not harmless, if that is more than one.
	problems int
}

func checkSignCases(t *testing.T, cases map[string]signCase) {
	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			r := explainLogs(t, want.logs)
			problems := r.Problems()
			if r.Status != want.status || len(problems) > max(1, want.problems) {
				t.Fatalf("want %s, got %s", want.status, describe(r))
			}
			if want.cause != "" && (problems[0].RootCause != want.cause || !strings.Contains(story(problems[0]), want.says)) {
				t.Errorf("want %s with %q, got %s", want.cause, want.says, describe(r))
			}
		})
	}
}

// healthyServer is the log of an apiserver that starts, and is still there after an hour.
func healthyServer() []string {
	return append(start(0, 2000), ready(3000), klog("I", 3_600_000, "quota admission added evaluator for: kites"))
}

func inJournal(writer string, ms int, message string) string {
	return at(ms).Format("2006-01-02T15:04:05-0700") + " cp-1 " + writer + "[9]: " + message
}

func TestOtherProgramsDoNotSpeakForTheControlPlane(t *testing.T) {
	const (
		missing   = `"command failed" err="open /etc/tally/tls.crt: no such file or directory"`
		untrusted = `Failed to watch *v1.Node: Get "https://192.0.2.9:6443/api/v1/nodes": x509: certificate signed by unknown authority`
		dial      = `[core] grpc: addrConn.createTransport failed to connect to {Addr: "%[1]s", }. Err: dial tcp %[1]s: connect: connection refused`
	)
	beside := func(more logs) logs {
		all := logs{"kube-apiserver": healthyServer()}
		maps.Copy(all, more)
		return all
	}
	unnamed, operators := logs{}, logs{}
	for i := range 12 {
		lines := []string{klog("I", 0, "hello"), klog("F", 600_000+i*5000, missing), klog("F", 900_000+i*5000, "leaderelection lost")}
		unnamed[fmt.Sprintf("tally%c", 'a'+i)] = lines
		operators[fmt.Sprintf("toys_tally-%d_%032d/tally%[1]d/0", i, i)] = lines
	}
	checkSignCases(t, map[string]signCase{
		"one log with no name may be the control plane's": {
			logs: beside(logs{"saved": {klog("F", 600_000, missing)}}), status: explain.StatusFailing, cause: k8s.Configuration,
		},
		"a dozen are from a bundle":       {logs: beside(unnamed), status: explain.StatusMinor},
		"operators' deaths are told once": {logs: beside(operators), status: explain.StatusMinor},
		"the kubelet's death is told by itself": {
			logs: beside(logs{"kubelet": {klog("F", 600_000, missing)}}), status: explain.StatusMinor, cause: k8s.Configuration,
		},
		"a bystander does not trust the apiserver": {
			logs: beside(logs{"coredns": every(600_000, 3_600_000, 20_000, repeat("E", untrusted))}), status: explain.StatusMinor, cause: k8s.Unknown,
		},
		"the scheduler does not, for half a minute": {
			logs:   beside(logs{"kube-scheduler": every(600_000, 630_000, 1000, repeat("E", untrusted))}),
			status: explain.StatusMinor, cause: k8s.Certificate,
		},
		"the scheduler never does": {
			logs:   beside(logs{"kube-scheduler": every(600_000, 3_600_000, 20_000, repeat("E", untrusted))}),
			status: explain.StatusDegraded, cause: k8s.Certificate,
		},
		"an operator's death does not bring its other errors with it": {
			logs: beside(logs{
				"kube-scheduler": every(600_000, 630_000, 1000, repeat("E", untrusted)),
				"coredns":        {klog("F", 610_000, "leaderelection lost"), klog("F", 900_000, "out of ink"), klog("F", 1_200_000, "out of ink")},
			}),
			status: explain.StatusMinor, cause: k8s.Certificate, problems: 2,
		},
		"minikube's own tries": {
			logs: logs{"dump": slices.Concat(
				[]string{"==> Last Start <=="}, every(600_000, 900_000, 5000, repeat("E", untrusted)),
				[]string{"==> kube-apiserver [0a1b2c3d] <=="}, healthyServer())},
			status: explain.StatusOK,
		},
		"RKE2 keeps dialling the etcd that it ran for a moment": {
			logs: logs{"rke2-server": every(0, 900_000, 20_000, repeat("W", fmt.Sprintf(dial, "127.0.0.1:2399")))}, status: explain.StatusMinor,
		},
		"a port that only begins as a collector's does": {
			logs:   logs{"cp1": every(0, 900_000, 20_000, repeat("W", fmt.Sprintf(dial, "127.0.0.1:43170")))},
			status: explain.StatusFailing, cause: k8s.EtcdUnreachable,
		},
	})
}

func TestBrokenControlPlanesAreNotCleared(t *testing.T) {
	const (
		notStarted = `"Error syncing pod, skipping" err="failed to \"StartContainer\" for \"etcd\" with ErrImagePull: \"no such tag\"" pod="%s/etcd-cp-1" podUID="5d1e"`
		hangs      = `v1.kites.example.com failed with: failing or missing response from https://10.96.7.7:443/apis: context deadline exceeded`
		noLease    = `error retrieving resource lock kube-system/kube-scheduler: Get "https://192.0.2.9:6443/apis/x": Forbidden`
		learners   = `"msg":"Validation on configuration change failed","error":"membership: too many learner members in cluster"`
		webhook    = `Failed calling webhook, failing closed p.example.com: failed calling webhook "p.example.com": Post "https://p.guard.svc:443/": no endpoints available`
	)
	hello := klog("I", 0, "hello")
	checkSignCases(t, map[string]signCase{
		"a static pod's image cannot be pulled": {
			logs:   logs{"kubelet": every(0, 90_000, 12_000, repeat("E", fmt.Sprintf(notStarted, "kube-system")))},
			status: explain.StatusFailing, cause: k8s.Configuration, says: "cannot start etcd",
		},
		"a workload's is its own trouble": {
			logs:   logs{"kube-apiserver": healthyServer(), "kubelet": every(0, 90_000, 12_000, repeat("E", fmt.Sprintf(notStarted, "toys")))},
			status: explain.StatusOK,
		},
		"a few errors that are all there is": {
			logs: logs{"cp1": every(0, 3000, 1000, repeat("W", refused))}, status: explain.StatusDegraded, cause: k8s.EtcdUnreachable,
		},
		"a fault that begins as the logs end": {
			logs:   logs{"kube-apiserver": append(healthyServer(), klog("E", 3_601_000, hangs))},
			status: explain.StatusMinor, cause: k8s.AggregatedAPI,
		},
		"a scheduler that never gets its lease": {
			logs: logs{"kube-scheduler": every(0, 90_000, 3000, repeat("E", noLease))}, status: explain.StatusDegraded,
		},
		"an old scheduler's bare error": {
			logs:   logs{"kube-scheduler": {hello, "failed to create listener: listen tcp 0.0.0.0:7259: bind: address already in use"}},
			status: explain.StatusFailing, cause: k8s.PortInUse,
		},
		"a fatal signal": {
			logs: logs{"kube-apiserver": {hello, "SIGSEGV: segmentation violation"}}, status: explain.StatusFailing, cause: k8s.Unknown, says: "SIGSEGV",
		},
		"k0s gives up": {
			logs: logs{"journal": {inJournal("k0s", 0, "Error: out of ink")}}, status: explain.StatusFailing, cause: k8s.Unknown, says: "out of ink",
		},
		"a snap's apiserver is no bystander": {
			logs:   logs{"journal": {inJournal("k8s.kube-apiserver", 0, klog("F", 0, "out of ink")), inJournal("etcd", 0, etcdLine(0, `"msg":"hello"`))}},
			status: explain.StatusFailing, cause: k8s.Unknown, says: "kube-apiserver died",
		},
		"a unit that aborts": {
			logs: logs{"journal": {
				inJournal("etcd", 0, etcdLine(0, `"msg":"hello"`)), inJournal("systemd", 1000, "etcd.service: Main process exited, code=killed, status=6/ABRT"),
			}},
			status: explain.StatusFailing, cause: k8s.Unknown, says: "6/ABRT",
		},
		"two fatal lines are one exit": {
			logs:   logs{"kube-scheduler": {hello, "Error: unknown flag: --kite", klog("F", 10, "unknown flag: --kite")}},
			status: explain.StatusFailing, cause: k8s.Configuration, says: "kube-scheduler exited: ",
		},
		"a learner that must wait its turn": {
			logs: logs{"etcd": {etcdLine(0, learners), etcdLine(600_000, `"msg":"hello"`)}}, status: explain.StatusMinor, cause: k8s.EtcdMembership,
		},
		"a learner that never gets in": {
			logs:   logs{"etcd": append([]string{etcdLine(0, learners)}, every(5000, 600_000, 5000, peerDown)...)},
			status: explain.StatusFailing, cause: k8s.EtcdMembership, says: "too many learners",
		},
		"kubectl is advised with the way to use it": {
			logs: logs{"kube-apiserver": slices.Concat(start(0, 2000), every(3000, 60_000, 1000, repeat("W", webhook)),
				[]string{klog("F", 62_000, `PostStartHook "repair" failed: timed out waiting for the condition`)})},
			status: explain.StatusFailing, cause: k8s.AdmissionWebhook, says: "--server",
		},
	})
}

func TestPastedLines(t *testing.T) {
	const (
		noAPI     = `Failed to watch *v1.Node: Get "https://192.0.2.9:6443/api/v1/nodes": dial tcp 192.0.2.9:6443: connect: connection refused`
		forbidden = `Failed to watch *v1.Node: nodes is forbidden: User "system:kube-scheduler" cannot list resource "nodes"`
		expired   = `"Unable to authenticate the request" err="x509: certificate has expired or is not yet valid"`
		apiDown   = `v1.kites.example.com failed with: failing or missing response from https://10.96.7.7:443/apis: `
		webhook   = `Failed calling webhook, failing closed p.example.com: failed calling webhook "p.example.com": Post "https://p.guard.svc:443/": `
		handshake = "http: TLS handshake error from 192.0.2.31:40112: "
	)
	thrice := func(level, message string) []string { return every(0, 45_000, 15_000, repeat(level, message)) }
	crashLoop := func(from int, container string) []string {
		const format = `"Error syncing pod, skipping" err="failed to \"StartContainer\" with CrashLoopBackOff" pod="kube-system/%s-cp-1" podUID="5d1e"`
		return every(from, from+60_000, 12_000, repeat("E", fmt.Sprintf(format, container)))
	}
	pasted := func(lines ...string) logs { return logs{"pasted": lines} }
	checkSignCases(t, map[string]signCase{
		"errors to the last line": {logs: pasted(klog("E", 0, expired)), status: explain.StatusDegraded, cause: k8s.Certificate},
		"errors that a start would excuse": {
			logs: pasted(thrice("E", apiDown+"bad status: 503")...), status: explain.StatusDegraded, cause: k8s.AggregatedAPI,
		},
		"errors that may have ended": {
			logs: pasted(klog("E", 0, noAPI), klog("I", 3000, "hello")), status: explain.StatusMinor,
		},
		"errors that ended long before the log": {
			logs: pasted(klog("E", 0, noAPI), klog("I", 600_000, "hello")), status: explain.StatusUnknown,
		},
		"a kubelet's first seconds": {
			logs:   logs{"kubelet": append(every(0, 3000, 500, repeat("E", noAPI)), klog("I", 1000, `"Started kubelet"`))},
			status: explain.StatusUnknown,
		},
		"a kubelet that has run for a while": {logs: logs{"kubelet": every(0, 3000, 500, repeat("E", noAPI))}, status: explain.StatusDegraded},
		"static pods that fall one after another": {
			logs:   logs{"kubelet": slices.Sorted(slices.Values(slices.Concat(crashLoop(0, "kube-scheduler"), crashLoop(1000, "kube-apiserver"), crashLoop(2000, "etcd"))))},
			status: explain.StatusDegraded, cause: k8s.Unknown, says: "etcd is in a crash loop",
		},
		"a scheduler's first seconds": {logs: pasted(every(0, 3000, 500, repeat("E", forbidden))...), status: explain.StatusUnknown},
		"a scheduler of another release": {
			logs:   pasted(thrice("E", "Failed to watch *v1beta1.Kite: the server could not find the requested resource")...),
			status: explain.StatusDegraded, cause: k8s.Configuration, says: "v1beta1.Kite",
		},
		"a controller manager that gives up": {
			logs:   pasted(klog("E", 0, `"Error starting controllers" err="open /etc/tally/signer.crt: no such file or directory"`)),
			status: explain.StatusFailing, cause: k8s.Configuration, says: "signer.crt",
		},
		"an aggregated API with no tunnel to it": {
			logs: pasted(thrice("E", apiDown+"No agent available")...), status: explain.StatusDegraded, cause: k8s.NodeTunnel,
		},
		"a webhook with none": {logs: pasted(thrice("W", webhook+"No agent available")...), status: explain.StatusDegraded, cause: k8s.NodeTunnel},
		"a client that does not trust the server": {
			logs: pasted(thrice("I", handshake+"remote error: tls: bad certificate")...), status: explain.StatusMinor, cause: k8s.Certificate,
		},
		"a load balancer's checks": {logs: pasted(thrice("I", handshake+"EOF")...), status: explain.StatusUnknown},
		"etcd's own write times out": {
			logs:   logs{"etcd": {`2025-03-14 09:00:00.000000 W | etcdserver: failed to revoke 1f0c9a7be3d24410 ("etcdserver: request timed out")`}},
			status: explain.StatusDegraded, cause: k8s.Storage,
		},
	})
}

// OpenShift keeps such a log. The server was up between its stops, although no line shows it.
func TestALogOfOnlyStopsShowsNoLongOutage(t *testing.T) {
	stops := every(0, 3_600_000, 900_000, repeat("I", shutdown))
	checkSignCases(t, map[string]signCase{"then a start": {
		logs: logs{"kube-apiserver": slices.Concat(stops, start(2_703_000, 2_705_000), []string{ready(2_706_000)})}, status: explain.StatusOK,
	}})
}

func TestAdviceSuitsThePlatform(t *testing.T) {
	const expired = `"Unable to authenticate the request" err="x509: certificate has expired or is not yet valid: current time 2025-03-14T09:00:00Z is after 2025-03-01T08:00:00Z"`
	for _, tc := range []struct{ version, message, command, next string }{
		{"v1.29.4", expired, "kubeadm certs check-expiration", "renew"},
		{"v1.29.4+k3s1", expired, "k3s certificate check", "renew"},
		{"v1.29.4-eks-0a1b2c3", expired, "", "renew"},
		{"v1.29.4-eks-0a1b2c3", "cannot write: etcdserver: mvcc: database space exceeded", "", "provider"},
	} {
		server := strings.Replace(strings.Join(healthyServer(), "\n"), "v1.29.4", tc.version, 1)
		r := explainLogs(t, logs{"cp1": append([]string{server}, every(3_700_000, 3_900_000, 5000, repeat("E", tc.message))...)})
		if d := r.Diagnoses[0]; d.Command != tc.command || !strings.Contains(d.Next, tc.next) {
			t.Errorf("%s: want %q and %q, got %s", tc.version, tc.command, tc.next, describe(r))
		}
	}
}

func TestAReleaseWithNoLatenciesIsNamed(t *testing.T) {
	for version, lacks := range map[string]bool{"v1.34.3": true, "v1.34.7": false} {
		server := strings.Replace(strings.Join(healthyServer(), "\n"), "v1.29.4", version, 1)
		r := explainLogs(t, logs{"kube-apiserver": {server}, "audit": {request{600_000, 603_000, "PUT", aPod, "a"}.audit(200)}})
		if strings.Contains(r.Diagnoses[0].Next, "but 1.34.7 does") != lacks {
			t.Errorf("%s: %s", version, describe(r))
		}
	}
}

// FuzzSignsInAnyOrder tells a story in the table's examples and the lines of
// starts and stops. Whatever it is, the result is sound.
func FuzzSignsInAnyOrder(f *testing.F) {
	const exampleTime = "09:14:07"
	inExampleTime := strings.NewReplacer("0314 09:00:00", "0312 "+exampleTime)
	lines := []string{version(0), klog("I", 0, "Serving securely on [::]:6443"), ready(0), klog("I", 0, shutdown), klog("F", 0, "out of ink")}
	lines = slices.Repeat(lines, 8) // so that they come up more often than any one row
	for _, sign := range k8s.Signs {
		lines = append(lines, sign.Example)
	}
	files := []string{"a/kube-apiserver", "a/etcd", "a/kube-scheduler", "a/kubelet", "b/kube-apiserver", "b/etcd", "k3s", "saved"}

	random := rand.NewChaCha8([32]byte{})
	for range 20 {
		steps := make([]byte, 150)
		_, _ = random.Read(steps) // it cannot fail
		f.Add(steps)
	}
	f.Fuzz(func(t *testing.T, steps []byte) {
		written, now := logs{}, epoch
		for step := range slices.Chunk(steps[:min(len(steps), 300)/3*3], 3) {
			file, line, pause := files[int(step[0])%len(files)], lines[int(step[1])%len(lines)], int(step[2]%16)
			now = now.Add(time.Duration(pause*pause) * time.Second)
			written[file] = append(written[file], strings.ReplaceAll(inExampleTime.Replace(line), exampleTime, now.Format(time.TimeOnly)))
		}
		written["coredns"] = []string{inExampleTime.Replace(klog("I", 0, "hello"))} // so that there is a log
		checkSound(t, explainLogs(t, written))
	})
}
