package export

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

const adviceNoBackend = `Start a back end (docker compose up jaeger), or name yours with --endpoint URL.
With no back end, write a file with --output FILE, or use klogspan show, explain or report.`

const notAnAcknowledgement = "a web page or a redirect"

// gRPC passes on the errors of the layers below it only as text.
var (
	aboutSize    = regexp.MustCompile(`(?i)too (large|big)|larger than|(max\w*|message|request|body|batch) size`)
	rateLimited  = regexp.MustCompile(`RATE_LIMITED`)
	overBurst    = regexp.MustCompile(`RATE_LIMITED: batch size`)
	wantsTLS     = regexp.MustCompile(`(?i)HTTP request (was sent )?to (an )?HTTPS`)
	wantsPlain   = regexp.MustCompile(`does not look like a TLS handshake|HTTP response to HTTPS client`)
	wantsHTTP    = regexp.MustCompile(`frame too large|looked like an HTTP/1\.1 header|unexpected content-type|missing selected ALPN|no application protocol`)
	wantsGRPC    = regexp.MustCompile(`malformed HTTP (response|status code|version)|application/grpc|invalid gRPC request`)
	untrusted    = regexp.MustCompile(`x509: `)
	wantsClient  = regexp.MustCompile(`remote error: tls: .*certificate`)
	unauthorized = regexp.MustCompile(`^(Unauthenticated|PermissionDenied|HTTP 40[13])`)
	wrongPlace   = regexp.MustCompile(`^(Unimplemented|HTTP (40[45]|501))|` + notAnAcknowledgement)
	hungUp       = regexp.MustCompile(`EOF|connection reset|broken pipe|forcibly closed|closed network connection|closed idle connection|readLoopPeekFail`)
	timedOut     = regexp.MustCompile(`(?i)deadline ?exceeded`)
	grpcWrapping = regexp.MustCompile(`^Unavailable: connection error: desc = "(?:transport: )?(?:Error while dialing: )?(.*)"$`)
)

// judgeNetwork tells a mismatch between the two ends from an outage.
func judgeNetwork(message string) verdict {
	for _, mismatch := range []*regexp.Regexp{wantsPlain, wantsHTTP, wantsGRPC, untrusted, wantsClient} {
		if mismatch.MatchString(message) {
			return needsOperator
		}
	}
	return tryAgain
}

// judgeThrottle knows that no wait helps a request larger than Tempo's burst.
func judgeThrottle(message string) verdict {
	if overBurst.MatchString(message) {
		return tooLarge
	}
	return tryAgain
}

// explain words a failure for the user: where, what, and the likely way out.
func (s *settings) explain(f *failure) error {
	cause := grpcWrapping.ReplaceAllString(f.Error(), "$1")
	switch {
	case f.verdict == partlyRefused && f.rejected <= 0:
		return fmt.Errorf("%s warns: %s", s, s.printable(cause))
	case f.verdict == partlyRefused, f.verdict == refused, f.verdict == tooLarge:
		return fmt.Errorf("%s rejected spans: %s", s, s.printable(cause))
	}
	if hint := s.hint(cause); hint != "" {
		return fmt.Errorf("cannot send to %s: %s (%s)", s, s.printable(cause), hint)
	}
	return fmt.Errorf("cannot send to %s: %s", s, s.printable(cause))
}

func (s *settings) hint(cause string) string {
	switch {
	case wantsTLS.MatchString(cause):
		return "it expects TLS: use https://"
	case wantsPlain.MatchString(cause):
		return "it does not speak TLS: use http://"
	case untrusted.MatchString(cause):
		return "check the host name, or name the authority's PEM file in " + generalPrefix + "CERTIFICATE"
	case wantsClient.MatchString(cause):
		return "it wants a client certificate that it trusts: set " + generalPrefix + "CLIENT_CERTIFICATE and " + generalPrefix + "CLIENT_KEY"
	case unauthorized.MatchString(cause):
		return "check the credentials in " + generalPrefix + "HEADERS"
	case strings.HasPrefix(s.url.Port(), "1668"):
		return "that is Jaeger's query port: it takes spans on " + grpcPort + " for grpc and " + httpPort + " for " + HTTP
	case s.protocol == GRPC && (wantsHTTP.MatchString(cause) || s.url.Port() == httpPort):
		return "it may not speak gRPC: try --protocol " + HTTP + ", or the gRPC port, usually " + grpcPort
	case s.protocol == HTTP && (wantsGRPC.MatchString(cause) || s.url.Port() == grpcPort):
		return "it may speak gRPC: try --protocol " + GRPC + ", or the HTTP port, usually " + httpPort
	case wrongPlace.MatchString(cause):
		return "this is no OTLP receiver of traces: check the port, usually " + grpcPort + " for grpc, or " + httpPort + " with the path " + tracesPath
	case hungUp.MatchString(cause) && !s.secure():
		return "if it expects TLS, use https://; if it is the other protocol's port, set --protocol"
	case hungUp.MatchString(cause):
		return "it may want a client certificate, or not speak TLS"
	case timedOut.MatchString(cause):
		return "no answer in time; " + generalPrefix + "TIMEOUT sets the wait for each request"
	}
	return ""
}

// printable makes a server's words fit for one line of a terminal or a log.
// Servers do echo the credentials that they refuse.
func (s *settings) printable(text string) string {
	// Hiding a shorter value, such as a tenant's number, would garble the message.
	const shortestSecret, longest = 4, 300
	for _, secret := range s.secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return string(runes)
}
