package envelope

import (
	"encoding/binary"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
)

const (
	streamID = "0a1b2c3d4e5f60718293a4b5c6d7e8f9"
	instant  = "2025-03-14T09:26:54.2125Z"
)

func quoted(text string) string {
	out, _ := json.Marshal(text)
	return string(out)
}

func csvQuoted(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func TestWhatWrappersSay(t *testing.T) {
	const (
		apiserver = "kube-apiserver"
		exited    = "k3s.service: Main process exited, code=killed, status=9/KILL"
		gkeAudit  = `{"insertId":"1","protoPayload":{"methodName":"io.k8s.core.v1.pods.get","status":{"message":"no"}},` +
			`"resource":{"labels":{"cluster_name":"prod"}},"timestamp":"` + instant + `"}`
	)
	eks := Writer{Service: apiserver, Instance: streamID, Unordered: true, Platform: k8s.EKS}
	k3s := Writer{Service: "k3s", Shared: true, Node: "cp1"}
	loki := Writer{Service: apiserver, Pod: "kube-apiserver-5d4c", Unordered: true}
	aks := loki
	aks.Platform = k8s.AKS
	binaryField := string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)+1))) + header + "\n"
	journalBytes, _ := json.Marshal([]rune(header))

	for _, tt := range []struct {
		name, input string
		want        kept // with the header as its text, unless it has another
	}{
		{"CRI", "2025-03-14T05:26:54.2125-04:00 stdout F:x " + header, kept{Stamp: instant}},
		{"Docker with attrs", `{"log":` + quoted(header+"\n") + `,"stream":"stderr","attrs":{"tag":"x"},"time":"` + instant + `"}`, kept{Stamp: instant}},
		{"Fluent Bit", `{"date":1741944414.2125,"log":` + quoted(header) + `,"kubernetes":{"pod_name":"p-1","namespace_name":"ns","container_name":"c","host":"cp1"}}`,
			kept{Stamp: instant, Writer: Writer{Service: "c", Node: "cp1", Namespace: "ns", Pod: "p-1", Container: "c"}}},
		{"kubectl", "[pod/etcd-cp1/etcd] " + instant + " " + etcd, kept{Text: etcd, Stamp: instant, Writer: Writer{Service: "etcd", Pod: "etcd-cp1", Container: "etcd"}}},
		{"stern, no anchor", "kube-system kube-apiserver-cp1 kube-apiserver Flags are wrong",
			kept{Text: "Flags are wrong", Writer: Writer{Service: apiserver, Namespace: "kube-system", Pod: "kube-apiserver-cp1", Container: apiserver}}},
		{"Compose", "etcd-1  | " + etcd, kept{Text: etcd, Writer: Writer{Service: "etcd", Instance: "etcd-1"}}},
		{"syslog", "Mar  4 09:26:54 cp1 k3s[812]: " + header, kept{Stamp: "0 3-4 9h26m54s", Writer: k3s}},
		{"syslog in French", "févr. 04 09:26:54.5 cp1 k3s: panic: oh", kept{Text: "panic: oh", Stamp: "0 2-4 9h26m54.5s", Writer: k3s}},
		{"syslog with an offset", "2025-03-14T10:26:54+0100 cp1 k3s[812]: " + header, kept{Stamp: "2025-03-14T09:26:54Z", Writer: k3s}},
		{"journal short-full", "Fri 2025-03-14 09:26:54 CET cp1 k3s[812]: " + header, kept{Stamp: "2025 3-14 9h26m54s", Writer: k3s}},
		{"journal short-unix", "1741944414.212500 cp1 k3s.service[812]: " + header, kept{Stamp: instant, Writer: k3s}},
		{"journal json-sse", `data: {"MESSAGE":` + quoted(header) + `,"_HOSTNAME":"cp1","SYSLOG_IDENTIFIER":"k3s"}`, kept{Writer: k3s}},
		{"MicroK8s", "Mar 14 09:26:54 cp1 microk8s.daemon-apiserver[9]: " + header, kept{Stamp: "0 3-14 9h26m54s", Writer: Writer{Service: apiserver, Node: "cp1"}}},
		{"Docker's journald driver", "Mar 14 09:26:54 cp1 0d1c2b3a4958[9]: " + header, kept{Stamp: "0 3-14 9h26m54s", Writer: Writer{Node: "cp1", ContainerID: "0d1c2b3a4958"}}},
		{"journal JSON with bytes", `{"_HOSTNAME":"cp1","_SYSTEMD_UNIT":"k3s.service","_PID":"812","__REALTIME_TIMESTAMP":"1741944414212500","MESSAGE":` + string(journalBytes) + `}`,
			kept{Stamp: instant, Writer: k3s}},
		{"journal export, binary", "__CURSOR=s=1\n__REALTIME_TIMESTAMP=1741944414212500\nMESSAGE\n" + binaryField + "\n_HOSTNAME=cp1\nSYSLOG_IDENTIFIER=k3s\n\n", kept{Stamp: instant, Writer: k3s}},
		{"k0s", `Mar 14 09:26:54 cp1 k0s[7]: time="2025-03-14 09:26:54" level=info msg=` + strconv.Quote(etcd) + ` component=etcd stream=stderr`,
			kept{Text: etcd, Stamp: "0 3-14 9h26m54s", Writer: Writer{Service: "etcd", Node: "cp1"}}},
		{"EKS audit", `{"events":[{"logStreamName":"kube-apiserver-audit-` + streamID + `","timestamp":1741944414212,"message":` + quoted(audit) + `}],"nextToken":"a[{"}`,
			kept{Text: audit, Stamp: "2025-03-14T09:26:54.212Z", Writer: eks}},
		{"CloudWatch subscription", `{"messageType":"DATA_MESSAGE","logGroup":"/aws/eks/prod/cluster","logStream":"kube-apiserver-` + streamID + `","subscriptionFilters":["f"],"logEvents":[{"message":` + quoted(header) + `}]}`,
			kept{Writer: Writer{Service: apiserver, Cluster: "prod", Instance: streamID, Unordered: true, Platform: k8s.EKS}}},
		{"aws --output text", "EVENTS\t1\t2\tkube-apiserver-" + streamID + "\t" + info + "\t1741944414212", kept{Text: info, Writer: Writer{Service: apiserver, Instance: streamID, Platform: k8s.EKS}}},
		{"aws --query", "[\n  " + quoted(header) + "\n]", kept{}},
		{"Insights console", "[\n{\n\"@timestamp\": \"2025-03-14 09:26:54.2125\",\n\"@message\": " + audit + ",\n\"@logStream\": \"kube-apiserver-audit-" + streamID + "\"\n}\n]",
			kept{Text: audit, Stamp: instant, Writer: eks}},
		{"CSV with a title and semicolons", "\ufeffsep=;\r\n@timestamp; Message \r\n2025-03-14 09:26:54.2125;" + csvQuoted(header), kept{Stamp: instant, Writer: Writer{Unordered: true}}},
		{"GKE", `{"jsonPayload":{"message":"Lost the lease","pid":"11"},"labels":{"compute.googleapis.com/resource_name":"gke-0a1b-vm"},"logName":"projects/p/logs/container.googleapis.com%2Fscheduler",` +
			`"resource":{"labels":{"cluster_name":"prod"}},"severity":"ERROR","sourceLocation":{"file":"a.go","line":"7"},"timestamp":"` + instant + `"}`,
			kept{Text: "Lost the lease", Stamp: instant, Severity: 'E', Site: "a.go:7", Writer: Writer{Service: "kube-scheduler", Cluster: "prod", Instance: "gke-0a1b-vm", Unordered: true, Platform: k8s.GKE}}},
		{"GKE's CSV", "sourceLocation.file,sourceLocation.line,jsonPayload.message,resource.labels.component_name,severity,timestamp\nstorage/a.go,7,Bye,apiserver,INFO," + instant,
			kept{Text: "Bye", Stamp: instant, Severity: 'I', Site: "a.go:7", Writer: Writer{Service: apiserver, Unordered: true, Platform: k8s.GKE}}},
		{"GKE's source location", `{"jsonPayload":{"message":"Bye"},"severity":"ERROR","sourceLocation":{"file":"a.go","line":"7"}}`,
			kept{Text: "Bye", Severity: 'E', Site: "a.go:7", Writer: Writer{Unordered: true}}},
		{"GKE's audit log", "[\n" + strings.ReplaceAll(gkeAudit, `":`, "\":\n ") + "\n]",
			kept{Text: gkeAudit, Stamp: instant, Writer: Writer{Service: apiserver, Cluster: "prod", Unordered: true, Platform: k8s.GKE}}},
		{"CSV in capitals", "@TIMESTAMP,@MESSAGE,@LOGSTREAM\n2025-03-14 09:26:54.2125," + csvQuoted(header) + ",kube-apiserver-" + streamID, kept{Stamp: instant, Writer: eks}},
		{"CSV in words", "@Timestamp,@Message,@Log Stream\n2025-03-14 09:26:54.2125," + csvQuoted(header) + ",kube-apiserver-" + streamID, kept{Stamp: instant, Writer: eks}},
		{"CSV in small letters", "timegenerated [utc],category,message,podname\n2025-03-14 09:26:54.2125,kube-apiserver," + csvQuoted(header) + ",kube-apiserver-5d4c", kept{Stamp: instant, Writer: aks}},
		{"CSV with spaces after its commas", `"@timestamp", "@message", "@logStream"` + "\n2025-03-14 09:26:54.2125, " + csvQuoted(info+"\n"+header) + ", kube-apiserver-" + streamID + " ", kept{Stamp: instant, Writer: eks}},
		{"CSV with CR after rows and LF in cells", "@timestamp,@message,@logStream\r2025-03-14 09:26:54.2125," + csvQuoted(join(info, info, header)) + ",kube-apiserver-" + streamID + "\r", kept{Stamp: instant, Writer: eks}},
		{"AKSAudit in words", "Level,Audit Id,Verb,Pod Name\nMetadata,5d0c,get,kube-apiserver-5d4c", kept{Text: audit, Writer: aks}},
		{"names with escapes", `{"logGroup":"\/aws\/eks\/caf\u00e9\/cluster","message":` + quoted(header) + `}`, kept{Writer: Writer{Cluster: "café", Unordered: true, Platform: k8s.EKS}}},
		{"systemd", "Mar 14 09:26:54 cp1 systemd[1]: " + exited, kept{Text: exited, Stamp: "0 3-14 9h26m54s", Writer: Writer{Service: "systemd", Node: "cp1"}}},
		{"systemd in JSON", `{"MESSAGE":"` + exited + `","SYSLOG_IDENTIFIER":"systemd","_SYSTEMD_UNIT":"init.scope","__REALTIME_TIMESTAMP":"1741944414212500"}`,
			kept{Text: exited, Stamp: instant, Writer: Writer{Service: "systemd"}}},
		{"the kernel", instant + " cp1 kernel: Out of memory", kept{Text: "Out of memory", Stamp: instant, Writer: Writer{Service: "kernel", Node: "cp1"}}},
		{"kine in colour", instant + " stderr F \x1b[33mWARN\x1b[0m[" + instant + "] Slow SQL: \x1b[33mduration\x1b[0m=7s", kept{Text: "WARN[" + instant + "] Slow SQL: duration=7s", Stamp: instant}},
		{"minikube's kubelet", "==> kubelet <==\nMar 14 09:26:54 minikube kubelet[9]: " + header, kept{Stamp: "0 3-14 9h26m54s", Writer: Writer{Service: "kubelet", Node: "minikube"}}},
		{"minikube's own log, translated", "==> Letzter Start <==\n" + header, kept{Writer: Writer{Service: "minikube"}}},
		{"minikube without an ID", "==> etcd <==\n" + etcd, kept{Text: etcd, Writer: Writer{Service: "etcd"}}},
		{"tail of a file", "==> node 1.log <==\n" + header, kept{}},
		{"GKE with the header", `{"textPayload":` + quoted(header) + `,"severity":"ERROR","sourceLocation":{"file":"a.go"}}`, kept{Writer: Writer{Unordered: true}}},
		{"AzureDiagnostics", `[{"TimeGenerated":"` + instant + `","Category":"kube-apiserver","log_s":` + quoted(header+"\n") + `,"pod_s":"kube-apiserver-5d4c","stream_s":"stderr"}]`, kept{Stamp: instant, Writer: aks}},
		{"AKS blob", `{"category":"kube-audit","resourceId":"/SUBSCRIPTIONS/1/PROVIDERS/MICROSOFT.CONTAINERSERVICE/MANAGEDCLUSTERS/PROD","properties":` + quoted(`{"log":`+quoted(audit)+`,"pod":"kube-apiserver-5d4c"}`) + `}`,
			kept{Text: audit, Writer: Writer{Service: apiserver, Cluster: "prod", Pod: "kube-apiserver-5d4c", Unordered: true, Platform: k8s.AKS}}},
		{"AKSAudit", "TimeGenerated [UTC],Level,AuditId,Verb,User,RequestReceivedTime [UTC],ResponseObject,PodName\n" + `"3/14/2025, 9:26:54.212 PM",Metadata,5d0c,get,"{""username"": ""a""}","3/14/2025, 9:26:53.200 PM",{},kube-apiserver-5d4c`,
			kept{Text: strings.TrimSuffix(audit, "}") + `,"user":{"username":"a"},"requestReceivedTimestamp":"2025-03-14T21:26:53.200000Z"}`, Stamp: "2025-03-14T21:26:54.212Z", Writer: aks}},
		{"Loki's API", `{"status":"success","data":{"resultType":"streams","result":[{"stream":{"pod":"kube-apiserver-5d4c"},"values":[["1741944414212500000",` + quoted(header) + `]]}],"stats":{}}}`, kept{Stamp: instant, Writer: loki}},
		{"logcli without labels", instant + " {} " + header, kept{Stamp: instant, Writer: Writer{Unordered: true}}},
		{"JSON with unknown keys", `{"n":1,"zeile":` + quoted(header) + `}`, kept{Writer: Writer{Unordered: true}}},
		{"minikube", "==> coredns [7c8d9e0f1a2b] <==\n" + header, kept{Writer: Writer{Service: "coredns", Container: "coredns", ContainerID: "7c8d9e0f1a2b"}}},
		{"grep", "logs/kube-scheduler.log-12-" + header, kept{Writer: Writer{Service: "kube-scheduler"}}},
		{"grep -n", "12:" + header, kept{}},
		{"an unknown prefix with a zone", "[app] 2025/03/14 10:26:54,2125 +01:00 INFO " + header, kept{Stamp: instant}},
		{"an unknown prefix with a date read two ways", "8-2-2022 08:45:12.542\t" + header, kept{}},
		{"etcd's text", instant + " stderr F 2025-03-14 09:26:54.109310 W | etcdserver: slow", kept{Text: "2025-03-14 09:26:54.109310 W | etcdserver: slow", Stamp: instant}},
		{"legacy audit", "-> " + instant + ` AUDIT: id="1" uri="/` + info + `"`, kept{Text: instant + ` AUDIT: id="1" uri="/` + info + `"`}},
		{"three wrappers", "Mar 14 09:26:54 cp1 k3s[812]: " + `{"log":` + quoted(instant+" stderr F "+header+"\n") + `}`, kept{Stamp: instant, Writer: k3s}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			lines, d := decode(tt.input)
			if len(lines) == 0 || d.Stats().Unreadable > 0 {
				t.Fatalf("got %+v, with %+v", lines, d.Stats())
			}
			got := lines[len(lines)-1]
			got.Number, got.Restart, got.Writer.Key = 0, Position{}, ""
			if tt.want.Text == "" {
				tt.want.Text = header
			}
			wantSame(t, "last line", []kept{got}, []kept{tt.want})
		})
	}
}

