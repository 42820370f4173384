package envelopetest

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Wrapper is a form in which users get a log.
type Wrapper struct {
	Name string
	Wrap func([]Record) string
	// Reversed is true if the rows come newest first.
	Reversed bool
	// Lossy is true if lines do not come back letter for letter.
	Lossy bool
}

const (
	pod       = "kube-apiserver-cp1"
	eksStream = "kube-apiserver-0a1b2c3d4e5f60718293a4b5c6d7e8f9"
	nanos     = "2006-01-02T15:04:05.000000000Z07:00"
	insights  = "2006-01-02 15:04:05.000"
)

type object = map[string]any

// Wrappers lists them, starting with the plain log.
var Wrappers = []Wrapper{
	{Name: "plain", Wrap: plain},
	{Name: "CRI", Wrap: cri(16 << 10)},
	{Name: "CRI in small fragments", Wrap: cri(37)},
	{Name: "Docker", Wrap: docker(16 << 10)},
	{Name: "Docker in small fragments", Wrap: docker(101)},
	{Name: "grep of a CRI file", Wrap: func(log []Record) string { return prefixed("pods/0.log:7:", cri(200)(log)) }},
	{Name: "kubectl", Wrap: text(func(at time.Time, line string) string {
		return "[pod/" + pod + "/kube-apiserver] " + at.Format(nanos) + " " + line
	})},
	{Name: "stern in colour", Wrap: text(func(at time.Time, line string) string {
		return "\x1b[32mkube-system\x1b[0m \x1b[32m" + pod + "\x1b[0m \x1b[36mkube-apiserver\x1b[0m " + at.Format("01-02 15:04:05 ") + line
	})},
	{Name: "stern JSON", Wrap: jsonLines(func(at time.Time, line string) any {
		return object{"message": at.Format(nanos) + " " + line, "nodeName": "cp1", "namespace": "kube-system", "podName": pod, "containerName": "kube-apiserver"}
	})},
	{Name: "journal", Wrap: text(journal)},
	{Name: "journal short-iso", Wrap: text(func(at time.Time, line string) string {
		return at.In(time.FixedZone("", 3600)).Format("2006-01-02T15:04:05-0700") + " cp1 kube-apiserver[812]: " + line
	})},
	{Name: "journal JSON", Wrap: jsonLines(func(at time.Time, line string) any {
		return object{"MESSAGE": line, "__REALTIME_TIMESTAMP": fmt.Sprint(at.UnixMicro()), "_PID": "812", "_HOSTNAME": "cp1", "SYSLOG_IDENTIFIER": "kube-apiserver"}
	})},
	{Name: "journal export", Wrap: text(func(at time.Time, line string) string {
		return fmt.Sprintf("__CURSOR=s=1\n__REALTIME_TIMESTAMP=%d\n_HOSTNAME=cp1\nSYSLOG_IDENTIFIER=kube-apiserver\nMESSAGE=%s\n", at.UnixMicro(), line)
	}), Lossy: true},
	{Name: "syslog with escapes", Wrap: whole(text(func(at time.Time, record string) string {
		return journal(at, strings.NewReplacer("\n", "#012", "\t", "#011").Replace(record))
	}))},
	{Name: "k0s", Wrap: text(func(at time.Time, line string) string {
		return fmt.Sprintf("%s cp1 k0s[7]: time=%q level=info msg=%q component=kube-apiserver stream=stderr", at.Format(time.Stamp), at.Format(time.DateTime), line)
	})},
	{Name: "EKS events", Wrap: eksEvents("    ")},
	{Name: "EKS events, a block each, on one line", Wrap: whole(eksEvents(""))},
	{Name: "EKS export to S3", Wrap: text(func(at time.Time, line string) string { return at.Format("2006-01-02T15:04:05.000Z ") + line })},
	{Name: "aws logs tail", Wrap: text(func(at time.Time, line string) string {
		return at.Format("2006-01-02T15:04:05.000000+00:00 ") + eksStream + " " + line
	})},
	{Name: "Insights CSV", Reversed: true, Wrap: table([]string{"@timestamp", "@message", "@logStream"}, true, func(at time.Time, line string) []string {
		return []string{at.Format(insights), line, eksStream}
	})},
	{Name: "Insights results", Reversed: true, Wrap: func(log []Record) string {
		rows := reversed(each(log, func(at time.Time, line string) []object {
			return []object{{"field": "@timestamp", "value": at.Format(insights)}, {"field": "@message", "value": line}, {"field": "@logStream", "value": eksStream}}
		}))
		return marshal(object{"results": rows, "statistics": object{"recordsMatched": len(rows)}, "status": "Complete"}, "  ") + "\n"
	}},
	{Name: "GKE", Lossy: true, Wrap: whole(func(log []Record) string { return marshal(reversed(each(log, gke)), "  ") + "\n" })},
	{Name: "AKS CSV", Wrap: whole(table([]string{"TimeGenerated [UTC]", "Category", "Level", "Message", "PodName", "Stream"}, false, func(at time.Time, record string) []string {
		return []string{at.Format("1/2/2006, 3:04:05.000 PM"), "kube-apiserver", "INFO", record, pod, "stderr"}
	}))},
	{Name: "AKS Event Hub", Wrap: func(log []Record) string {
		rows := each(log, func(at time.Time, line string) object {
			return object{"time": at.Format(time.RFC3339), "category": "kube-apiserver", "properties": object{"log": line + "\n", "stream": "stderr", "pod": pod}}
		})
		var out strings.Builder
		for batch := range slices.Chunk(rows, 7) {
			out.WriteString(marshal(object{"records": batch}, "") + "\n")
		}
		return out.String()
	}},
	{Name: "logcli", Reversed: true, Wrap: func(log []Record) string {
		return joinLines(reversed(each(log, func(at time.Time, line string) string {
			return at.Format(time.RFC3339) + ` {container="kube-apiserver", pod="` + pod + `"}   ` + line
		})))
	}},
	{Name: "logcli jsonl", Wrap: jsonLines(loki)},
	{Name: "minikube", Wrap: func(log []Record) string {
		return prefixed("* ", "\n==> kube-apiserver [\"0d1c2b3a4958\"] <==\n"+plain(log)+"\n")
	}},
	{Name: "cluster-info dump", Wrap: func(log []Record) string {
		const which = " logs for container kube-apiserver of pod kube-system/" + pod + " ====\n"
		events := marshal(object{"kind": "EventList", "items": []object{{"involvedObject": object{"kind": "Pod"}, "message": "Pulled"}}}, "    ")
		return events + "\n==== START" + which + plain(log) + "==== END" + which + events + "\n"
	}},
	{Name: "unknown prefix", Lossy: true, Wrap: text(func(at time.Time, line string) string {
		return "<30> ship/7 @" + at.Format(nanos) + " => " + line
	})},
	{Name: "quoted in Markdown", Lossy: true, Wrap: func(log []Record) string { return "```\n" + prefixed("> ", plain(log)) + "```\n" }},
	{Name: "flattened", Lossy: true, Wrap: func(log []Record) string { return strings.Join(strings.Fields(plain(log)), " ") }},
}

