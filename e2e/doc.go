// Package e2e tests the klogspan binary against real programs: Jaeger, which it
// builds, and kube-apiserver, etcd, docker-compose and Chromium, which must be
// on PATH. A missing program fails the test. Run it with make e2e.
//
// TestExplainNamesTheRootCause runs a control plane of three nodes on loopback,
// and injects the faults of faults_test.go. It needs Linux, and no privilege.
package e2e
