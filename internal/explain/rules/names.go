package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/klogspan/klogspan/internal/explain/facts"
)

// A Cause says where a finding's time went.
type Cause = facts.Cause

// The causes.
const (
	CauseUnknown    = facts.CauseUnknown
	CauseStorage    = facts.CauseStorage
	CauseWebhook    = facts.CauseWebhook
	CauseResponse   = facts.CauseResponse
	CauseQueue      = facts.CauseQueue
	CauseAuth       = facts.CauseAuth
	CauseStartup    = facts.CauseStartup
	CauseEncryption = facts.CauseEncryption
	CauseUpload     = facts.CauseUpload
	CauseConversion = facts.CauseConversion
	CauseAggregated = facts.CauseAggregated
	CauseClient     = facts.CauseClient
	CauseBenign     = facts.CauseBenign
)

// A Rule names what made a finding. Scripts depend on the spelling.
type Rule string

// The rules about slow and failed requests.
const (
	Stall          Rule = "storage-stall"
	SlowWebhook    Rule = "slow-webhook"
	SlowConversion Rule = "slow-conversion"
	SlowAggregated Rule = "slow-aggregated-api"
	SlowResponse   Rule = "slow-response"
	Queueing       Rule = "queueing"
	SlowAuth       Rule = "slow-auth"
	SlowEncryption Rule = "slow-encryption"
	SlowUpload     Rule = "slow-upload"
	NotReady       Rule = "not-ready"
	OtherBlock     Rule = "other-block"
	Unexplained    Rule = "unexplained"
	FailedRequests Rule = "failed-requests"
	Stream         Rule = "stream"
	WarmUp         Rule = "warm-up"
	Blip           Rule = "blip"
)

// The rules about all the traffic.
const (
	Flood   Rule = "flood"
	Silence Rule = "silence"
	Refused Rule = "refused-requests"
)

// The rules about starts and stops.
const (
	CrashLoop   Rule = "crash-loop"
	FailedStart Rule = "failed-start"
	SlowStart   Rule = "slow-start"
	Crash       Rule = "crash"
	Stop        Rule = "stop"
	Downtime    Rule = "downtime"
)

// The rules about what the logs say.
const (
	EtcdWarnings   Rule = "etcd-warnings"
	EtcdErrors     Rule = "etcd-errors"
	FailingWebhook Rule = "failing-webhook"
	StuckCache     Rule = "stuck-cache"
	LostElection   Rule = "lost-election"
	Errors         Rule = "errors"
)

// Topics that other rules ask for.
const (
	TopicLists     = "lists"     // of Stall: lists that were slow in storage by themselves
	TopicElections = "elections" // of EtcdWarnings
	TopicDefrag    = "defrag"    // of EtcdWarnings
	TopicKilled    = "killed"    // of Crash: a restart with no shutdown and no fatal line
)

// Hash makes a short ID of some words.
func Hash(words ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return hex.EncodeToString(sum[:8])
}
