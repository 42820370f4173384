package k8s

import (
	"fmt"
	"strings"
)

// QuietFrom is the first minor release that prints no Trace blocks by default.
const QuietFrom = 31

// HowToGetBlocks finishes a sentence about such a kube-apiserver. It does not
// offer --vmodule, with which one that logs JSON refuses to start.
const HowToGetBlocks = "prints Trace blocks only with -v=2 or more"

// HidesBlocks reports whether a version, such as v1.34.3, is one of those.
func HidesBlocks(version string) bool { return MinorVersion(version) >= QuietFrom }

// latenciesFrom is the first minor release that annotates a slow request's audit
// event with the time in each layer.
const latenciesFrom = 24

// latenciesMendedIn holds the minor releases that began without latency annotations,
// and the patch that brought them back (kubernetes#135684).
var latenciesMendedIn = map[int]int{34: 7, 35: 4}

// LacksLatencies reports whether a version writes no latency annotations to its
// audit log, and names the first later one that does.
func LacksLatencies(version string) (mendedIn string, lacks bool) {
	minor, patch := parseVersion(version)
	if minor > 0 && minor < latenciesFrom {
		return fmt.Sprintf("1.%d", latenciesFrom), true
	}
	mended := latenciesMendedIn[minor]
	if patch < mended {
		return fmt.Sprintf("1.%d.%d", minor, mended), true
	}
	return "", false
}

// MinorVersion returns 28 for v1.28.13, and 0 if the version is not known.
func MinorVersion(version string) int {
	minor, _ := parseVersion(version)
	return minor
}

// parseVersion returns 0 for what is missing.
func parseVersion(version string) (minor, patch int) {
	numbers, isRelease := strings.CutPrefix(version, "v1.")
	if isRelease {
		_, _ = fmt.Sscanf(numbers, "%d.%d", &minor, &patch)
	}
	return minor, patch
}
