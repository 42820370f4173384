package converter_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

var in2025 = converter.Options{Year: 2025, Zone: time.UTC}

const untilReconciler = `
I0314 09:00:00 external host was not specified, using 192.0.2.5
I0314 09:00:00.1 Version: v1.30.1
I0314 09:00:01 Using reconciler: lease
`

const untilServing = untilReconciler + `I0314 09:00:02 Adding GroupVersion  v1 to ResourceManager
I0314 09:00:03 Serving securely on [::]:6443
I0314 09:00:03.1 Waiting for caches to sync for configmaps
`

const untilPriorityClasses = untilServing + `I0314 09:00:04 Caches are synced for configmaps
I0314 09:00:05 all system priority classes are created successfully or already exist.
`

func TestHowStartupsEnd(t *testing.T) {
	const reset = ` Resetting endpoints for master service "kubernetes" to [192.0.2.5]` + "\n"
	for name, c := range map[string]struct{ log, end, stuckIn, cause string }{
		"at the reset":       {log: untilPriorityClasses + "W0314 09:00:06" + reset + "W0314 09:00:09" + reset, end: "09:00:06"},
		"without one":        {log: untilPriorityClasses + "I0314 09:00:20 quota admission added evaluator for: pods\n", end: "09:00:05"},
		"a peer's reset":     {log: untilPriorityClasses + "W0314 09:00:50" + reset, end: "09:00:05"},
		"an early reset":     {log: strings.Replace(untilPriorityClasses, "I0314 09:00:04", "W0314 09:00:03.5"+reset+"I0314 09:00:04", 1), end: "09:00:05"},
		"a crash much later": {log: untilPriorityClasses + "F0314 09:00:40 boom\n", end: "09:00:05"},
		"etcd is away": {
			log: untilReconciler + "F0314 09:00:21 Error creating leases: context deadline exceeded\n",
			end: "09:00:21", stuckIn: "install APIs", cause: "Error creating leases: context deadline exceeded",
		},
		"a flag is wrong": {
			log: "I0314 09:00:00 external host was not specified, using 192.0.2.5\nE0314 09:00:01 \"command failed\" err=\"no key\"\n",
			end: "09:00:01", stuckIn: "configure", cause: "command failed: no key",
		},
		"an error without klog": {log: untilReconciler + "Error: no etcd\n", end: "09:00:01", stuckIn: "install APIs", cause: "Error: no etcd"},
		"long before serving":   {log: untilReconciler + "W0314 09:20:00 still no etcd\n", end: "09:20:00", stuckIn: "install APIs"},
		"a cache never syncs":   {log: untilServing + "E0314 09:00:30 list failed\nE0314 09:05:00 list failed\n", end: "09:00:30", stuckIn: "become ready"},
		"a hook hangs": {
			log: untilPriorityClasses + "I0314 09:00:40 poststarthook/rbac check failed: readyz\n[-]poststarthook/rbac failed: not finished\n",
			end: "09:00:40", stuckIn: "become ready",
		},
		"a hook gives up": {
			log: untilPriorityClasses + "F0314 09:01:03 PostStartHook \"repair\" failed: timed out\n",
			end: "09:01:03", stuckIn: "become ready", cause: `PostStartHook "repair" failed: timed out`,
		},
		"a cache never loads":          {log: untilPriorityClasses + cacheErrors("secrets", "*core.Secret", 5, 50), end: "09:00:50", stuckIn: "become ready"},
		"a cache loads at last":        {log: untilPriorityClasses + cacheErrors("secrets", "*core.Secret", 5, 9) + "I0314 09:00:50 up\n", end: "09:00:09"},
		"a cache fails later":          {log: untilPriorityClasses + cacheErrors("secrets", "*core.Secret", 30, 50), end: "09:00:05"},
		"a custom resource's does":     {log: untilPriorityClasses + cacheErrors("widgets.a.io", "a.io/v1, Kind=Widget", 5, 50), end: "09:00:05"},
		"etcd fails its check later":   {log: untilPriorityClasses + "I0314 09:00:40 etcd check failed: readyz\n", end: "09:00:05"},
		"an installer's check":         {log: untilPriorityClasses + "I0314 09:00:18 config check failed, nothing to clean up\n", end: "09:00:05"},
		"stopped before it is ready":   {log: untilServing + "I0314 09:00:04" + stop, end: "09:00:04", stuckIn: "become ready"},
		"stopped once it may be ready": {log: untilPriorityClasses + "I0314 09:00:07" + stop, end: "09:00:05"},
		"stopped with a hook pending": {
			log: untilPriorityClasses + "I0314 09:00:07" + stop + "F0314 09:00:07.1 PostStartHook \"rbac\" failed: timed out\n",
			end: "09:00:07", stuckIn: "become ready",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := convertLogs(t, in2025, klogLines(c.log)).one(t, "startup")
			expectTime(t, "end", s.End, "2025-03-14T"+c.end+"Z")
			expect(t, "incomplete", s.Incomplete, c.stuckIn != "")
			expect(t, "stuck in", s.text("klogspan.stuck_in"), c.stuckIn)
			expect(t, "error", s.Error, c.cause)
			expect(t, "stopped", s.Value(model.KeyStopped).AsBool(), c.stuckIn != "" && strings.Contains(c.log, stop))
		})
	}
}

