package node

import (
	"slices"
	"strings"
	"testing"
)

// parse reads "PATH ROLE [node=…] [member=…] [address=…] => NODE", a log a line.
func parse(text string) (logs []*Log, want []string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		given, node, _ := strings.Cut(line, "=>")
		words := strings.Fields(given)
		l := &Log{Path: words[0], Role: strings.Trim(words[1], "-")}
		for _, word := range words[2:] {
			key, value, _ := strings.Cut(word, "=")
			*map[string]*string{"node": &l.Node, "member": &l.Member, "address": &l.Address}[key] = value
		}
		logs, want = append(logs, l), append(want, strings.TrimSpace(node))
	}
	return logs, want
}

func TestFind(t *testing.T) {
	for name, text := range map[string]string{
		"a folder each": `
			/in/x/kube-apiserver.log api => x
			/in/x/kube-apiserver-previous.log api => x
			/in/x/etcd.log etcd member=m1 => x
			/in/x/other.log - => x
			/in/y/kube-apiserver.log api => y
			/in/notes/other.log - =>`,
		"copies of whole machines": `
			/in/a/var/log/kubernetes/audit.log audit => cp-1
			/in/a/var/log/pods/p/kube-apiserver api node=cp-1 => cp-1
			/in/b/var/log/kubernetes/audit.log audit => b
			/in/b/var/log/etcd.log etcd => b`,
		"a folder for each program": `
			/in/apiserver/m-1.log api => m-1
			/in/apiserver/m-2.log api => m-2
			/in/etcd/m-1.log etcd => m-1
			/in/etcd/m-2.log etcd => m-2`,
		"one flat folder": `
			/in/kube-apiserver-controller-0.log api => controller-0
			/in/kube-apiserver-controller-1.log api => controller-1
			/in/controller-0_etcd.txt etcd => controller-0
			/in/controller-1_etcd.txt etcd => controller-1`,
		"numbers are no names": `
			/in/apiserver-1.log api =>
			/in/apiserver-2.log api =>
			/in/etcd-1.log etcd =>
			/in/etcd-2.log etcd member=infra2 => infra2`,
		"a lone folder is no node": `
			/tmp/kube-apiserver.log api =>
			/tmp/etcd.log etcd member=default =>`,
		"a lone member names its neighbours": `
			/tmp/kube-apiserver.log api => cp-1
			/tmp/etcd.log etcd member=cp-1 => cp-1`,
		"but not those of another folder": `
			/in/cp-1/kube-apiserver.log api =>
			/in/cp-2/etcd.log etcd member=cp-2 => cp-2`,
		"addresses": `
			/in/a.log api address=10.0.0.2 => m2
			/in/b.log api address=127.0.0.1 =>
			/in/c.log etcd address=127.0.0.1 member=m1 => m1
			/in/d.log etcd address=10.0.0.2 member=m2 => m2`,
		"two clusters": `
			/prod/cp-1/api.log api => prod/cp-1
			/prod/cp-2/api.log api => cp-2
			/test/cp-1/api.log api => test/cp-1
			/test/cp-3/api.log api => cp-3`,
	} {
		for _, backwards := range []bool{false, true} {
			logs, want := parse(text)
			order := slices.Clone(logs)
			if backwards {
				slices.Reverse(order)
			}
			Find(order)
			for i, l := range logs {
				if l.Node != want[i] {
					t.Errorf("%s: %s is on %q, want %q", name, l.Path, l.Node, want[i])
				}
			}
		}
	}
}

func TestAnAuditLogIsOnItsServersMachine(t *testing.T) {
	logs, _ := parse(`
		/in/a.log api node=cp-1
		/in/b.log api
		/in/c.log audit
		/in/d.log audit`)
	logs[2].Server, logs[3].Server = logs[0], logs[1]
	Find(logs)
	if logs[2].Node != "cp-1" || logs[3].Machine != logs[1].Machine || logs[3].Machine == logs[2].Machine {
		t.Errorf("the audit logs are at %+v and %+v", *logs[2], *logs[3])
	}
}

// FuzzFind checks that any paths give every log a machine, and that a given name stays.
func FuzzFind(f *testing.F) {
	f.Add("a/cp-1/apiserver.log a/cp-1/etcd.log b/cp-1/apiserver.log etcd-cp-2.log /audit.log", uint8(1))
	f.Fuzz(func(t *testing.T, paths string, roleShift uint8) {
		roles := []string{"kube-apiserver", "etcd", "", "audit"}
		logs := []*Log{{Path: "given.log", Role: "etcd", Node: "given"}}
		for i, path := range strings.Fields(paths) {
			logs = append(logs, &Log{Path: path, Role: roles[(i+int(roleShift))%len(roles)]})
		}
		Find(logs)
		for _, l := range logs {
			if l.Machine == "" || logs[0].Node != "given" {
				t.Fatalf("got %+v, and %+v", l, logs[0])
			}
		}
	})
}
