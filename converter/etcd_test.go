package converter_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

func TestEtcdLinesOfOneOperationMakeOneSpan(t *testing.T) {
	const key = `key:\"/registry/minions/n1\" `
	r := convertLogs(t, converter.Options{},
		requestBlock(1, uuid(1), "/api/v1/nodes/n1", began, 900*time.Millisecond)+requestBlock(2, uuid(2), "/api/v1/nodes/n2", began, 900*time.Millisecond),
		`{"level":"warn","ts":"2025-03-14T10:00:00.8001+0100","caller":"etcdserver/util.go:1","msg":"apply request took too long","took":"798ms","prefix":"read-only range ","request":"`+key+`","response":"range_response_count:1 size:2210"}
{"level":"info","ts":"2025-03-14T10:00:00.8002+0100","caller":"traceutil/trace.go:1","msg":"trace[5] range","detail":"{range_begin:/registry/minions/n1; range_end:; response_count:1; }","duration":"798ms","start":"2025-03-14T10:00:00.002+0100","end":"2025-03-14T10:00:00.800+0100","steps":["trace[5] 'agreement among raft nodes before linearized reading'  (duration: 790ms)"]}
{"level":"warn","ts":"2025-03-14T10:00:00.8003+0100","caller":"v3rpc/interceptor.go:1","msg":"request stats","start time":"2025-03-14T10:00:00.001+0100","time spent":"799.2ms","remote":"127.0.0.1:1","response type":"/etcdserverpb.KV/Range","response count":1,"response size":2233,"request content":"`+key+`"}
`)
	op := r.one(t, "etcd range")
	expectTime(t, "start", op.Start, "2025-03-14T09:00:00.001Z")
	expectTime(t, "end", op.End, "2025-03-14T09:00:00.8002Z")
	expectAttributes(t, op, map[attribute.Key]string{"service.name": "etcd", "klogspan.field.key": "/registry/minions/n1", "klogspan.field.size": "2210"})
	expect(t, "its step's length", op.Children[0].Duration(), 790*time.Millisecond)
	if len(op.Links) != 1 || op.Links[0].Trace.String() != strings.ReplaceAll(uuid(1), "-", "") || op.Links[0].Attributes[1].Key != spans.KeyInferred {
		t.Errorf("got links %v, want an inferred one to the Get of n1", op.Links)
	}
}

func TestEtcdTextFormat(t *testing.T) {
	r := convertLogs(t, converter.Options{}, `2020-03-14 08:00:00.000000 I | etcdmain: etcd Version: 3.4.3
2020-03-14 08:00:00.100000 I | embed: name = cp-1
2020-03-14 09:00:01.000000 W | etcdserver: read-only range request "key:\"/registry/pods/\" range_end:\"/registry/pods0\" " with result "range_response_count:900 size:5000" took too long (201.5ms) to execute
2020-03-14 09:00:02.000000 W | etcdserver: request "header:<ID:1 > txn:<compare:<target:MOD key:\"/registry/a\" mod_revision:2 > >" with result "error:etcdserver: request timed out" took too long (1s) to execute
2020-03-14 09:00:03.000000 W | wal: sync duration of 2.5s, expected less than 1s
2020-03-14 09:00:04.000000 W | etcdserver: failed to send out heartbeat on time (exceeded the 100ms timeout for 350ms, to 8e9e05c52164694d)
raft2020/03/14 09:00:05 INFO: raft.node: 69b3 lost leader 8e9e at term 4
raft2020/03/14 09:00:06 INFO: 69b3 is starting a new election at term 4
raft2020/03/14 09:00:07 INFO: raft.node: 69b3 elected leader 69b3 at term 5
`)
	lengths := map[string]time.Duration{}
	for _, s := range r.ofKind(spans.KindEtcd) {
		lengths[s.Name] = s.Duration()
		expectAttributes(t, s, map[attribute.Key]string{"service.name": "etcd", "service.version": "3.4.3", "service.instance.id": "cp-1"})
	}
	for name, want := range map[string]time.Duration{
		"etcd range": 201500 * time.Microsecond, "etcd txn": time.Second, "etcd fdatasync": 2500 * time.Millisecond,
		"etcd late heartbeat": 350 * time.Millisecond, "etcd election": 2 * time.Second,
	} {
		expect(t, name, lengths[name], want)
	}
	expect(t, "count", r.one(t, "etcd range").text("klogspan.field.count"), "900")
	expect(t, "error", r.one(t, "etcd txn").Error, "etcdserver: request timed out")
	expectAttributes(t, r.one(t, "etcd election"), map[attribute.Key]string{"klogspan.field.term": "5", "klogspan.at_start": ""})
}