const stop = " Shutting down kubernetes service endpoint reconciler\n"

// cacheErrors returns a failure to load a watch cache for each second of a range.
func cacheErrors(resource, goType string, from, to int) string {
	var log string
	for second := from; second <= to; second++ {
		log += fmt.Sprintf("E0314 09:00:%02d cacher (%s): unexpected ListAndWatch error: failed to list %s: no key\n", second, resource, goType)
	}
	return log
}

func TestAStuckStartupSaysWhatHeldItUp(t *testing.T) {
	r := convertLogs(t, in2025, klogLines(untilServing+cacheErrors("secrets", "*core.Secret", 4, 30)+"F0314 09:00:33 PostStartHook \"rbac\" failed: timed out\n"))
	s := r.one(t, "startup")
	expectList(t, "resources", s.Value(model.KeyStuckResources).AsStringSlice(), "secrets")
	expect(t, "hook", s.text(model.KeyFailedHook), "rbac")
	expect(t, "cache", r.one(t, "sync caches: configmaps").text(model.KeyCache), "configmaps")
}

func TestAShutdownLastsWhileItsProcessLogs(t *testing.T) {
	const stopping = "I0314 08:59:40" + stop + "I0314 08:59:40.1 Stopped listening on [::]:6443\nI0314 08:59:45 Error getting keys\nI0314 08:59:51 Error getting keys\n"
	for name, after := range map[string]string{
		"the log ends":              "",
		"the next process begins":   "W0314 08:59:59.9 Setting GA feature gate" + untilServing,
		"something logs much later": "I0314 09:30:00 hello\n",
	} {
		expect(t, name, convertLogs(t, in2025, klogLines(stopping+after)).one(t, "shutdown").Duration(), 11*time.Second)
	}
}

func TestEveryNoteOfTheSamplesIsAnEventOfItsOwn(t *testing.T) {
	for _, name := range testdataNames(t, "samples/*.log") {
		log := readTestdata(t, "samples", name)
		r := convertLogs(t, converter.Options{}, log)
		for _, words := range []string{"allocated clusterIPs", "quota admission added evaluator", "Skipping API "} {
			lines := 0
			for _, trace := range r.traces {
				for _, e := range trace.Root.Events {
					if strings.HasPrefix(e.Name, words) {
						lines += int(max(1, e.Value(spans.KeyCount).AsInt64()))
						same := strings.Count(strings.ReplaceAll(log, `"`, ""), strings.ReplaceAll(strings.TrimSuffix(e.Name, "…"), `"`, ""))
						expect(t, e.Name+" stands for no other line", e.Value(spans.KeyCount).AsInt64() <= int64(same), true)
					}
				}
			}
			expect(t, name+": "+words, lines, strings.Count(log, words))
		}
	}
}

