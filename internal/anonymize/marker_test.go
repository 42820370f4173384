package anonymize

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// The markers stand for a private name and a private address.
const (
	marker        = "zqxjk"
	markerAddress = "203.0.113.77"
)

func hasMarker(text string) bool {
	return strings.Contains(strings.ToLower(text), marker) || strings.Contains(text, markerAddress)
}

var (
	// A field is any word or number, wherever it stands.
	field     = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+|[A-Za-z][A-Za-z0-9_]*|\d+`)
	klogStart = regexp.MustCompile(`[IWEF]\d{4} \d\d:|^\{|^\d{4}-\d\d-\d\d \d|^time=`)
)

// plant puts a marker in the place of a field, or after it, or before it.
func plant(text string, at []int, way int) string {
	was := text[at[0]:at[1]]
	planted := []string{marker, was + "-" + marker, marker + "." + was}[way%3]
	if strings.Count(was, ".") == 3 && way%3 == 0 {
		planted = markerAddress
	}
	return text[:at[0]] + planted + text[at[1]:]
}

// leaks converts a log, fails the test if a marker gets through, and reports
// whether there was one to stop.
func leaks(t *testing.T, a *Anonymizer, log string) (atStake bool) {
	t.Helper()
	plain := convert(t, "input.log", log)
	if !hasMarker(plain.String()) {
		return false
	}
	text := plain.through(a).String()
	if hasMarker(text) {
		at := max(strings.Index(strings.ToLower(text), marker), strings.Index(text, markerAddress))
		t.Fatalf("a marker got through: …%s…\nfrom %.2000s", text[max(0, at-200):min(len(text), at+50)], log)
	}
	return true
}

// entries splits a log into lines, each with those that continue it.
func entries(log string) (all []string) {
	for line := range strings.Lines(log) {
		if len(all) == 0 || klogStart.MatchString(line) {
			all = append(all, "")
		}
		all[len(all)-1] += line
	}
	return all
}

var (
	values       = regexp.MustCompile(`[0-9a-f-]{8,}|\d+|/[^ ",]*|":"[^"]*"`)
	attributeKey = regexp.MustCompile(`"Key":"[^"]*"`)
)

// kindsOfLine returns each sign's example, and every entry in testdata that is the
// first to give some attribute or kind of span.
func kindsOfLine(t *testing.T) (kinds []string) {
	for _, sign := range k8s.Signs {
		kinds = append(kinds, sign.Example+"\n")
	}
	logs, seen := testLogs(t), map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(logs)) {
		for _, entry := range entries(logs[path]) {
			const longestEntry = 3000
			shape := values.ReplaceAllString(entry[:min(len(entry), 120)], "") + fmt.Sprint(strings.Count(entry, ":"))
			if seen[shape] || len(entry) > longestEntry {
				continue
			}
			seen[shape] = true
			isNew := false
			for _, trace := range convert(t, "input.log", entry).Traces {
				for _, key := range attributeKey.FindAllString(result{Traces: []*spans.Trace{trace}}.String(), -1) {
					key = string(trace.Root.Kind) + key
					isNew, seen[key] = isNew || !seen[key], true
				}
			}
			if isNew {
				kinds = append(kinds, entry)
			}
		}
	}
	return kinds
}

func TestAMarkerInAnyFieldOfAnyKindOfLineIsWithheld(t *testing.T) {
	t.Parallel()
	a, tried, atStake := New(testKey, nil), 0, 0
	kinds := kindsOfLine(t)
	for _, line := range kinds {
		for i, at := range field.FindAllStringIndex(line, -1) {
			ways := []int{0}
			if i%10 == 0 { // FuzzLogs puts many more beside a field.
				ways = append(ways, 1+i/10%2)
			}
			for _, way := range ways {
				tried++
				if leaks(t, a, plant(line, at, way)) {
					atStake++
				}
			}
		}
	}
	t.Logf("%d kinds of line, %d markers, of which %d reached the plain output", len(kinds), tried, atStake)
	if atStake < tried/4 {
		t.Error("too few markers were at stake")
	}
}

// Some lines are read only in the midst of others, as those of a startup are.
func TestMarkersInWholeLogsAreWithheld(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	logs, atStake := testLogs(t), 0
	for _, path := range slices.Sorted(maps.Keys(logs)) {
		var planted strings.Builder
		const longest = 32 << 10
		for line := range strings.Lines(logs[path][:min(len(logs[path]), longest)]) {
			if fields := field.FindAllStringIndex(line, 100); len(fields) > 0 && random.IntN(2) == 0 {
				line = plant(line, fields[random.IntN(len(fields))], random.IntN(3))
			}
			planted.WriteString(line)
		}
		if leaks(t, New(testKey, nil), planted.String()) {
			atStake++
		}
	}
	if atStake < len(logs)/2 {
		t.Errorf("only %d of %d logs had a marker at stake", atStake, len(logs))
	}
}

// FuzzLogs puts the marker anywhere in any text, and takes that through the converter.
func FuzzLogs(f *testing.F) {
	const (
		block = `I0314 09:26:54.000000       1 trace.go:236] Trace[11]: "List" url:/api/v1/namespaces/shop/pods,user-agent:billing/v1 (14-Mar-2025 09:26:53.000) (total time: 1000ms):` +
			"\nTrace[11]: ---\"Writing http response done\" count:3 900ms (09:26:53.900)\nTrace[11]: [1s] [1s] END"
		event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","stage":"ResponseComplete","requestURI":"/apis/example.com/v1/widgets?limit=5",` +
			`"verb":"list","user":{"username":"ada"},"userAgent":"billing/v1","responseStatus":{"code":500,"message":"no"},` +
			`"requestReceivedTimestamp":"2025-03-14T09:26:53.000000Z","stageTimestamp":"2025-03-14T09:26:55.000000Z"}`
	)
	seeds := []string{block, event}
	for _, sign := range k8s.Signs {
		seeds = append(seeds, sign.Example)
	}
	for _, seed := range seeds {
		f.Add(seed, uint(len(seed)*2/3))
	}
	a := New(testKey, nil)
	f.Fuzz(func(t *testing.T, log string, at uint) {
		at %= uint(len(log) + 1)
		leaks(t, a, log[:at]+marker+log[at:]+"\n")
	})
}
