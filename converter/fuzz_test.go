package converter_test

import (
	"strings"
	"testing"

	"github.com/klogspan/klogspan/converter"
)

// FuzzConvert takes any text through every parser. No text may crash the
// engine or give a trace that fails Validate.
func FuzzConvert(f *testing.F) {
	for _, name := range testdataNames(f, "cases/*.log") {
		f.Add(readTestdata(f, "cases", name))
	}
	f.Add(patchBlock + auditEvent(uuid(7), podPath, began, 0, 500, ""))
	f.Add(klogLines(untilPriorityClasses + "I0314 09:00:06 Shutting down kubernetes service endpoint reconciler\npanic: x\n"))
	// One line of each shape that the recordings have.
	seen := map[string]bool{}
	for _, recording := range []string{"v1.34.3-json-v2", "v1.34.3-v3"} {
		for line := range strings.Lines(strings.Join(recordedLogs(f, recording), "")) {
			_, shape, _ := strings.Cut(strings.Replace(line, `"msg":`, "] ", 1), "] ")
			if shape = shape[:min(len(shape), 5)]; !seen[shape] && len(line) < 1500 {
				seen[shape] = true
				f.Add(line)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		convertLogs(t, converter.Options{Slow: -1}, text)
	})
}