func TestARestartFinishesAStartupWhoseFirstFileHasGone(t *testing.T) {
	first, second := klogLines(untilReconciler), klogLines("W0314 09:02:00 still no etcd\n")
	rest := klogLines(strings.ReplaceAll(strings.TrimPrefix(untilPriorityClasses, untilReconciler), "09:00:", "09:03:"))
	l := follow(t, converter.Source{Name: "a.1", Log: "a", Modified: fileDate}, converter.Source{Name: "a", Log: "a", Modified: fileDate})
	l.write(0, first)
	l.check(l.inputs[0].Close())
	l.write(1, second)
	l.wait(time.Second)
	l.store()
	l.sources = l.sources[1:]
	l.start()
	l.write(0, (second + rest)[l.sources[0].Resume.Offset:])
	l.wait(2 * time.Minute)

	got, whole := l.one(t, "startup"), convertLogs(t, converter.Options{}, first+second+rest).one(t, "startup")
	if got.ID != whole.ID || !got.Start.Equal(whole.Start) || !got.End.Equal(whole.End) || !got.Incomplete {
		t.Errorf("got %+v, want the ID and the times of %+v, marked incomplete", *got.Span, *whole.Span)
	}
	expect(t, "stuck in", got.text(model.KeyStuckIn), "")
}

// These lines are written from the source of 1.38.
func TestRewordedMarkers(t *testing.T) {
	r := convertLogs(t, in2025, klogLines(`
I0314 09:00:00 "Build information" version="v1.38.0"
I0314 09:00:01 Using reconciler: lease
I0314 09:00:02 Serving securely on [::]:6443
I0314 09:00:02.1 "Waiting" for="caches"
I0314 09:00:02.2 Waiting for something else
I0314 09:00:03.1 "Done waiting" for="caches" instance="a"
I0314 09:00:03.1 "Done waiting" for="caches" instance="b"
I0314 09:00:04 all system priority classes are created successfully or already exist.
`))
	expect(t, "version", r.one(t, "startup").text("service.version"), "v1.38.0")
	expect(t, "incomplete", r.one(t, "startup").Incomplete, false)
	expect(t, "the wait", r.one(t, "sync caches: unnamed").Duration(), time.Second)
}

func TestRestartsAreToldApart(t *testing.T) {
	second := strings.NewReplacer("09:00:0", "09:00:3", "v1.30.1", "v1.31.0").Replace(untilPriorityClasses)
	r := convertLogs(t, in2025, klogLines(untilServing+second))
	ups := r.ofKind(spans.KindStartup)
	if len(ups) != 2 || !ups[0].Incomplete || ups[1].Incomplete {
		t.Fatalf("got %q, want a startup that was cut off and a whole one", r.rootNames())
	}
	expectList(t, "versions", []string{ups[0].text("service.version"), ups[1].text("service.version")}, "v1.30.1", "v1.31.0")
	expect(t, "the first sync is unfinished", r.named("sync caches: configmaps")[0].Incomplete, true)
	expect(t, "API groups", len(r.named("API group: core")), 2)
}

func TestOtherProgramsHaveNoStartup(t *testing.T) {
	r := convertLogs(t, in2025, klogLines(`
I0314 09:00:00 Version: v1.30.1
I0314 09:00:01 Serving securely on 127.0.0.1:10257
E0314 09:30:00 error retrieving resource lock
I0314 09:30:01 failed to renew lease kube-system/kube-controller-manager: timed out waiting for the condition
E0314 09:30:01.1 "leaderelection lost"
`))
	expectList(t, "roots", r.rootNames(), "leader election lost", "lease renewal failed", "lease request failed")
	expect(t, "lease", r.one(t, "lease renewal failed").text("klogspan.field.lease"), "kube-system/kube-controller-manager")
	expectAttributes(t, r.one(t, "leader election lost"), map[attribute.Key]string{"service.name": "kube-controller-manager", "service.version": "v1.30.1"})
	expect(t, "loose", r.stats.LooseEvents, 0)
}

