package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// A Cause says where a finding's time went. It is one byte, since every
// stretch of every request has one.
type Cause uint8

// The causes.
const (
	CauseUnknown Cause = iota
	CauseStorage
	CauseWebhook // an admission webhook
	CauseResponse
	CauseQueue
	CauseAuth
	CauseStartup
	CauseEncryption
	CauseUpload
	CauseConversion // a conversion webhook
	CauseAggregated
	CauseClient // a client's load
	CauseBenign
)

// Scripts depend on these spellings. The list may grow.
var causeNames = [...]string{
	CauseUnknown: "unknown", CauseStorage: "storage", CauseWebhook: "webhook", CauseResponse: "response", CauseQueue: "queue",
	CauseAuth: "auth", CauseStartup: "startup", CauseEncryption: "encryption", CauseUpload: "upload",
	CauseConversion: "conversion", CauseAggregated: "aggregated", CauseClient: "client", CauseBenign: "benign",
}

func (c Cause) String() string { return causeNames[c] }

// MarshalText spells the cause in JSON.
func (c Cause) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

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