func TestWritersAreToldApart(t *testing.T) {
	event := func(stream string) string {
		return `{"logStreamName":"` + stream + `","message":` + quoted(info) + `}`
	}
	for _, tt := range []struct {
		name, input string
		want        string // a letter for each line's writer
	}{
		{"stdout and stderr", join(instant+" stdout F a", instant+" stderr F b"), "aa"},
		{"pods", join("[pod/p-1/c] "+header, "[pod/p-2/c] "+header, "[pod/p-1/c] "+end), "aba"},
		{"a restart", join("Mar 14 09:26:54 cp1 k3s[1]: "+info, "Mar 14 09:26:55 cp1 k3s[2]: "+info, "Mar 14 09:26:55 cp2 k3s[2]: "+info), "aab"},
		{"grep's files", join("a.log:"+header, "a.log-"+step, "--", "b.log:"+header), "aab"},
		{"times that look like grep's files", join("[09:26:54.1]:"+info, "1741944414.2:"+info, "Since etcd broke: "+info), "aaa"},
		{"an audit stream", join(event("kube-apiserver-"+streamID), event("kube-apiserver-audit-"+streamID)), "ab"},
		{"a prefix on the first line only", join("[pod/p-1/c] "+header, step, end, info), "aaab"},
		{"CoreDNS", join(instant+" stdout F [INFO] plugin/kubernetes: "+header, instant+" stdout F "+end, instant+" stdout F "+step), "aab"},
		{"a container and the one before it", join("==> etcd [0d1c2b3a4958] <==", etcd, "==> etcd [7c8d9e0f1a2b] <==", etcd), "ab"},
		{"sections", join("==== START logs for container c of pod ns/p ====", info, "==== END logs for container c of pod ns/p ====", info, "==> etcd <==", info), "abc"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			letters, keys, got := map[*Writer]rune{}, map[string]bool{}, ""
			d := NewDecoder(Position{}, State{}, func(l *Line) {
				if letters[l.Writer] == 0 {
					letters[l.Writer], keys[l.Writer.Key] = 'a'+rune(len(letters)), true
				}
				got += string(letters[l.Writer])
			})
			feed(d, tt.input)
			d.Close()
			if got != tt.want || len(keys) != len(letters) {
				t.Errorf("writers are %q with keys %v, want %q", got, keys, tt.want)
			}
		})
	}
}