func TestK3sHasOneStartupForItsComponents(t *testing.T) {
	var log string
	for line := range strings.Lines(klogLines(untilPriorityClasses + `I0314 09:00:06 Version: v1.30.1+k3s1
I0314 09:00:07 Serving securely on 127.0.0.1:10257
I0314 09:00:08 Waiting for caches to sync for garbage collector
`)) {
		log += "Mar 14 09:00:00 cp1 k3s[812]: " + line
	}
	log += `Mar 14 09:40:00 cp1 k3s[812]: time="2025-03-14T09:40:00Z" level=fatal msg="leaderelection lost for k3s"` + "\n"
	r := convertLogs(t, converter.Options{}, log)
	s := r.one(t, "startup")
	expectTime(t, "end", s.End, "2025-03-14T09:00:05Z")
	expectAttributes(t, s, map[attribute.Key]string{"service.name": "kube-apiserver", "service.instance.id": "cp1"})
	lost := r.one(t, "leader election lost")
	expect(t, "the service that lost", lost.text("service.name"), "k3s")
	expectTime(t, "when", lost.Start, "2025-03-14T09:40:00Z")
}

func TestStartupFoldsRepeatsAndIsLinkedTo(t *testing.T) {
	var retries string
	for _, n := range []string{"1", "2", "3"} {
		retries += "W0314 09:00:03." + n + " [core] [Channel #" + n + "] grpc: addrConn.createTransport failed: connection refused\n"
	}
	during := requestBlock(1, uuid(1), "/api/v1/nodes/a", instant(t, "2025-03-14T09:00:03Z"), 600*time.Millisecond)
	after := requestBlock(2, uuid(2), "/api/v1/pods/b", instant(t, "2025-03-14T09:00:20Z"), time.Second)
	rest := strings.TrimPrefix(untilPriorityClasses, untilServing)
	r := convertLogs(t, in2025, klogLines(untilServing+retries)+during+klogLines(rest)+after)
	expect(t, "links after startup", len(r.one(t, "Get pods").Links), 0)
	startup, links := r.one(t, "startup"), r.one(t, "Get nodes").Links
	if len(links) != 1 || links[0].Trace != startup.trace.ID || links[0].Span != startup.ID {
		t.Errorf("got links %v, want one to the startup", links)
	}
	if len(startup.Events) != 1 || startup.Events[0].Attributes[1] != spans.KeyCount.Int(3) {
		t.Errorf("got events %v, want one of three lines", startup.Events)
	}
}

func TestShutdownWithADelay(t *testing.T) {
	r := convertLogs(t, in2025, klogLines(`
I0314 09:00:00 "[graceful-termination] shutdown event" name="ShutdownInitiated"
I0314 09:00:00.1 Shutting down kubernetes service endpoint reconciler
I0314 09:00:01 "[graceful-termination] pre-shutdown hooks completed" name="PreShutdownHooksStopped"
I0314 09:01:10 "[graceful-termination] shutdown event" name="AfterShutdownDelayDuration"
I0314 09:01:10.1 Stopped listening on [::]:6443
I0314 09:02:10.1 "[graceful-termination] shutdown event" name="InFlightRequestsDrained"
I0314 09:02:11 [graceful-termination] apiserver is exiting
`))
	expect(t, "length", r.one(t, "shutdown").Duration(), 131*time.Second)
	expect(t, "delay", r.one(t, "shutdown delay").Duration(), 70*time.Second)
	expect(t, "drain", r.one(t, "drain requests").Duration(), 60100*time.Millisecond)
}

