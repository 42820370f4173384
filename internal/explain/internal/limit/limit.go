// Package limit holds every threshold that explain uses, each with its source:
// an upstream default, a physical reason, a choice, or the data that it was
// fitted to. "The recordings" are those of testdata and more of their kind.
package limit

import (
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
)

// What counts as slow.
const (
	// Slow is the apiserver's own threshold for printing a block.
	Slow = k8s.BlockThreshold
	// Noticeable is Kubernetes' objective for a call on one object, and etcd's for an fdatasync.
	Noticeable = time.Second
	// Quick is etcd's own threshold for a slow operation. A write under it waited for nothing.
	Quick = 100 * time.Millisecond
	// LeastLatency is the least time in a layer that is kept. Choice: 4% of Slow.
	LeastLatency = 20 * time.Millisecond
	// HiddenResponse is how long the writing of a response must take to be printed,
	// from 1.32: the threshold of upstream's SerializeObject trace.
	HiddenResponse     = 5 * time.Second
	HiddenResponseFrom = 32
	// LargeItems and LargeBytes make a response large. Choice: twice client-go's
	// page of 500, and what takes some 100 ms to encode.
	LargeItems = 1000
	LargeBytes = 10e6
	// Few is how many errors a healthy component may print at a time, as when a
	// webhook restarts. Fitted: the samples have up to 4.
	Few = 5
	// Many is a count that chance does not explain. Choice: twice Few.
	Many = 10
)

// How exact times are.
const (
	// PrintSlack allows for times that are cut to the millisecond, and for a block
	// that outlives its request by a moment. Fitted to the apiserver's own tracing.
	PrintSlack = 20 * time.Millisecond
	// PastDeadline is how long after its deadline a wait may end. Fitted to the recordings' timeouts.
	PastDeadline = 100 * time.Millisecond
	// ClockSkew is how far apart two nodes' clocks may be. etcd warns from 1 s;
	// choice: five times that.
	ClockSkew = 5 * time.Second
)

// Where one episode ends and the next begins.
const (
	// SameStall is the longest lull in a stall. Physical: half of Slow, so that a
	// request which arrives in the lull would still be slow if the stall went on.
	SameStall = Slow / 2
	// SameSpell is the longest lull in a spell of slowness. Upstream: leases are
	// renewed every 2 s and nodes' every 10 s, so some request is always this near.
	SameSpell = 10 * time.Second
	// SameOutage is the longest lull in a run of errors. Upstream: the slowest
	// common retry is once a minute; this is twice that.
	SameOutage = 2 * time.Minute
	// Aftermath is how long after a fault its victims still fail: the default --request-timeout.
	Aftermath = time.Minute
	// StoreTimeout is how long etcd waits for a lost proposal: 5 s and two election timeouts.
	StoreTimeout = 7 * time.Second
)

// Which requests a stall held. All are fitted to the recordings' injected stalls.
const (
	// Release is the time within which the requests that one stall held all end.
	Release = 120 * time.Millisecond
	// CoveredShare is how much of a wait a stall must cover to be blamed for it:
	// half, less what timing loses at the edges.
	CoveredShare = 0.45
	// ReleasedRatio is how many times longer than a stall a wait may be, and
	// still be blamed on it because they ended together.
	ReleasedRatio = 10
	// Crowd is the fewest requests whose waiting together shows a stall by itself.
	Crowd = 3
	// GrowthRounds limits how far a stall spreads along overlapping requests.
	GrowthRounds = 3
	// MainShare is the share of a wait that makes one stretch stand for all of it.
	MainShare = 0.9
	// SuspectLead is how long before a stall a load may have begun to be a suspect.
	SuspectLead = 30 * time.Second
)

// What a healthy cluster prints. All are choices, checked against public logs of healthy clusters.
const (
	// There may be Few lone blocks in any log, and one more for each BlipEvery.
	BlipEvery = 10 * time.Minute
	// FewStoreDelays is how many operations of 100 ms to a second a healthy etcd may log in an hour.
	FewStoreDelays = 50
	// NewCRDDelay is how long upstream holds the first creates of a resource whose
	// CRD is under 5 s old, so that the other apiservers learn of it.
	NewCRDDelay = 2 * time.Second
	// WarmUp is how long a starting server's own cache loads may take.
	WarmUp = 5 * time.Second
	// Errors that a start brings begin within SettleLead of it, and end within Settle.
	// Upstream: clients back off for up to 30 s, and a dial times out after 30 s.
	SettleLead = 30 * time.Second
	Settle     = 90 * time.Second
)

// How much of the traffic must fail. All are choices.
const (
	// NotableShare of refused requests is worth knowing, and MostShare is an outage.
	NotableShare = 0.05
	MostShare    = 0.5
)

