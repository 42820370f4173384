package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// These types are the page's data; web/data.d.ts declares the same for the
// page's code. Times are milliseconds since 1970, and lengths are milliseconds.
// Rows are referred to by their places in index.Rows.

// index is what the page needs in order to open. Waterfalls are stored apart,
// ChunkSize to a chunk, and unpacked when one is asked for.
type index struct {
	Status explain.Status `json:"status"`
	// Verdict has the sentences of explain's that no diagnosis says.
	Verdict []string `json:"verdict,omitempty"`
	// Warnings say what could not be read, or did not fit. Notes are of less weight.
	Warnings   []string    `json:"warnings,omitempty"`
	Notes      []string    `json:"notes,omitempty"`
	Files      int         `json:"files"`
	Anonymized bool        `json:"anonymized,omitempty"`
	Servers    []server    `json:"servers"`
	Rows       []*row      `json:"rows"`
	Diagnoses  []diagnosis `json:"diagnoses"`
	Findings   []finding   `json:"findings"`
	Moments    []moment    `json:"moments,omitempty"`
	// Outages are the times with no ready apiserver.
	Outages []period `json:"outages,omitempty"`
	// Time says where the time of all the slow requests went.
	Time     timeSpent    `json:"time"`
	Startups startupTable `json:"startups"`
	// Broken is set if the control plane does not come up, which changes the page's shape.
	Broken    *broken     `json:"broken,omitempty"`
	Traffic   *allTraffic `json:"traffic,omitempty"`
	ChunkSize int         `json:"chunkSize"`
}

type period struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

type timeSpent struct {
	Parts []part `json:"parts,omitempty"`
	// Inferred is how much of their time has a class that was worked out.
	Inferred float64 `json:"inferred"`
}

// A server is a lane of the timeline.
type server struct {
	// Place is its node if that is known, and else the best name that there is.
	Place    string `json:"place"`
	Instance string `json:"instance,omitempty"`
	Service  string `json:"service"`
	Cluster  string `json:"cluster,omitempty"`
	// Counted is true if index.Traffic has its requests.
	Counted bool `json:"counted,omitempty"`
}