func TestLinesComeBack(t *testing.T) {
	block := []string{header, step, end}
	escaped := func(text string) string { return strings.Trim(strconv.Quote(text), `"`) }
	docker := func(stream, text string) string {
		return `{"log":` + quoted(text) + `,"stream":"` + stream + `","time":"` + instant + `"}`
	}
	const syslog, kine = "Mar 14 09:26:54 cp1 k3s[812]: ", `time="2025-03-14T09:26:54Z" level=info msg="Slow SQL (total time: 2s): INSERT"`
	fakeHeader := `I0314 09:26:54.212480       1 httplog.go:132] "HTTP" userAgent="x ` + info + `" resp=200`
	fakeInBlock := strings.Replace(header, "url:", "user-agent:x "+info+",url:", 1)
	oneLine := func(lines ...string) string { return strings.Join(lines, " ") }

	for _, tt := range []struct {
		name, input string
		want        []string
	}{
		{"interleaved fragments", join(instant+" stderr P "+header[:50], instant+" stdout P a ", instant+" stderr F "+header[50:], instant+" stdout F b"), []string{header, "a b"}},
		{"a fragment at the end", instant + " stderr P " + header[:70], []string{header[:70]}},
		{"Docker's fragments", join(docker("stderr", header[:45]), docker("stdout", "a\n"), docker("stderr", header[45:]+"\n")), []string{"a", header}},
		{"Docker's keys without newlines", join(docker("stderr", header), docker("stderr", step), docker("stderr", end)), block},
		{"the journal's fragments", join(`{"MESSAGE":"a ","_LINE_BREAK":"line-max"}`, `{"MESSAGE":"b"}`), []string{"a b"}},
		{"notices", join("-- Boot 0a1b --", "+ etcd-cp1 › etcd", "```text", info, "--", "```"), []string{info}},
		{"grep's colours", strings.Replace(header, "Trace", "\x1b[01;31m\x1b[KTrace\x1b[m\x1b[K", 1), []string{header}},
		{"bold", join("**"+info+"**", strings.Replace(header, "1012ms", "**1012ms**", 1), "**Trace[73]:**"+step[10:], "**"+end+"**"), []string{info, header, step, end}},
		{"backticks", join("`"+info+"`", strings.Replace(header, "1012ms", "`1012ms`", 1), "- `"+step+"`"), []string{info, header, step}},
		{"quote marks", join(`"`+header+`"`, "'"+info+"'", "“"+info+"”"), []string{header, info, info}},
		{"a table", join("| 1 | "+header+" | pod |", "| 2 | "+info+" |"), []string{header, info}},
		{"a web page", join(strings.ReplaceAll(info, " ", "\u00a0"), strings.ReplaceAll(header, `"`, "&quot;"), `Trace[73]: ---“About to write a response” 1011ms (09:26:54.211)`), []string{info, header, step}},
		{"a forum", join(strings.NewReplacer("Trace[73]", `Trace\[73\]`).Replace(join(header, end)), `Trace[73]: —“About to write a response” 1011ms (09:26:54.211)`), []string{header, end, step}},
		{"a quoted mail", join("> > "+header[:70], "> > "+header[70:]), []string{header[:70], header[70:]}},
		{"a list of lines", `"stderr_lines": [` + quoted(header) + ", " + quoted(step) + "," + quoted(end) + "]", block},
		{"a list of lines in a document", join("{", `"stderr_lines": [`, quoted(header)+",", quoted(end), "]}"), []string{header, end}},
		{"an API object", join("{", `"metadata": {},`, `"status": {"terminated": {"message": `+quoted(header)+"}}", "}", info), []string{info}},
		{"an API object on one line", join(`{"metadata":{},"status":{"terminated":{"message":`+quoted(header)+"}}}", info), []string{info}},
		{"zap", join(etcd, `{"level":"info","ts":1741944414.2,"msg":`+quoted(join(step, end))+`}`), []string{etcd, step, end}},
		{"CSV without its header", "1," + csvQuoted(strings.Join(block, "\n")) + ",x\n2," + csvQuoted(header) + ",x", append(block, header)},
		{"escaped newlines", join(info, escaped(join(block...))), append([]string{info}, block...)},
		{"a whole log with escaped newlines", escaped(join(info, info, header, end)), []string{info, info, header, end}},
		{"an escaped newline in an error", escaped(header[:80] + "\nmore"), []string{header[:80], "more"}},
		{"a pager", join(syslog+header[:70]+">", syslog+end), []string{header[:70], end}},
		{"one hard wrap", join(info, header[:63], header[63:80], " "+header[80:]), []string{info, header[:63], header[63:80], " " + header[80:]}},
		{"lines that are not klog's", join(syslog+kine, "Log file created at: 2025/03/14 09:26:50", "[-]etcd failed", "\tvalue", " > more=1"),
			[]string{kine, "Log file created at: 2025/03/14 09:26:50", "[-]etcd failed", "\tvalue", " > more=1"}},
		{"headers that a client sent", join(fakeHeader, fakeHeader, fakeInBlock), []string{fakeHeader, fakeHeader, fakeInBlock}},
		{"newlines turned to spaces", oneLine(info, header, step, end, etcd, "[-]etcd failed", kine, info), []string{info, header, step, end, etcd, "[-]etcd failed", kine, info}},
		{"a flattened block without its end", oneLine(header, step, info), []string{header, step, info}},
		{"newlines deleted", info + header + step + end, append([]string{info}, block...)},
		{"a flattened block among lines", join(info, oneLine(block...), oneLine(step, step)), []string{info, header, step, end, step, step}},
		{"a flattened journal", oneLine(syslog+etcd, syslog+info, strings.Replace(syslog, "54", "55", 1)+header, syslog+end), []string{etcd, info, header, end}},
		{"flattened JSON lines", oneLine(audit, etcd, docker("stderr", info+"\n")), []string{audit, etcd, info}},
		{"an EventList", `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[{"level":"Metadata","auditID":"1","responseObject":{"items":[{}]}},` + audit + `]}`,
			[]string{`{"level":"Metadata","auditID":"1","responseObject":{"items":[{}]}}`, audit}},
		{"jq's output", join("{", `  "auditID": "a b",`, `  "sourceIPs": [`, `    "::1"`, `  ]`, "}", "{", `  "ts": 1.5,`, `  "msg": "\"}"`, "}"), []string{`{"auditID":"a b","sourceIPs":["::1"]}`, `{"ts":1.5,"msg":"\"}"}`}},
		{"Python's JSON", join(info, `{"kind": "Event", "auditID": "1"}`), []string{info, `{"kind":"Event","auditID":"1"}`}},
		{"a stray brace", join("{", info, "[", header), []string{info, header}},
		{"a cut audit event", join(audit, audit[:64], audit[:70]+"[Truncated...]", audit), []string{audit, audit[:64], audit[:70] + "[Truncated...]", audit}},
		{"a flattened log below a prompt", join("$ cat log", oneLine(info, info, header, end), "Any idea?"), []string{"$ cat log", info, info, header, end, "Any idea?"}},
		{"a collapsed log after a whole one", join(info, collapsed(oneLine(info, info, header, end))), []string{info, collapsed(info), collapsed(info), collapsed(header), end}},
		{"rsyslog's health checks", syslog + info + "#012[-]etcd failed#012#011more#012", []string{info, "[-]etcd failed", "\tmore"}},
		{"a cut JSON line", join(docker("stderr", header)[:60], docker("stderr", end+"\n")), []string{header[:52], end}},
		{"invalid UTF-8", `{"log":"a\xff` + "\xfe" + `\ud83d\ude00\n"}`, []string{"a\xff\xfe😀"}},
		{"zeros that truncation left", strings.Repeat("\x00", 100) + join(info), []string{info}},
		{"joined files with BOMs", "\ufeff" + join(info, "\ufeff"+info), []string{info, info}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			lines, d := decode(tt.input)
			wantSame(t, "texts", texts(lines), tt.want)
			pieces, _ := decode(tt.input, 1)
			wantSame(t, "byte by byte", pieces, lines)
			for _, l := range lines {
				wantResumable(t, tt.input, lines, d.State(), l.Restart)
			}
		})
	}
}

