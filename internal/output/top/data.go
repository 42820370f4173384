package top

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
)

// The names of fields here are read by users' scripts.

type document struct {
	Figures
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	Rows  []row     `json:"rows"`
	// MoreRows counts the rows past --limit.
	MoreRows int      `json:"more_rows"`
	Notes    []string `json:"notes"`
}

// Figures are a row's numbers as JSON has them. A latency is null if no request was timed.
type Figures struct {
	Requests  int64    `json:"requests"`
	PerSecond float64  `json:"per_second"`
	Peak      float64  `json:"peak_per_second"`
	P50       *float64 `json:"p50_ms"`
	P99       *float64 `json:"p99_ms"`
	Max       *float64 `json:"max_ms"`
	Total     *float64 `json:"total_ms"`
	Slow      int64    `json:"slow"`
	Failed    int64    `json:"failed"`
	Throttled int64    `json:"throttled"`
	Denied    int64    `json:"denied"`
}

var csvHeadings = []string{"requests", "per_second", "peak_per_second", "p50_ms", "p99_ms", "max_ms", "total_ms", "slow", "failed", "throttled", "denied"}

// FiguresOf returns the figures of a row.
func FiguresOf(r *traffic.Row) Figures {
	f := Figures{
		Requests: r.Count, PerSecond: Rounded(r.PerSecond), Peak: Rounded(r.Peak),
		Slow: r.Slow, Failed: r.Failed, Throttled: r.Throttled, Denied: r.Denied,
	}
	if r.Timed > 0 {
		f.P50, f.P99 = new(milliseconds(r.Quantile(0.5))), new(milliseconds(r.Quantile(0.99)))
		f.Max, f.Total = new(milliseconds(r.Max)), new(milliseconds(r.Sum))
	}
	return f
}

func milliseconds(d time.Duration) float64 { return float64(d.Round(time.Microsecond)) / 1e6 }

// Rounded rounds a rate to four digits, or three decimals if that is more.
func Rounded(rate float64) float64 {
	if rate == 0 {
		return 0
	}
	scale := math.Pow(10, max(3, 3-math.Floor(math.Log10(rate))))
	return math.Round(rate*scale) / scale
}

type row struct {
	keys []traffic.Key
	*traffic.Row
}

// MarshalJSON puts the row's keys and its figures in one object.
func (r row) MarshalJSON() ([]byte, error) {
	keys := map[traffic.Key]any{}
	for i, key := range r.keys {
		keys[key] = r.Values[i]
		if key == traffic.Status {
			keys[key], _ = strconv.Atoi(r.Values[i]) // 0 if the log has none
		}
	}
	head, err := json.Marshal(keys)
	if err != nil {
		return nil, err
	}
	tail, err := json.Marshal(struct {
		Figures
		Objective float64 `json:"objective_ms,omitempty"`
		Folded    bool    `json:"folded,omitempty"`
	}{FiguresOf(r.Row), milliseconds(r.Objective), r.IsFolded()})
	if err != nil {
		return nil, err
	}
	head[len(head)-1] = ','
	return append(head, tail[1:]...), nil
}

// table is the one that programs get: by user unless they ask for another.
func (v View) table() *traffic.Table {
	q := v.Query
	q.Limit = v.limit(0)
	if len(q.By) == 0 {
		q.By = []traffic.Key{traffic.User}
	}
	return traffic.NewTable(v.Store, q)
}

func writeJSON(w io.Writer, v View) error {
	t := v.table()
	d := document{Figures: FiguresOf(&t.Total), Start: t.Start, End: t.End, Rows: []row{}, MoreRows: t.MoreRows, Notes: v.notes()}
	for _, r := range t.Rows {
		d.Rows = append(d.Rows, row{t.By, r})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}

func writeCSV(w io.Writer, v View) error {
	t := v.table()
	var headings []string
	for _, key := range t.By {
		headings = append(headings, string(key))
	}
	records := [][]string{append(headings, csvHeadings...)}
	number := func(n *float64) string {
		if n == nil {
			return ""
		}
		return strconv.FormatFloat(*n, 'f', -1, 64)
	}
	count := func(n int64) string { return strconv.FormatInt(n, 10) }
	for _, r := range t.Rows {
		var record []string
		for _, value := range r.Values {
			record = append(record, spreadsheetText(value))
		}
		f := FiguresOf(r)
		records = append(records, append(record, count(f.Requests), number(&f.PerSecond), number(&f.Peak),
			number(f.P50), number(f.P99), number(f.Max), number(f.Total), count(f.Slow), count(f.Failed), count(f.Throttled), count(f.Denied)))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// spreadsheetText keeps a spreadsheet from taking log text for a formula.
func spreadsheetText(text string) string {
	text = term.Safe(text)
	// Where lists are parted by semicolons, a spreadsheet starts a new cell at each.
	parts := strings.Split(text, ";")
	for i, part := range parts {
		start := strings.TrimLeft(part, ` "`)
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
