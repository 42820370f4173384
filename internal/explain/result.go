package explain

import (
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/spans"
)

// A Result is what the rules made of a log. Its strings hold text that clients
// chose, so a view must escape them. Its times are in UTC.
type Result struct {
	// Verdict answers "what happened?" in a few plain sentences, the worst first.
	Verdict []string
	// Healthy is true if there was something to judge, and all of it is benign.
	Healthy bool
	// Findings holds every episode, the worst first.
	Findings []*Finding
	// Groups holds the same findings, with recurring ones folded together.
	Groups []Group
	// Startups compares the starts of the processes, phase by phase.
	Startups StartupTable
	// Time says where the time of the slow requests went.
	Time TimeSpent
	// Notes say what the input cannot show, and what was left out.
	Notes []string
	// Start and End bound the spans that were read. They are zero if there were none.
	Start, End time.Time
	// Servers names the processes that logged them.
	Servers []string

	causes map[spanKey]Cause
}

// CauseOf returns what took most of the time of the trace with this ID and
// root span, or "" if it was not a slow request or a slow call of the server's own.
func (r *Result) CauseOf(id trace.TraceID, root trace.SpanID) Cause {
	return r.causes[spanKey{id, root}]
}

// A Cause says what a finding blames.
type Cause string

// The causes. Scripts depend on their spelling; the list may grow.
const (
	CauseStorage  Cause = "storage"
	CauseWebhook  Cause = "webhook"
	CauseResponse Cause = "response"
	CauseQueue    Cause = "queue"
	CauseAuth     Cause = "auth"
	CauseStartup  Cause = "startup"
	// CauseEncryption is encryption at rest, and CauseUpload a client that sends slowly.
	CauseEncryption Cause = "encryption"
	CauseUpload     Cause = "upload"
	CauseBenign     Cause = "benign"
	CauseUnknown    Cause = "unknown"
)

// A Basis says how a finding's cause is known.
type Basis string

const (
	// Measured means that the log itself times the cause.
	Measured Basis = "measured"
	// Inferred means that the cause was worked out, such as from what else waited then.
	Inferred Basis = "inferred"
)

// Severity ranks findings. A higher one is worse.
type Severity int

// The severities.
const (
	Harmless Severity = iota
	Minor             // nothing failed, and nothing waited for a second
	Degraded          // slow enough to notice
	Failing           // requests failed, or a process or its leadership was lost
)

func (s Severity) String() string { return [...]string{"harmless", "minor", "degraded", "failing"}[s] }

// A Finding is one episode.
type Finding struct {
	Cause Cause
	// Rule names the rule that made the finding.
	Rule string
	// Webhook is the webhook to blame, where the log names it.
	Webhook    string
	Cluster    string
	Servers    []string
	Start, End time.Time
	Basis      Basis
	Severity   Severity
	// Title is a few words, such as "Storage stall". Summary is one sentence.
	Title, Summary string
	// Details are further sentences: the reason, the consequences, the suspects.
	Details []string
	// Next is the metric, command or setting to check. It is empty if there is none.
	Next string
	// Victims lost 500 ms, or most of their time, to the cause; the worst hit
	// comes first. Suspects may have brought it about.
	Victims, Suspects []trace.TraceID
	// Evidence holds a few places to look, the most telling first.
	Evidence []Evidence
}

// Evidence points at a span, and at the line that it was read from.
type Evidence struct {
	File  string
	Line  int64
	Trace trace.TraceID
	// What describes the span in a few words, such as "PUT leases, 3.2 s".
	What string
}

// A Group is the episodes of one problem, such as all the storage stalls of a cluster.
type Group struct {
	// Summary is one sentence about all of the episodes.
	Summary string
	// Details say what is worth knowing about the episodes other than the worst.
	Details []string
	// Findings is never empty. The worst comes first.
	Findings []*Finding
}

// A StartupTable sets startups side by side.
type StartupTable struct {
	// Phases names the columns.
	Phases []string
	// Rows are in order of time.
	Rows []Startup
}

// A Startup is one start of one process.
type Startup struct {
	Trace           trace.TraceID
	Server, Version string
	Start           time.Time
	Total           Cell
	// Phases has a cell for each of the table's Phases.
	Phases []Cell
	// Slowest names the longest phase.
	Slowest string
	// Outcome is "ready", "died" or "unfinished".
	Outcome string
}

// A Cell is the length of a phase.
type Cell struct {
	// Duration is zero if the log does not show the phase.
	Duration time.Duration
	// Unfinished makes Duration a lower bound.
	Unfinished bool
	// Outlier marks a length far above that of the other startups.
	Outlier bool
}

// TimeSpent adds up the slow requests, which are only the tail of all traffic.
// Long-running requests are left out. Each list has its largest share first.
type TimeSpent struct {
	Requests int
	Total    time.Duration
	// Inferred is the part of Total whose class was worked out rather than measured.
	Inferred time.Duration
	// ByClass is named by spans.Class, or by Unattributed.
	ByClass, ByResource, ByClient []Share
}

// Unattributed names the share of time that the log does not account for.
const Unattributed spans.Class = "unattributed"

// A Share is a part of TimeSpent.Total.
type Share struct {
	Name     string
	Duration time.Duration
}