func TestNumbersAndRestarts(t *testing.T) {
	first, second := instant+" stderr P a\r\n", instant+" stderr F b\r\n"
	lines, d := decode(join(info) + "\n" + first + second + info)
	start := int64(len(info) + 2)
	wantSame(t, "lines", lines, []kept{
		{Text: info, Number: 1},
		{Text: "ab", Stamp: instant, Number: 3, Restart: Position{start, 2}},
		{Text: info, Number: 5, Restart: Position{start + int64(len(first+second)), 4}},
	})
	if got := d.Stats(); got != (Stats{Lines: 5}) {
		t.Errorf("stats = %+v", got)
	}
}

func TestPauseHandsOutWholeLinesOnly(t *testing.T) {
	var lines []kept
	d := NewDecoder(Position{}, State{}, keep(&lines))
	feed(d, join(info)+header[:60])
	d.Pause()
	wantSame(t, "after a pause", texts(lines), []string{info})
	if got, want := d.Restart(), (Position{int64(len(info) + 1), 1}); got != want {
		t.Errorf("Restart() = %+v, want %+v", got, want)
	}
	feed(d, join(header[60:]))
	wantSame(t, "after the rest", texts(lines), []string{info, header})
}

func TestRecordsGiveTheirTimeToEachLine(t *testing.T) {
	var lines []kept
	d := NewDecoder(Position{}, State{}, keep(&lines))
	d.WriteRecord([]byte(header+"\n"+end), time.Date(2025, 3, 14, 9, 26, 54, 212500000, time.UTC))
	d.WriteRecord([]byte(info), time.Time{})
	var got []string
	for _, l := range lines {
		got = append(got, l.Stamp+" "+l.Text)
	}
	wantSame(t, "lines", got, []string{instant + " " + header, instant + " " + end, " " + info})
}

