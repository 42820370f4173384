// Package incident makes spans of the notable lines outside blocks, startups
// and shutdowns: failed webhooks, timeouts, panics, lost leases, and bursts of
// lines that belong together.
package incident

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

type sign uint8

const (
	webhookWarning sign = iota + 1
	webhookError
	timeout
	postTimeout
	handlerPanic
	recoveredPanic
	processPanic
	commandFailed
	exitError
	leaseFailed
	leaseLost
	requestError
	etcdError
)

// Signs are the starts of the messages that this package reads.
var Signs = klog.NewTable(map[string]sign{
	"Failed calling webhook, failing ":  webhookWarning,
	"failed calling webhook ":           webhookError,
	"failed calling admission webhook ": webhookError,

	"timeout or abort while handling": timeout,
	"Timeout or abort while handling": timeout,
	"post-timeout activity":           postTimeout,
	"Post-timeout activity":           postTimeout,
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

// BareSigns are the starts of lines that a dying process prints without klog.
var BareSigns = klog.NewTable(map[string]sign{
	"panic: ":       processPanic,
	"fatal error: ": processPanic,
	"Error: ":       exitError,
	// A program with another logger passes these on without their header.
	"failed to renew lease": leaseFailed,
	"leaderelection lost":   leaseLost,
	"Leaderelection lost":   leaseLost,
	"leader election lost":  leaseLost,
	"Leader election lost":  leaseLost,
})

// AboutLease returns another logger's line from the words on that say that its
// program failed to keep its lease, or nil. BareSigns has those words.
func AboutLease(line []byte) []byte {
	if !bytes.Contains(line, []byte("election lost")) && !bytes.Contains(line, []byte("renew lease")) {
		return nil
	}
	if found := leaseWords.FindIndex(line); found != nil {
		return line[found[0]:]
	}
	return nil
}

var leaseWords = regexp.MustCompile(`[Ll]eader ?election lost|failed to renew lease`)

// IsWarning reports whether a message is one that klog prints as a warning, which
// JSON logging does not tell from information.
func IsWarning(m klog.Message) bool {
	s, _ := signOf(m)
	return s == etcdError || s == webhookWarning
}

func signOf(m klog.Message) (sign, string) {
	s, rest := Signs.Find(m.Text)
	switch {
	case s == 0 && strings.HasPrefix(m.Value("err", "error"), "leader election lost"):
		return leaseLost, ""
	case s == etcdError && strings.HasPrefix(m.Text, "[core]") && !strings.Contains(rest, "createTransport"):
		return 0, ""
	}
	return s, rest
}

// between returns the text after the first from and before the next to.
func between(text, from, to string) string {
	_, after, _ := strings.Cut(text, from)
	inside, _, _ := strings.Cut(after, to)
	return inside
}
