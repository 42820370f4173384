package envelopetest

import (
	"math/rand/v2"
	"slices"
	"time"

	"pgregory.net/rapid"
)

// exports are the wrappers whose rows a query may return in any order. Each row
// has a time that is fine enough to find the order again.
var exports = []Wrapper{
	{Name: "Loki", Wrap: text(func(at time.Time, line string) string {
		return at.Format(nanos) + ` {container="kube-apiserver", pod="` + pod + `"} ` + line
	})},
	{Name: "Loki jsonl", Wrap: jsonLines(loki)},
	{Name: "AKS JSON", Wrap: func(log []Record) string {
		return marshal(each(log, func(at time.Time, line string) object {
			return object{"TimeGenerated": at.Format(nanos), "Category": "kube-apiserver", "Message": line, "PodName": pod}
		}), "  ")
	}},
	{Name: "CSV", Wrap: table([]string{"@TIMESTAMP", " @MESSAGE", " @LOGSTREAM"}, false, func(at time.Time, line string) []string {
		return []string{at.Format("2006-01-02 15:04:05.000000000"), line, " " + eksStream}
	})},
}

// DrawExport returns the log as some export, with a row for each line or for each
// record, oldest first, newest first or in no order.
func DrawExport(t *rapid.T, log []Record) string {
	export := exports[rapid.IntRange(0, len(exports)-1).Draw(t, "export")]
	isText := export.Name == "Loki" // Text has no room for a record of several lines.
	rows := asRows(log, isText || rapid.Bool().Draw(t, "a row for each line"))
	order := rapid.SampledFrom([]string{"oldest first", "newest first", "shuffled"}).Draw(t, "order")
	switch order {
	case "newest first":
		slices.Reverse(rows)
	case "shuffled":
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	t.Logf("%s, %s", export.Name, order)
	return export.Wrap(rows)
}

// asRows stamps each row a little later than the one before it, as a container
// runtime does.
func asRows(log []Record, byLine bool) []Record {
	if !byLine {
		log = joined(log)
	}
	var latest time.Time
	return each(log, func(at time.Time, text string) Record {
		if !at.After(latest) {
			at = latest.Add(10 * time.Nanosecond)
		}
		latest = at
		return Record{at, []string{text}}
	})
}
