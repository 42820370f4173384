package model

// An Unseen is a log that was asked for, and was not read or not to its end. A
// verdict cannot speak for it. Files in a folder that are plainly no logs are not listed.
// Bundles store it as JSON.
type Unseen struct {
	Why UnseenWhy `json:"why"`
	// Name is a file, or for a cluster NAMESPACE/POD or NODE:PATH.
	Name string `json:"name"`
	// Service and Node say whose log it is, where that is known.
	Service string `json:"service,omitempty"`
	Node    string `json:"node,omitempty"`
	// Audit is true if it is known to be an audit log.
	Audit bool `json:"audit,omitempty"`
	// Reason says what went wrong and the way out, and does not repeat Name.
	Reason string `json:"reason"`
}

// UnseenWhy says at which step a log was lost.
type UnseenWhy string

// The ways in which a log goes unseen.
const (
	// Skipped is a file that should be a log, but has no line that klogspan knows
	// or is in a format that it cannot open.
	Skipped UnseenWhy = "skipped"
	// Unreadable is a file that is missing, forbidden, damaged or cut short.
	Unreadable UnseenWhy = "unreadable"
	// Unfetched is a log that a cluster did not give, or gave only in part.
	Unfetched UnseenWhy = "unfetched"
)

func (u Unseen) String() string { return u.Name + ": " + u.Reason }