func TestIncidents(t *testing.T) {
	const failure = `failed calling webhook "a.example.com": Post "https://a.svc:443/m?timeout=10s": dial tcp: connection refused`
	r := convertLogs(t, in2025, klogLines(`
W0314 09:00:00 Failed calling webhook, failing open a.example.com: `+failure+`
E0314 09:00:00.1 `+failure+`
I0314 09:01:00 Adding GroupVersion example.com v1 to ResourceManager
I0314 09:01:50 Adding GroupVersion example.com v2 to ResourceManager
I0314 09:01:51 "allocated clusterIPs" service="shop/web" clusterIPs={"IPv4":"10.0.0.1"}
I0314 09:04:00 Adding GroupVersion other.com v1 to ResourceManager
E0314 09:10:00 "Timeout or abort while handling" method="GET" URI="/api/v1/pods" auditID="`+uuid(1)+`"
E0314 09:10:00.1 "Post-timeout activity" timeElapsed="100ms" method="GET" path="/api/v1/pods" result=null
E0314 09:11:00 apiserver panic'd on GET /api/v1/nodes
E0314 09:12:00 "Unhandled Error" err="apiserver was unable to write a JSON response: http: Handler timeout" logger="UnhandledError"
I0314 09:13:00 etcd check failed: readyz
[-]etcd failed: error getting data from etcd
panic: runtime error: index out of range
`))
	expectList(t, "roots", r.rootNames(),
		"health check failed", "panic", "panic", "register APIs", "register APIs", "request errors", "request timed out", "webhook failed")
	expectAttributes(t, r.one(t, "webhook failed"), map[attribute.Key]string{
		"klogspan.field.webhook": "a.example.com", "klogspan.field.policy": "open", "klogspan.field.err": failure, "error.type": "unreachable",
	})
	burst := r.named("register APIs")[0]
	expect(t, "the burst's length", burst.Duration(), 50*time.Second)
	expect(t, "its events", len(burst.Events), 1)
	timeout := r.one(t, "request timed out")
	expect(t, "the timeout's trace", timeout.trace.ID.String(), strings.ReplaceAll(uuid(1), "-", ""))
	expect(t, "its later line", len(timeout.Events), 1)
	expect(t, "the check's reason", r.one(t, "health check failed").Events[1].Name, "[-]etcd failed: error getting data from etcd")
}

func TestRepeatedTextMakesNoNewStartups(t *testing.T) {
	log := readTestdata(t, "recordings", "v1.29.4-default", "apiserver.log")
	want, lines := convertLogs(t, in2025, log).identities(), strings.SplitAfter(log, "\n")
	var doubled strings.Builder
	for _, line := range lines {
		doubled.WriteString(line + line)
	}
	for name, texts := range map[string][]string{
		"every line twice":               {doubled.String()},
		"a copy that ends in a startup":  {strings.Join(lines[:40], ""), log},
		"a copy that begins in the same": {strings.Join(lines[6:], ""), log},
	} {
		expectList(t, name, convertLogs(t, in2025, texts...).identities(), want...)
	}
}

func TestK3sIsKnownWithoutAWrapper(t *testing.T) {
	r := convertLogs(t, converter.Options{}, `time="2021-03-14T09:00:00Z" level=info msg="Starting k3s v1.21.1+k3s1"`+"\n"+
		klogLines(untilPriorityClasses+"I0314 09:00:06 Version: v1.21.1+k3s1\nI0314 09:00:07 Version: v1.21.1+k3s1\n"))
	s := r.one(t, "startup")
	expectTime(t, "end", s.End, "2021-03-14T09:00:05Z")
	expect(t, "incomplete", s.Incomplete, false)
}

func TestFirstMarkersInEitherOrder(t *testing.T) {
	lines := strings.SplitAfter(klogLines(untilPriorityClasses), "\n")
	lines[0], lines[1] = lines[1], lines[0]
	expect(t, "incomplete", convertLogs(t, in2025, strings.Join(lines, "")).one(t, "startup").Incomplete, false)
}

func TestValuesOfSeveralLines(t *testing.T) {
	r := convertLogs(t, in2025, klogLines(untilReconciler+"E0314 09:00:02 \"Unhandled Error\" err=<\n\tfirst\n\tsecond\n > logger=\"x\"\n"+
		"E0314 09:00:03 \"command failed\" err=<\n\tno etcd\n"))
	s := r.one(t, "startup")
	expect(t, "event", s.Events[0].Name, "first second")
	expect(t, "error", s.Error, "command failed: no etcd")
}