func each[T any](log []Record, row func(at time.Time, line string) T) []T {
	var rows []T
	for _, record := range log {
		for _, line := range record.Lines {
			rows = append(rows, row(record.Time, line))
		}
	}
	return rows
}

func reversed[T any](rows []T) []T {
	slices.Reverse(rows)
	return rows
}

func joinLines(lines []string) string { return strings.Join(lines, "\n") + "\n" }

func text(row func(time.Time, string) string) func([]Record) string {
	return func(log []Record) string { return joinLines(each(log, row)) }
}

// whole makes a wrapper take each record as one message.
func whole(wrap func([]Record) string) func([]Record) string {
	return func(log []Record) string { return wrap(joined(log)) }
}

// joined makes one text of each record's lines.
func joined(log []Record) []Record {
	records := make([]Record, len(log))
	for i, record := range log {
		records[i] = Record{record.Time, []string{strings.Join(record.Lines, "\n")}}
	}
	return records
}

func plain(log []Record) string {
	return joinLines(each(log, func(_ time.Time, line string) string { return line }))
}

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

func marshal(value any, indent string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func jsonLines(row func(time.Time, string) any) func([]Record) string {
	return text(func(at time.Time, line string) string { return marshal(row(at, line), "") })
}

func table(header []string, newestFirst bool, row func(time.Time, string) []string) func([]Record) string {
	return func(log []Record) string {
		rows := each(log, row)
		if newestFirst {
			slices.Reverse(rows)
		}
		var out strings.Builder
		if err := csv.NewWriter(&out).WriteAll(append([][]string{header}, rows...)); err != nil {
			panic(err)
		}
		return out.String()
	}
}

// fragments writes a row for each size characters of a line.
func fragments(size int, row func(at time.Time, part string, last bool) string) func([]Record) string {
	return text(func(at time.Time, line string) string {
		var rows []string
		for rest := []rune(line); len(rest) > 0; rest = rest[min(size, len(rest)):] {
			rows = append(rows, row(at, string(rest[:min(size, len(rest))]), len(rest) <= size))
		}
		return strings.Join(rows, "\n")
	})
}

func cri(size int) func([]Record) string {
	return fragments(size, func(at time.Time, part string, last bool) string {
		if last {
			return at.Format(time.RFC3339Nano) + " stderr F " + part
		}
		return at.Format(time.RFC3339Nano) + " stderr P " + part
	})
}

func docker(size int) func([]Record) string {
	return fragments(size, func(at time.Time, part string, last bool) string {
		if last {
			part += "\n"
		}
		return `{"log":` + marshal(part, "") + `,"stream":"stderr","time":"` + at.Format(time.RFC3339Nano) + `"}`
	})
}

func journal(at time.Time, line string) string {
	return at.Format(time.Stamp) + " cp1 kube-apiserver[812]: " + line
}

func loki(at time.Time, line string) any {
	return object{"labels": object{"pod": pod}, "line": line, "timestamp": at.Format(nanos)}
}

func eksEvents(indent string) func([]Record) string {
	return func(log []Record) string {
		events := each(log, func(at time.Time, line string) object {
			return object{"logStreamName": eksStream, "timestamp": at.UnixMilli(), "message": line, "ingestionTime": at.UnixMilli() + 900}
		})
		return marshal(object{"events": events, "searchedLogStreams": []object{{"logStreamName": eksStream}}}, indent) + "\n"
	}
}

func gke(at time.Time, record string) object {
	entry := object{
		"logName":   "projects/p/logs/container.googleapis.com%2Fapiserver",
		"resource":  object{"type": "k8s_control_plane_component", "labels": object{"cluster_name": "prod", "component_name": "apiserver"}},
		"timestamp": at.Format(time.RFC3339Nano),
	}
	if isWrittenWithoutKlog(record) {
		entry["textPayload"] = record
		return entry
	}
	header, message, _ := strings.Cut(record, "] ")
	words := strings.Fields(header)
	file, line, _ := strings.Cut(words[3], ":")
	entry["jsonPayload"] = object{"message": message, "pid": words[2]}
	entry["severity"] = map[byte]string{'I': "INFO", 'W': "WARNING", 'E': "ERROR", 'F': "CRITICAL"}[header[0]]
	entry["sourceLocation"] = object{"file": file, "line": line}
	return entry
}