func TestNewestFirstTextIsUnordered(t *testing.T) {
	at := func(second string) string { return strings.Replace(info, ":53.", ":"+second+".", 1) }
	for input, want := range map[string]bool{
		join(at("53"), at("52"), at("51")):           true,
		join(at("51"), at("53"), at("52"), at("54")): false,
		join("2025-03-14T09:26:54.212Z " + info):     true,
		join(instant + " " + info):                   false,
	} {
		if lines, _ := decode(input); lines[0].Writer.Unordered != want {
			t.Errorf("Unordered is not %v for\n%s", want, input)
		}
	}
}

func TestStateKeepsItsStoredNames(t *testing.T) {
	stored, err := json.Marshal(State{CarriageReturns: true, WrapWidth: 80, Unordered: true})
	if want := `{"carriage_returns":true,"wrap_width":80,"unordered":true}`; err != nil || string(stored) != want {
		t.Errorf("got %s, %v; want %s", stored, err, want)
	}
	stored, err = json.Marshal(Writer{"k", "s", true, true, "c", "n", "ns", "p", "co", "id", "i", ""})
	want := `{"key":"k","service":"s","shared":true,"unordered":true,"cluster":"c","node":"n","namespace":"ns","pod":"p","container":"co","container_id":"id","instance":"i"}`
	if err != nil || string(stored) != want {
		t.Errorf("got %s, %v; want %s", stored, err, want)
	}
}
