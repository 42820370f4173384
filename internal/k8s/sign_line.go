package k8s

import (
	"slices"
	"strings"
)

// A line is a message made ready for matching.
//
// Any client can put words into a control plane's log: in a name, a user agent,
// a URL, a rejected value, or a webhook's denial. So phrases are sought only in
// the program's own words. Go programs print data in quotes, so those are the
// words outside quotes, and the errors that are quoted under a known key. Names
// and URLs are also printed bare, but hold no space, and every phrase has one.
type line struct {
	program  Program
	severity byte
	whole    string // without the quotes around the message, and without escapes
	own      string // whole, with nothing left between the quotes around data
}

// longestLine bounds the work on one line. A longer one loses its middle, as
// the subject is at the start and the reason at the end.
const longestLine = 8 << 10

// deepestError bounds how far errors are followed into each other's quotes.
const deepestError = 4

// errorKeys come before a quoted error, where any other quoted text is data.
var errorKeys = texts{"err=", "error=", "panic=", "desc = ", "desc:", " err:", "{s:", "{msg:", "(error ", k3sGivesUp}

// clientWordsFollow are the phrases after which a message is a client's or an
// extension's own to its end.
var clientWordsFollow = texts{
	"denied the request", "denied request", " is invalid: ", "Invalid value: ", "Warning: ", "Body: ",
	"typed patch object", "typed live object", "failed to update managedFields", "json: cannot unmarshal",
}

// requestError starts the line for any error that a handler returned. Such an
// error can hold any part of the request, bare, so it is read only if it starts
// with one of serverErrors.
const requestError = "apiserver received an error that is not an metav1.Status: "

var serverErrors = texts{
	"rpctypes.EtcdError{", "&status.", "sqlite3.Error{", "driver.Error{", "context.deadlineExceededError{",
	"&url.Error{", "&net.OpError{", "&fs.PathError{", "&tls.", "x509.",
	`&errors.errorString{s:"context canceled"}`, `&errors.errorString{s:"client disconnected"}`,
	`&errors.errorString{s:"http: `, `&errors.errorString{s:"http2: `,
	`&errors.errorString{s:"conversion webhook for `, `&fmt.wrapError{msg:"conversion webhook for `,
	`&errors.errorString{s:"error dialing backend: `, `&fmt.wrapError{msg:"error dialing backend: `,
}

const k3sGivesUp = "Shutdown request received: "

// lastWords start the lines with which a program exits, though not at level fatal.
var lastWords = texts{
	"command failed", k3sGivesUp,
	"failed to verify flags", "error verifying flags", "failed to start etcd",
	"Error starting controllers", "Error building controller context", "Failed to start ContainerManager", "Failed to start cAdvisor",
}

// IsLastWords reports whether a program exits after a warning or an error with
// this message, although it does not log it as fatal.
func IsLastWords(message string) bool { return hasAnyPrefix(message, lastWords) }

func readLine(program Program, severity byte, text string) line {
	text = unwrap(text)
	if severity != 'I' && IsLastWords(text) {
		severity = 'F'
	}
	own := ownWords(text, deepestError)
	err, isRequestError := strings.CutPrefix(own, requestError)
	if isRequestError && !hasAnyPrefix(err, serverErrors) {
		own = requestError
	}
	for _, phrase := range clientWordsFollow {
		if i := strings.Index(own, phrase); i >= 0 {
			own = own[:i+len(phrase)]
		}
	}
	whole := shorten(text)
	if strings.Contains(whole, `\`) {
		whole = unescapeAll.Replace(whole)
	}
	return line{program, severity, whole, shorten(own)}
}

var (
	unescapeOnce = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, " ", `\t`, " ")
	unescapeAll  = strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, `\n`, " ", `\t`, " ")
)

func shorten(text string) string {
	if len(text) <= longestLine {
		return text
	}
	return text[:longestLine/2] + " … " + text[len(text)-longestLine/2:]
}

// unwrap takes the quotes off a structured message. From 1.31 an older line's
// whole text is the error of "Unhandled Error", and reads as it did before.
func unwrap(text string) string {
	if strings.HasPrefix(text, `"`) {
		message, rest := cutQuoted(text[1:])
		if rest == "" || rest[0] == ' ' && strings.Contains(rest, "=") {
			text = unescape(message) + rest
		}
	}
	if rest, ok := strings.CutPrefix(text, `Unhandled Error err="`); ok {
		err, _ := cutQuoted(rest)
		return unescape(err)
	}
	if rest, ok := strings.CutPrefix(text, `Unhandled Error err=<`); ok {
		return strings.TrimSpace(rest)
	}
	return text
}

func ownWords(text string, depth int) string {
	if !strings.Contains(text, `"`) {
		return text
	}
	var own strings.Builder
	own.Grow(min(len(text), longestLine))
	for {
		before, rest, found := strings.Cut(text, `"`)
		own.WriteString(before)
		if !found {
			return own.String()
		}
		var quoted string
		quoted, text = cutQuoted(rest)
		own.WriteByte('"')
		if depth > 0 && endsWithErrorKey(before) {
			own.WriteString(ownWords(unescape(quoted), depth-1))
		}
		own.WriteByte('"')
	}
}

func endsWithErrorKey(text string) bool {
	return slices.ContainsFunc(errorKeys, func(key string) bool { return strings.HasSuffix(text, key) })
}

// cutQuoted cuts text at its first quote that is not escaped. A line that was
// cut short may have none.
func cutQuoted(text string) (quoted, rest string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return unescapeOnce.Replace(text)
}
