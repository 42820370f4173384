package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/spans"
)

// These types are the page's data; web/data.d.ts declares the same for the
// page's code. Times are milliseconds since 1970, and lengths are milliseconds.
// Rows are referred to by their places in index.Rows.

// index is what the page needs in order to open. Waterfalls are stored apart,
// ChunkSize to a chunk, and unpacked when one is asked for.
type index struct {
	Verdict   []string     `json:"verdict,omitempty"`
	Notes     []string     `json:"notes,omitempty"`
	LeftOut   []string     `json:"leftOut,omitempty"`
	WhyEmpty  string       `json:"whyEmpty"`
	Files     int          `json:"files"`
	Failed    int          `json:"failed"`
	Servers   []server     `json:"servers"`
	Rows      []row        `json:"rows"`
	Findings  []finding    `json:"findings"`
	Groups    []group      `json:"groups"`
	Startups  startupTable `json:"startups"`
	ChunkSize int          `json:"chunkSize"`
}

// A server is a lane of the timeline.
type server struct {
	Name    string `json:"name"`
	Service string `json:"service"`
	Cluster string `json:"cluster,omitempty"`
}

// A row is one trace.
type row struct {
	// ID is the trace's ID. Where several share one, all but the first add their root's.
	ID      string        `json:"id"`
	Kind    spans.Kind    `json:"kind"`
	Server  int           `json:"server"`
	Start   float64       `json:"start"`
	Length  float64       `json:"length"`
	Name    string        `json:"name"`
	Object  string        `json:"object,omitempty"`
	Client  string        `json:"client,omitempty"`
	Address string        `json:"address,omitempty"`
	User    string        `json:"user,omitempty"`
	Block   string        `json:"block,omitempty"`
	Cause   explain.Cause `json:"cause,omitempty"`
	Status  int64         `json:"status,omitempty"`
	Error   string        `json:"error,omitempty"`
	Stream  bool          `json:"stream,omitempty"`
	Bar     []part        `json:"bar,omitempty"`
}

// A part is a stretch of a bar. Its class is empty where the time is unattributed.
type part struct {
	Class  spans.Class `json:"class"`
	Length float64     `json:"length"`
}

type finding struct {
	Cause    explain.Cause `json:"cause"`
	Basis    explain.Basis `json:"basis"`
	Severity string        `json:"severity"`
	Title    string        `json:"title"`
	Summary  string        `json:"summary"`
	Details  []string      `json:"details,omitempty"`
	Next     string        `json:"next,omitempty"`
	Start    float64       `json:"start"`
	End      float64       `json:"end"`
	// Held counts the victims, with those that the page left out.
	Held     int        `json:"held"`
	Victims  []int      `json:"victims,omitempty"`
	Suspects []int      `json:"suspects,omitempty"`
	Evidence []evidence `json:"evidence,omitempty"`
}

type evidence struct {
	What string `json:"what"`
	File string `json:"file"`
	Line int64  `json:"line"`
	Rows []int  `json:"rows,omitempty"`
}

// A group is the episodes of one problem, as places in index.Findings.
type group struct {
	Summary  string   `json:"summary"`
	Details  []string `json:"details,omitempty"`
	Findings []int    `json:"findings"`
}

type startupTable struct {
	Phases []string  `json:"phases,omitempty"`
	Rows   []startup `json:"rows,omitempty"`
}

type startup struct {
	Row     int    `json:"row"`
	Version string `json:"version"`
	Outcome string `json:"outcome"`
	Slowest string `json:"slowest"`
	Total   cell   `json:"total"`
	Phases  []cell `json:"phases"`
}

type cell struct {
	Length     float64 `json:"length"`
	Unfinished bool    `json:"unfinished,omitempty"`
	Outlier    bool    `json:"outlier,omitempty"`
}

// A waterfall is the whole of one trace.
type waterfall struct {
	Resource []pair `json:"resource,omitempty"`
	// Spans has the root first, and each span before its children.
	Spans     []span    `json:"spans"`
	Latencies []latency `json:"latencies,omitempty"`
	// LeftOut counts the spans, events, links and log lines past the limits.
	LeftOut int `json:"leftOut,omitempty"`
}

type span struct {
	Depth int         `json:"depth"`
	Kind  spans.Kind  `json:"kind"`
	Name  string      `json:"name"`
	Class spans.Class `json:"class,omitempty"`
	// Spent finishes the sentence "This time went to …".
	Spent string `json:"spent,omitempty"`
	// Offset counts from the root's start.
	Offset       float64  `json:"offset"`
	Length       float64  `json:"length"`
	Unattributed float64  `json:"unattributed,omitempty"`
	Inferred     []string `json:"inferred,omitempty"`
	Incomplete   bool     `json:"incomplete,omitempty"`
	Error        string   `json:"error,omitempty"`
	Attributes   []pair   `json:"attributes,omitempty"`
	Events       []event  `json:"events,omitempty"`
	Links        []link   `json:"links,omitempty"`
	Origin       *origin  `json:"origin,omitempty"`
}

// A pair is a key and its value.
type pair [2]string

type latency struct {
	Layer  string      `json:"layer"`
	Class  spans.Class `json:"class"`
	Length float64     `json:"length"`
}

type event struct {
	Offset float64 `json:"offset"`
	Text   string  `json:"text"`
	Count  int64   `json:"count,omitempty"`
}

type link struct {
	Trace    string `json:"trace"`
	Relation string `json:"relation"`
}

type origin struct {
	File string   `json:"file"`
	Line int64    `json:"line"`
	Text []string `json:"text,omitempty"`
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func instant(t time.Time) float64 { return float64(t.UnixMicro()) / 1000 }

// clip cuts text to about limit bytes, and says so.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	kept := strings.ToValidUTF8(text[:limit], "")
	return fmt.Sprintf("%s… (%d more bytes)", kept, len(text)-len(kept))
}