// A row is one trace.
type row struct {
	// ID is the trace's ID. Where several share one, all but the first add their root's.
	ID     string     `json:"id"`
	Kind   spans.Kind `json:"kind"`
	Server int        `json:"server"`
	Start  float64    `json:"start"`
	Length float64    `json:"length"`
	Name   string     `json:"name"`
	Object string     `json:"object,omitempty"`
	// Client is the name that every view gives the sender, and Agent its whole user agent.
	Client  string `json:"client,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Address string `json:"address,omitempty"`
	User    string `json:"user,omitempty"`
	Block   string `json:"block,omitempty"`
	// Webhooks names those that were called, with spaces between.
	Webhooks string `json:"webhooks,omitempty"`
	Cause    string `json:"cause,omitempty"`
	Status   int64  `json:"status,omitempty"`
	Error    string `json:"error,omitempty"`
	Stream   bool   `json:"stream,omitempty"`
	// Untimed is true of a request whose log does not say when it began.
	Untimed bool `json:"untimed,omitempty"`
	// Severity is that of the worst finding that the row is part of.
	Severity string `json:"severity,omitempty"`
	// Mark is the word that stands for the row on the timeline, such as "election".
	Mark string `json:"mark,omitempty"`
	Bar  []part `json:"bar,omitempty"`
}

// A part is a stretch of a bar. Its class is empty where the time is unattributed.
type part struct {
	Class  spans.Class `json:"class"`
	Length float64     `json:"length"`
	// Inferred is true if the class was worked out, such as from what else waited then.
	Inferred bool `json:"inferred,omitempty"`
}

type diagnosis struct {
	period
	Cause        k8s.RootCause   `json:"cause"`
	Culprit      string          `json:"culprit,omitempty"`
	Cluster      string          `json:"cluster,omitempty"`
	Alternatives []k8s.RootCause `json:"alternatives,omitempty"`
	Severity     string          `json:"severity"`
	Basis        explain.Basis   `json:"basis"`
	Title        string          `json:"title"`
	Summary      string          `json:"summary"`
	Chain        []string        `json:"chain,omitempty"`
	Episodes     int             `json:"episodes"`
	// Victims counts the requests that were hit, and Requests all of that time, if a log does.
	Victims  int        `json:"victims,omitempty"`
	Requests int64      `json:"requests,omitempty"`
	Evidence []evidence `json:"evidence,omitempty"`
	RuledOut []ruledOut `json:"ruledOut,omitempty"`
	Next     string     `json:"next,omitempty"`
	Command  string     `json:"command,omitempty"`
	// Link is the address of the diagnosis's trace in Jaeger.
	Link string `json:"link,omitempty"`
	// Findings are places in index.Findings.
	Findings []int `json:"findings"`
}

type ruledOut struct {
	Cause k8s.RootCause `json:"cause"`
	Why   string        `json:"why"`
}

type finding struct {
	period
	Cause    string        `json:"cause"`
	Basis    explain.Basis `json:"basis"`
	Severity string        `json:"severity"`
	Title    string        `json:"title"`
	Summary  string        `json:"summary"`
	Details  []string      `json:"details,omitempty"`
	Next     string        `json:"next,omitempty"`
	// Held counts the requests among the victims, with those that the page left out.
	Held int `json:"held"`
	// Rows are all of the finding's traces that the page has, and LeftOut counts the rest.
	Rows     []int      `json:"rows"`
	LeftOut  int        `json:"leftOut,omitempty"`
	Suspects []int      `json:"suspects,omitempty"`
	Evidence []evidence `json:"evidence,omitempty"`
}

type evidence struct {
	What string `json:"what"`
	File string `json:"file,omitempty"`
	Line int64  `json:"line,omitempty"`
	Row  *int   `json:"row,omitempty"`
}

// A moment is an entry of explain's timeline.
type moment struct {
	Time    float64 `json:"time"`
	Server  string  `json:"server,omitempty"`
	What    string  `json:"what"`
	Finding *int    `json:"finding,omitempty"`
	Row     *int    `json:"row,omitempty"`
}

type broken struct {
	Attempts []attempt     `json:"attempts,omitempty"`
	Lines    []tellingLine `json:"lines,omitempty"`
	// Kinds counts the telling lines, with those that were left out.
	Kinds int `json:"kinds"`
}

// An attempt is one start of one program.
type attempt struct {
	Name      string  `json:"name"`
	Start     float64 `json:"start"`
	Length    float64 `json:"length"`
	Outcome   string  `json:"outcome"`
	StoppedIn string  `json:"stoppedIn,omitempty"`
	Error     string  `json:"error,omitempty"`
	Row       *int    `json:"row,omitempty"`
}

// A tellingLine is a line of a log, and the number of lines like it.
type tellingLine struct {
	evidence
	Count int `json:"count"`
}

// allTraffic counts every request, the quick ones too, in four ways.
type allTraffic struct {
	// Covers says which requests the logs have.
	Covers string `json:"covers"`
	// Latencies has the latency that each bin stands for.
	Latencies []float64 `json:"latencies"`
	Servers   tally     `json:"servers"`
	Users     tally     `json:"users"`
	Kinds     tally     `json:"kinds"`
	Lists     tally     `json:"lists"`
}

type tally struct {
	// Step is the least width of a bucket. Only those with a request are listed.
	Step    float64  `json:"step"`
	Buckets []period `json:"buckets"`
	Series  []series `json:"series"`
}

type seriesName struct {
	Name   string `json:"name"`
	Detail string `json:"detail,omitempty"`
	// Server is set in the tally of servers.
	Server int `json:"server"`
	// Objective is the p99 that Kubernetes allows such requests.
	Objective float64 `json:"objective,omitempty"`
	// Rest is true of the series that the rarest were folded into.
	Rest bool `json:"rest,omitempty"`
}

type series struct {
	seriesName
	// Counts has a list of numbers for each bucket with a request: the bucket's
	// place, its requests, those answered 5xx, 429, and 401 or 403, the longest
	// latency and the sum of all, and then pairs of a bin and its number of requests.
	Counts [][]float64 `json:"counts"`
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
	// Webhook is the webhook that the span, or the call that it is a step of, went to.
	Webhook string `json:"webhook,omitempty"`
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
	// Abridged is true if Text has only a part of each line.
	Abridged bool `json:"abridged,omitempty"`
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func instant(t time.Time) float64 { return float64(t.UnixMicro()) / 1000 }

func periodOf(start, end time.Time) period { return period{instant(start), instant(end)} }

// clip cuts text to about limit bytes, and says so.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	kept := strings.ToValidUTF8(text[:limit], "")
	return fmt.Sprintf("%s… (%d more bytes)", kept, len(text)-len(kept))
}
