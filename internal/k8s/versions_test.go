package k8s

import "testing"

func TestLacksLatencies(t *testing.T) {
	for version, want := range map[string]string{
		"v1.22.4": "1.24", "v1.33.4": "", "v1.34.0": "1.34.7", "v1.34.6-eks-a737599": "1.34.7", "v1.34.7": "",
		"v1.35.3+k3s1": "1.35.4", "v1.35.4": "", "v1.36.0": "", "": "",
	} {
		if got, lacks := LacksLatencies(version); got != want || lacks != (want != "") {
			t.Errorf("%s: got %q and %v, want %q", version, got, lacks, want)
		}
	}
}

func TestTraceNamed(t *testing.T) {
	for name, want := range map[string]TraceRole{
		"List": RoleRequest, "List /api/v1/pods": RoleRequest, "List etcd3": RoleStorage, "List(recursive=true) etcd3": RoleStorage,
		"Get": RoleRequest, "Get etcd3": RoleStorage, "GetToList etcd3": RoleStorage, "cacher.GuaranteedUpdate": RoleStorage,
		"Call conversion webhook": RoleConversion, "iptables restore": RoleIPTables, "Getting on": "", "": "",
	} {
		if got := TraceNamed(name).Role; got != want {
			t.Errorf("%q has the role %q, want %q", name, got, want)
		}
	}
}
