package facts

// A Cause says where time went. It is one byte, since every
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