func TestDatastoresInsideK3s(t *testing.T) {
	r := convertLogs(t, converter.Options{}, readTestdata(t, "cases", "k3s-journald-with-slow-sql.log"))
	query := r.one(t, "kine slow SQL")
	expectTime(t, "start", query.Start, "2024-02-19T16:03:07.917530114Z")
	expect(t, "length", query.Duration(), 2476120554*time.Nanosecond)
	expectAttributes(t, query, map[attribute.Key]string{"service.name": "kine", "db.operation.name": "INSERT", "service.instance.id": "plover"})

	r = convertLogs(t, converter.Options{}, readTestdata(t, "cases", "k3s-etcd-lines-show-zone.log"))
	if op := r.one(t, "etcd range"); len(op.Links) != 1 || op.Links[0].Span != r.one(t, "Get leases").ID {
		t.Errorf("got links %v, want one to the Get", op.Links)
	}
}

func TestRecordedEtcdOperationsAreNotCountedTwice(t *testing.T) {
	for _, recording := range []string{"v1.29.4-default", "v1.33.4-v2"} {
		logs := recordedLogs(t, recording)
		r := convertLogs(t, converter.Options{}, logs...)
		// etcd writes "request stats" once for each call of over 300 ms.
		ops := slices.DeleteFunc(append(r.named("etcd range"), r.named("etcd txn")...), func(s found) bool { return s.Duration() < 300*time.Millisecond })
		expect(t, recording+" operations", len(ops), strings.Count(logs[2], `"response type":"/etcdserverpb.KV/`))
		for _, op := range ops {
			if len(op.Links) != 1 && op.Duration() > 600*time.Millisecond {
				t.Errorf("%s: %s of %s has no link", recording, op.Name, op.text("klogspan.field.key"))
			}
		}
	}
}

func TestEachMemberHasItsElection(t *testing.T) {
	var logs []string
	for _, member := range []string{"69b38ac7138de88d", "8e9e05c52164694d"} {
		logs = append(logs, "raft2020/03/14 09:00:05 INFO: raft.node: "+member+" lost leader aaaa at term 4\n")
	}
	expect(t, "elections", len(convertLogs(t, converter.Options{}, logs...).named("etcd election")), 2)
}

func TestKineOnATerminal(t *testing.T) {
	r := convertLogs(t, converter.Options{}, "INFO[0812] Slow SQL (started: 2024-02-19 16:03:17.5 +0000 UTC m=+812.4) (total time: 2s): INSERT INTO kine\n")
	expectTime(t, "end", r.one(t, "kine slow SQL").End, "2024-02-19T16:03:19.5Z")
}

func TestEtcdInTheJournalHasNoHeader(t *testing.T) {
	r := convertLogs(t, converter.Options{Year: 2020}, `Oct 12 02:10:00 cp-1 etcd[14]: restarting member 69b3 in cluster 8f4c at commit index 9
Oct 12 02:10:04 cp-1 etcd[14]: sync duration of 2.41s, expected less than 1s
Oct 12 02:10:09 cp-1 etcd[14]: health check for peer 8e9e05c52164694d could not connect: dial tcp 192.0.2.2:2380: i/o timeout
Oct 12 02:10:10 cp-1 etcd[14]: a line that nobody has listed
`)
	expect(t, "traces", len(r.traces), 2+len(r.withSign("etcd-started")))
	sync := r.one(t, "etcd fdatasync")
	expectTime(t, "the sync's start", sync.Start, "2020-10-12T02:10:01.59Z")
	expectAttributes(t, sync, map[attribute.Key]string{"service.name": "etcd", "klogspan.field.member": "69b3"})
	expect(t, "the peer", r.withSign(k8s.SignPeerDown)[0].text("klogspan.field.peer"), "8e9e05c52164694d")
}

