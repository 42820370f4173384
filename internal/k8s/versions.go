package k8s

import "fmt"

// QuietFrom is the first minor release that prints no Trace blocks by default.
const QuietFrom = 31

// HowToGetBlocks finishes a sentence about such a kube-apiserver, whatever its
// log's format. See BlockFlags for the quieter way.
const HowToGetBlocks = "prints Trace blocks only with -v=2 or more"

// BlockFlags names the flags that make an apiserver print blocks. One that logs
// JSON refuses to start with --vmodule, so that is offered only for text.
func BlockFlags(logsText bool) string {
	if logsText {
		return "`-v=2` (or `--vmodule=trace=2`, which prints nothing else)"
	}
	return "`-v=2`"
}

// HidesBlocks reports whether a version, such as v1.34.3, is one of those.
func HidesBlocks(version string) bool { return MinorVersion(version) >= QuietFrom }

// The first minor releases with a trait.
const (
	// StreamingListsFrom prints a block for a streaming list. Informers load that way from 1.35.
	StreamingListsFrom = 36
	// SilentListsFrom lists through etcd 3.7's RangeStream, which logs nothing when it is slow.
	SilentListsFrom = 37
	// latenciesFrom annotates a slow request's audit event with the time in each layer.
	latenciesFrom = 24
	// resourceObjectsFrom has apiserver_resource_objects. 1.37 hides the metric before it.
	resourceObjectsFrom = 34
)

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
	if mended, ok := latenciesMendedIn[minor]; ok && patch < mended {
		return fmt.Sprintf("1.%d.%d", minor, mended), true
	}
	return "", false
}

// ObjectCountMetric names the metric that counts a version's stored objects.
func ObjectCountMetric(version string) string {
	switch minor := MinorVersion(version); {
	case minor == 0:
		return "`apiserver_resource_objects` (before 1.34, `apiserver_storage_objects`)"
	case minor < resourceObjectsFrom:
		return "`apiserver_storage_objects`"
	}
	return "`apiserver_resource_objects`"
}

// MinorVersion returns 28 for v1.28.13, and 0 if the version is not known.
func MinorVersion(version string) int {
	minor, _ := parseVersion(version)
	return minor
}

func parseVersion(version string) (minor, patch int) {
	_, _ = fmt.Sscanf(version, "v1.%d.%d", &minor, &patch) // what is missing stays 0
	return minor, patch
}