// Starts and stops.
const (
	// LongStart is far longer than the recordings' healthy starts, which take 2 to 12 s.
	LongStart = 30 * time.Second
	// HungStart is how long a start must be seen waiting to count as hung: the longest healthy one.
	HungStart = 12 * time.Second
	// LongPhase is the least length of a part of a phase that is named. Choice.
	LongPhase = 5 * time.Second
	// A start is an outlier at OutlierRatio times the median, and OutlierMargin over it. Choice.
	OutlierRatio  = 2
	OutlierMargin = 2 * time.Second
	// SameStart is how far apart the lines that announce one start may be. Choice.
	SameStart = 2 * time.Second
	// Loop is the fewest starts that make a loop. Choice: two may be chance.
	Loop = 3
	// ProbeLife is the longest life that a failing probe allows: kubeadm's startup
	// probe gives 240 s and its liveness probe 80 s.
	ProbeLife = 320 * time.Second
	// LoopGap is the kubelet's longest back-off, five minutes, and such a life.
	LoopGap = 5*time.Minute + ProbeLife
	// QuickRestart is a restart that costs no leader its lease: see RenewDeadline.
	QuickRestart = RenewDeadline
	// UsualRestart is how long a static pod may take to be replaced: a grace period
	// of 30 s, the kubelet's look at its manifests every 20 s, and a start. Rounded up.
	UsualRestart = 2 * time.Minute
)

// Defaults of client-go's leader election.
const (
	RenewDeadline = 10 * time.Second
	RenewRetry    = 2 * time.Second
)

// What makes a client a flood.
const (
	// FloodRate is the least rate, in requests a second: twice client-go's default limit of 5.
	FloodRate = 10
	// FloodOverlap is the least number of its lists that run at once. Physical: an
	// informer lists each resource once, so lists that keep overlapping are not one.
	FloodOverlap = 2
	// FloodInFlight requests of any verb at once are more than client-go's default burst of 10 lets out.
	FloodInFlight = 11
	// FloodGrowth is how many times its usual load a client must send. Choice.
	FloodGrowth = 3
	// FloodShare is the least share of the load on the servers that it uses: more than all others.
	FloodShare = 0.5
	// MainSender is the share of the slow requests that makes their sender a suspect, if it
	// sent MainSenderLeast of them. Choice: two in three, and twice client-go's burst.
	MainSender      = 0.66
	MainSenderLeast = 20
	// FloodLength is the least length. Physical: the burst with which a controller
	// starts, or catches up after a stall, is over sooner.
	FloodLength = 8 * time.Second
	// SameBurst is the longest lull in a burst, and the least time that a rate is taken over. Choice: half of FloodLength.
	SameBurst = FloodLength / 2
	// SameLoad is the least share of a rate that counts as the same load. Choice: two in three.
	SameLoad = 0.66
	// Usual is how far back a client's or a server's usual load is read. Choice.
	Usual = 5 * time.Minute
)

// What makes a server silent, or short of CPU.
const (
	// Silence is the shortest silence that counts: longer than RenewRetry, at which leaders call.
	Silence = 4 * time.Second
	// A silence counts if clients were waiting and its chance is under Unlikely, or else if
	// chance would give one in fewer than Unheard of such logs. Choice: usual levels of significance.
	Unlikely = 0.01
	Unheard  = 0.001
	// SchedulerPeriod is the kernel's default period for a CPU limit. A throttled
	// process runs at the start of each, so what it times takes whole periods.
	SchedulerPeriod = 100 * time.Millisecond
	// InStepScore is Rayleigh's statistic for times that are in step. Physical:
	// chance reaches it less than once in 10,000 times.
	InStepScore = 8
	// SlowCPUStep is a long time to decode or encode one object, which takes about 1 ms.
	SlowCPUStep = 50 * time.Millisecond
	// SlowCPUShare is the least share of the slow requests with such a step. Choice: above what garbage collection gives.
	SlowCPUShare = 0.02
	// RoundTime is the unit of timeouts and retries, whose lengths say nothing of a CPU limit.
	RoundTime = 500 * time.Millisecond
	// StoreShare is how much of some waits etcd's slow operations must cover to have a part in them. Physical:
	// etcd logs each of 100 ms or more, and covers nearly all if it is the cause. The rest is margin.
	StoreShare = 0.25
	// Unrelated is the fewest resources that must be slow for no one of them to be to blame. Choice.
	Unrelated = 3
	// Spared is the greatest share of one server's slow requests that the others
	// may have and still be called fine. Choice.
	Spared = 0.1
)

// What tells etcd's faults apart.
const (
	// LateHeartbeats is how many moments of late heartbeats in a row point to the leader. Choice: a
	// busy host gives one or two. Leases are written every RenewRetry, so a slow disk gives them as often.
	LateHeartbeats = 3
	// SteadySpread is how far from their median most writes lie if their delay is
	// steady, as a round trip is. Fitted: a link with jitter gave 8%.
	SteadySpread = 0.15
	// LongestRoundTrip is the longest steady delay that is taken for a link's. A write takes one, or two
	// if all links are slow. Upstream: from the election timeout of 1 s a leader is soon lost. Half is added.
	LongestRoundTrip = 1500 * time.Millisecond
	// FewSyncs is the longest operation that a few syncs explain, if none was logged. Choice: three of 1 s.
	FewSyncs = 3 * Noticeable
)

// Bounds on memory and on output. All are choices.
const (
	MostFacts    = 250_000
	MostEvidence = 5
	// Sample is how many requests of a spell are enough to judge its pattern by.
	Sample = 1000
	// LineWeight ranks errors, which have no length, against waits.
	LineWeight = 100 * time.Millisecond
	// SeparateClusters is a gap between two servers' logs at which they are called unrelated.
	SeparateClusters = time.Hour
)