func TestEtcdTraceLinesFrom37(t *testing.T) {
	r := convertLogs(t, converter.Options{}, `{"level":"info","ts":"2026-03-14T09:00:02.1Z","caller":"traceutil/trace.go:195","msg":"trace","trace_id":7,"operation":"put",`+
		`"detail":"{key:/registry/a; req_size:512; }","duration":"2s","start":"2026-03-14T09:00:00Z","end":"2026-03-14T09:00:02Z",`+
		`"steps":["'process raft request' {n:1; } (duration: 1.5s)"],"step_count":1}`+"\n")
	op := r.one(t, "etcd put")
	expectTime(t, "start", op.Start, "2026-03-14T09:00:00Z")
	expectAttributes(t, op, map[attribute.Key]string{"klogspan.field.key": "/registry/a", "klogspan.field.request_size": "512"})
	expect(t, "its step's length", r.one(t, "process raft request").Duration(), 1500*time.Millisecond)
}

func TestWhichElectionsAreAtAStart(t *testing.T) {
	const (
		stands  = "aaaa is starting a new election at term 7"
		ownVote = "aaaa received MsgVoteResp from aaaa at term 8"
		asks    = "aaaa [logterm: 7, index: 9] sent MsgVote request to bbbb at term 8"
		lost    = "raft.node: aaaa lost leader bbbb at term 7"
		wins    = "raft.node: aaaa elected leader aaaa at term 8"
	)
	for name, c := range map[string]struct {
		lines               []string
		atStart, lostLeader string
	}{
		"a member with no peers":     {[]string{stands, ownVote, wins}, "true", ""},
		"a cluster's first":          {[]string{"aaaa is starting a new election at term 1", asks, wins}, "true", ""},
		"a member with peers":        {[]string{stands, ownVote, asks, wins}, "", ""},
		"a log with no line of vote": {[]string{stands, wins}, "", ""},
		"a leader is lost":           {[]string{stands, lost, ownVote, wins}, "", "bbbb"},
	} {
		const header = "raft2026/03/14 09:00:05 INFO: "
		r := convertLogs(t, converter.Options{}, header+strings.Join(c.lines, "\n"+header)+"\n")
		t.Run(name, func(t *testing.T) {
			expectAttributes(t, r.one(t, "etcd election"), map[attribute.Key]string{
				"klogspan.at_start": c.atStart, "klogspan.field.lost_leader": c.lostLeader,
				"klogspan.field.leader": "aaaa", "klogspan.field.member": "aaaa",
			})
		})
	}
}

func TestRaftsLinesMatchSignsAfterTheirMember(t *testing.T) {
	const message = "529e1ab3f0c8d711 [term 8] received MsgTimeoutNow from d70e5c52164694d2 and starts an election to get leadership."
	for _, line := range []string{
		"raft2026/03/14 09:00:05 INFO: " + message,
		"Mar 14 09:00:05 cp-1 etcd[14]: " + message,
		`{"level":"info","ts":"2026-03-14T09:00:05Z","logger":"raft","caller":"etcdserver/zap_raft.go:77","msg":"` + message + `"}`,
	} {
		expect(t, line, len(convertLogs(t, converter.Options{}, line+"\n").withSign(k8s.SignLeaderTransfer)), 1)
	}
}

func TestEtcdDiesOnce(t *testing.T) {
	for log, sign := range map[string]string{
		"[WARNING] a flag is deprecated\n2026-03-14 09:00:00.000000 C | mvcc: out of ink\npanic: out of ink\n":                    k8s.SignOther,
		`{"level":"panic","ts":"2026-03-14T09:00:00Z","caller":"mvcc/a.go:1","msg":"out of ink","a":1}` + "\npanic: out of ink\n": k8s.SignOther,
		"flag provided but not defined: -foo\nUsage:\n":                                                                           "etcd-flag-refused",
	} {
		r := convertLogs(t, converter.Options{}, log)
		expectList(t, log, r.rootNames(), "fatal error")
		expect(t, log, len(r.withSign(sign)), 1)
	}
	r := convertLogs(t, converter.Options{}, "[WARNING] a flag is deprecated\n2026-03-14 09:00:00.000000 I | mvcc: hello\npanic: out of ink\n")
	expect(t, "who panicked", r.one(t, "panic").text("service.name"), "etcd")
}
