package k8s

import "slices"

// The words by which an error's text says what went wrong, whatever was being
// done. ErrorType and the rows of Signs both go by these lists.
var (
	// Nothing answered at the address.
	unreachable = texts{"connection refused", "no route to host", "no such host", "network is unreachable"}
	// A Service has no pod, or is not there: service "x" not found.
	noBackend = texts{"no endpoints available", `: service "`}
	timedOut  = texts{"deadline exceeded", "timed out", "Timeout", " timeout"}
	// The caller no longer wanted the answer.
	canceled = texts{"context canceled", "operation was canceled"}
	// The caller closed its own connection.
	closedByCaller = texts{"use of closed network connection"}
	hungUp         = with(canceled, closedByCaller...)
	// The other side went away in the middle.
	cutOff = texts{"connection reset by peer", "broken pipe", ": EOF", "unexpected EOF", "client connection lost", "server sent GOAWAY"}

	certificateExpired   = texts{"certificate has expired or is not yet valid"}
	certificateUntrusted = texts{"certificate signed by unknown authority"}
	certificateMisnamed  = texts{"certificate is valid for", "cannot validate certificate for", "is not valid for any names", "relies on legacy Common Name"}
	// We refused the other side's certificate, for any reason.
	badCertificate = texts{"x509: certificate", "x509: cannot validate"}
	// The other side refused ours.
	certificateRefused = texts{
		"remote error: tls: bad certificate", "remote error: tls: expired certificate",
		"remote error: tls: unknown certificate", "remote error: tls: certificate required",
	}
)

var errorTypes = []struct {
	words texts
	kind  string
}{
	{unreachable, ErrorUnreachable},
	{noBackend, ErrorUnreachable},
	{timedOut, ErrorTimeout},
	{canceled, ErrorCanceled},
}

// ErrorType sorts an error's text into one of the values of error.type.
func ErrorType(text string) string {
	for _, e := range errorTypes {
		if containsAny(text, e.words) {
			return e.kind
		}
	}
	return ErrorOther
}

// IsHangUp reports whether an error says only that the caller itself gave up.
func IsHangUp(text string) bool {
	return ErrorType(text) == ErrorCanceled || containsAny(text, closedByCaller)
}

// Values of error.type.
const (
	ErrorTimeout     = "timeout"
	ErrorCanceled    = "canceled"
	ErrorUnreachable = "unreachable"
	ErrorPanic       = "panic"
	ErrorOther       = "_OTHER"
)

type texts = []string

func with(list texts, more ...string) texts { return slices.Concat(list, more) }