func TestLostLeasesInOtherLoggers(t *testing.T) {
	for _, log := range []string{
		`{"level":"error","ts":"2025-03-14T09:00:10Z","logger":"setup","msg":"problem running manager","error":"leader election lost"}`,
		`time="2025-03-14T09:00:10Z" level=info msg="Leader election lost" subsys=operator`,
		"2025-03-14T09:00:10Z\tERROR\tsetup\tproblem running manager\t{\"error\": \"leader election lost\"}",
	} {
		expectTime(t, log, convertLogs(t, converter.Options{}, log+"\n").one(t, "leader election lost").Start, "2025-03-14T09:00:10Z")
	}
	expectList(t, "prose", convertLogs(t, converter.Options{}, "What does leader election lost mean?\n").rootNames())
}

func TestAPanicHasTheNearestTime(t *testing.T) {
	lines := klogLines("F0314 09:00:00 first\nI0314 09:00:50 dull\n")
	expectTime(t, "the line before", convertLogs(t, in2025, lines+"panic: x\n").one(t, "panic").Start, "2025-03-14T09:00:50Z")
	stamped := "2025-03-14T09:00:00Z stderr F " + klogLines("I0314 09:00:00 dull\n") + "2025-03-14T09:01:20Z stderr F panic: x\n"
	expectTime(t, "its stamp", convertLogs(t, converter.Options{}, stamped).one(t, "panic").Start, "2025-03-14T09:01:20Z")
}

func TestALaterLineNamesTheService(t *testing.T) {
	reflector := separateBlock(1, "Reflector ListAndWatch", "name:x", "09:00:00.000", 10_000)
	for want, later := range map[string]string{
		"kube-apiserver":  separateBlock(2, "Get", "url:/", "09:01:00.000", 900),
		"kube-scheduler":  klogLines("I0314 09:01:00 failed to renew lease kube-system/kube-scheduler: timed out\n"),
		"unknown_service": `Trace[3]: ---"Objects listed" error:<nil> 11000ms (09:01:00.100)` + "\n",
	} {
		for _, trace := range convertLogs(t, in2025, reflector+later).traces {
			expect(t, trace.Root.Name, found{trace.Root, trace}.text("service.name"), want)
		}
	}
}

// FuzzStartsAndStops prints the lines of starts and stops in any order, with any
// pauses. No order may crash their reader, or give a trace that fails Validate.
func FuzzStartsAndStops(f *testing.F) {
	lines := []string{
		"I external host was not specified, using 192.0.2.5", "I Version: v1.30.1", "I Using reconciler: lease",
		"I Adding GroupVersion apps v1 to ResourceManager", "I Serving securely on [::]:6443", "I Waiting for caches to sync for pods",
		"I Caches are synced for pods", "I created PriorityClass system-node-critical", "I all system priority classes are created",
		`W Resetting endpoints for master service "kubernetes" to [192.0.2.5]`, "I created clusterrole view", "I etcd check failed: readyz",
		"E cacher (pods): unexpected ListAndWatch error: failed to list *core.Pod: no key", "I allocated clusterIPs",
		"I Shutting down kubernetes service endpoint reconciler", `I "[graceful-termination] shutdown event" name="ShutdownInitiated"`,
		`I "[graceful-termination] shutdown event" name="InFlightRequestsDrained"`, "I Shutting down autoregister controller",
		"I Stopped listening on [::]:6443", "I [graceful-termination] apiserver is exiting", `F PostStartHook "a" failed: timed out`, "I hello",
	}
	var inOrder []byte
	for i := range lines {
		inOrder = append(inOrder, byte(i), 10)
	}
	f.Add(inOrder)
	f.Fuzz(func(t *testing.T, steps []byte) {
		var log strings.Builder
		var at time.Duration
		for i := 0; i+1 < len(steps); i += 2 {
			severity, message, _ := strings.Cut(lines[int(steps[i])%len(lines)], " ")
			pause := time.Duration(steps[i+1])
			at += (pause*pause - 50) * 4 * time.Millisecond // lines can be a little out of order
			log.WriteString(klogAt(at, severity, "a.go:1", message))
		}
		convertAs(t, k8s.ServiceAPIServer, log.String())
		convertAs(t, k8s.ServiceK3s, log.String())
	})
}
