package incident

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/internal/k8s"
)

// A form is a line's subject, where that gives its span a name and a shape of
// its own. What the line means is a matter for its sign: a "fatal error" can be
// about a flag, a file or a certificate. Users search by these names, so the
// list is closed. A new kind of line needs only a row in k8s.Signs.
type form uint8

const (
	noForm form = iota
	webhookWarning
	webhookError
	timeout
	handlerPanic
	recoveredPanic
	processPanic
	commandFailed
	exitError
	leaseFailed
	leaseLost
	requestError
	etcdError
	failedCheck
)

// forms has the starts of klog's messages.
var forms = klog.NewTable(map[string]form{
	"Failed calling webhook, failing ":  webhookWarning,
	"failed calling webhook ":           webhookError,
	"failed calling admission webhook ": webhookError,

	"timeout or abort while handling": timeout,
	"Timeout or abort while handling": timeout,
	"post-timeout activity":           timeout,
	"Post-timeout activity":           timeout,
	"apiserver panic'd":               handlerPanic,
	"Observed a panic":                recoveredPanic,
	"command failed":                  commandFailed,

	"failed to renew lease": leaseFailed,
	"Failed to renew lease": leaseFailed,
	"leaderelection lost":   leaseLost,
	"Leaderelection lost":   leaseLost,
	"leader election lost":  leaseLost,
	"Leader election lost":  leaseLost,

	"apiserver was unable to write a ":                         requestError,
	"apiserver received an error that is not an metav1.Status": requestError,
	"FinishRequest: post-timeout activity":                     requestError,

	"retrying of unary invoker failed": etcdError,
	"grpc: addrConn.createTransport":   etcdError,
	"[core] ":                          etcdError,
})

// bareForms has the starts of the lines that a dying process prints without klog.
var bareForms = klog.NewTable(map[string]form{
	"panic: ":       processPanic,
	"fatal error: ": processPanic,
	"Error: ":       exitError,
	"error: ":       exitError, // before 1.18
	// Go's runtime, on a signal that it cannot handle.
	"SIGSEGV: ": processPanic,
	"SIGBUS: ":  processPanic,
	"SIGILL: ":  processPanic,
	"SIGABRT: ": processPanic,
	// Before 1.23 the scheduler and the controller manager print their error alone.
	"failed to create listener: ":    exitError,
	"invalid configuration: ":        exitError,
	"stat /etc/kubernetes/":          exitError,
	"unable to load client CA ":      exitError,
	"unable to load configmap based": exitError,
	// The program did not get as far as its first line.
	"exec /":                       exitError,
	"standard_init_linux.go:":      exitError,
	"Fatal glibc error: ":          exitError,
	"This program can only be run": exitError,
	"etcd on unsupported platform": exitError,
	"runtime/cgo: pthread_create":  exitError,
	// A program with another logger passes these on without their header.
	"failed to renew lease": leaseFailed,
	"leaderelection lost":   leaseLost,
	"Leaderelection lost":   leaseLost,
	"leader election lost":  leaseLost,
	"Leader election lost":  leaseLost,
})

// HasForm reports whether the raw text of a message may have a form.
func HasForm(text []byte) bool { return forms.Has(text) }

// HasBareForm reports whether a line with no header may be one with which a process dies.
func HasBareForm[T string | []byte](line T) bool {
	const longestStart = 32
	f, _ := bareForms.Find(string(line[:min(len(line), longestStart)]))
	return f != noForm
}

// MayBeToolsError reports whether a line reads like an error of the tool that
// fetched the log, which lands in the same file: kubectl's or docker's.
func MayBeToolsError(line string) bool {
	return strings.HasPrefix(line, "error: ") || strings.HasPrefix(line, "Error: No such container")
}

// formOf returns the form of a message, and its text after the form's words.
func formOf(m klog.Message) (form, string) {
	f, rest := forms.Find(m.Text)
	switch {
	case f == noForm && strings.HasPrefix(m.Reason(), "leader election lost"):
		return leaseLost, ""
	case f == etcdError && strings.HasPrefix(m.Text, "[core]") && !strings.Contains(rest, "createTransport"):
		return noForm, ""
	}
	return f, rest
}

// IsWarning reports whether a message is one that klog prints as a warning, which
// JSON logging does not tell from information.
func IsWarning(m klog.Message) bool {
	f, _ := formOf(m)
	return f == etcdError || f == webhookWarning
}

// leaseWords finds them where a logger puts a message or an error, and not
// further on in a value, which may be a client's.
var leaseWords = regexp.MustCompile(`(?:^|\t|\] |\d |: |msg="|(?:msg|err|error)": ?"|err(?:or)?=")([Ll]eader ?election lost|failed to renew lease)`)

// AboutLease returns another logger's line from the words on that say that its
// program failed to keep its lease, or nil. HasBareForm is true of the result.
func AboutLease(line []byte) []byte {
	if klog.After(line, "election lost") == nil && klog.After(line, "renew lease") == nil {
		return nil
	}
	found := leaseWords.FindSubmatchIndex(line)
	if found == nil {
		return nil
	}
	before, words := line[:found[2]], line[found[2]:]
	quotes := bytes.Count(before, []byte(`"`)) - bytes.Count(before, []byte(`\"`))
	insideValue := quotes%2 == 1 && !bytes.HasSuffix(before, []byte(`"`))
	if insideValue && !isOwnValue(before) {
		return nil
	}
	return words
}

// isOwnValue reports whether the value that text ends in is a message or an error.
func isOwnValue(text []byte) bool {
	key := bytes.TrimRight(text[:bytes.LastIndexByte(text, '"')], `=": `)
	return bytes.HasSuffix(key, []byte("msg")) || bytes.HasSuffix(key, []byte("err")) || bytes.HasSuffix(key, []byte("error"))
}

// dialsAnotherServer reports whether gRPC's warning is about something else than
// the datastore, such as a KMS plugin or the container runtime. The address is
// printed in one of these ways:
//
//	failed to connect to {127.0.0.1:2379 0  <nil>}
//	failed to connect to {Addr: "/run/containerd/containerd.sock", …
//	failed to connect to { "Addr": "127.0.0.1:2379", …
func dialsAnotherServer(text string) bool {
	_, address, found := strings.Cut(text, "failed to connect to {")
	if !found {
		return false
	}
	address = strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(address, `" `), "Addr"), `": `)
	return !k8s.IsStoreAddress(address[:strings.IndexAny(address+" ", `" `)])
}

// between returns the text after the first from and before the next to.
func between(text, from, to string) string {
	_, after, _ := strings.Cut(text, from)
	inside, _, _ := strings.Cut(after, to)
	return inside
}
