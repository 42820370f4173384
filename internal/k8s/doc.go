// Package k8s holds what klogspan knows about Kubernetes, as tables: its
// components, the signs in their logs, and what errors, steps and versions mean.
package k8s
