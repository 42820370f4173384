package model

// An Unseen is a log that was asked for, and was not read or not to its end. A
// verdict cannot speak for it. Files in a folder that are plainly no logs are not listed.
type Unseen struct {
	Why UnseenWhy
	// Name is a file, or for a cluster NAMESPACE/POD/CONTAINER or NODE:PATH.
	Name string
	// Service and Node say whose log it is, where that is known.
	Service, Node string
	// Reason says what went wrong and the way out, and does not repeat Name.
	Reason string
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
