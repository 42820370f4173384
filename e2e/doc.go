// Package e2e tests the klogspan binary against real programs: Jaeger, which it
// builds, and kube-apiserver, etcd, docker-compose and Chromium, which must be
// on PATH. A missing program fails the test. Run it with make e2e.
package e2e
