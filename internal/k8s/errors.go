package k8s

import "strings"

var errorTypes = []struct{ text, kind string }{
	{"connection refused", ErrorUnreachable},
	{"no route to host", ErrorUnreachable},
	{"no such host", ErrorUnreachable},
	{"no endpoints available", ErrorUnreachable},
	{"network is unreachable", ErrorUnreachable},
	{`: service "`, ErrorUnreachable}, // service "x" not found
	{"deadline exceeded", ErrorTimeout},
	{"timed out", ErrorTimeout},
	{"Timeout", ErrorTimeout},
	{" timeout", ErrorTimeout},
	{"context canceled", ErrorCanceled},
	{"operation was canceled", ErrorCanceled},
}

// ErrorType sorts an error's text into one of the values of error.type.
func ErrorType(text string) string {
	for _, e := range errorTypes {
		if strings.Contains(text, e.text) {
			return e.kind
		}
	}
	return ErrorOther
}

// Values of error.type.
const (
	ErrorTimeout     = "timeout"
	ErrorCanceled    = "canceled"
	ErrorUnreachable = "unreachable"
	ErrorPanic       = "panic"
	ErrorOther       = "_OTHER"
)
