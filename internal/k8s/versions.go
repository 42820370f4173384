package k8s

import "fmt"

// QuietFrom is the first minor release that prints no Trace blocks by default.
const QuietFrom = 31

// HowToGetBlocks finishes a sentence about such a kube-apiserver.
const HowToGetBlocks = "prints Trace blocks only with -v=2 or --vmodule=trace=2"

// HidesBlocks reports whether a version, such as v1.34.3, is one of those.
func HidesBlocks(version string) bool { return MinorVersion(version) >= QuietFrom }

// MinorVersion returns 28 for v1.28.13, and 0 if the version is not known.
func MinorVersion(version string) int {
	var minor int
	_, _ = fmt.Sscanf(version, "v1.%d", &minor)
	return minor
}
