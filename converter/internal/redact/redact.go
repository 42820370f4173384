// Package redact withholds the parts of URLs and errors that may be secret,
// such as the command of an exec request.
package redact

import (
	"regexp"
	"strings"
)

// harmless lists the query parameters that say how a request was made.
var harmless = map[string]bool{
	"allowWatchBookmarks": true, "container": true, "dryRun": true, "exclude": true,
	"fieldManager": true, "fieldSelector": true, "fieldValidation": true, "follow": true,
	"force": true, "gracePeriodSeconds": true, "labelSelector": true, "limit": true,
	"limitBytes": true, "pretty": true, "previous": true, "propagationPolicy": true,
	"resourceVersion": true, "resourceVersionMatch": true, "sendInitialEvents": true,
	"sinceSeconds": true, "sinceTime": true, "tailLines": true, "timeout": true,
	"timeoutSeconds": true, "timestamps": true, "verbose": true, "watch": true,
}

// Query returns a URL's query with only its harmless parameters.
func Query(query string) string {
	var kept []string
	for parameter := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		if key, _, _ := strings.Cut(parameter, "="); harmless[key] {
			kept = append(kept, parameter)
		}
	}
	return strings.Join(kept, "&")
}

var (
	// A query ends at a space, or at a quote (which may be escaped) that closes
	// something. The colon of "URL: cause" is not part of it.
	queryInText    = regexp.MustCompile(`\?[^\s"\\=]+=(?:(?:[^\s"\\]|\\[^"\\]|\\*"[^\s"\\:,)\]}])*(?:[^\s"\\:]|\\*"[^\s"\\:,)\]}]))`)
	passwordInText = regexp.MustCompile(`://[^\s"/@]+@`)
)

// quoting lists the words after which an error of Kubernetes quotes a part of an
// object, or a command that it ran.
var quoting = []string{" is invalid:", "Invalid value:", ", got &", "ExecSync", " cmd=", " command=["}

// Text returns free text, such as an error, without what it quotes and with the
// URLs in it made harmless.
func Text(text string) string {
	for _, words := range quoting {
		if i := strings.Index(text, words); i >= 0 {
			text = text[:i+len(words)] + " (the rest is withheld)"
		}
	}
	if strings.IndexByte(text, '?') >= 0 {
		text = queryInText.ReplaceAllStringFunc(text, func(query string) string {
			if kept := Query(strings.ReplaceAll(query[1:], `\u0026`, "&")); kept != "" {
				return "?" + kept
			}
			return ""
		})
	}
	if strings.IndexByte(text, '@') >= 0 {
		text = passwordInText.ReplaceAllString(text, "://")
	}
	return text
}
