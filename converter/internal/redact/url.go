package redact

import (
	"net/netip"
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

// withoutQueries leaves only the harmless parameters in each URL in text.
func withoutQueries(text string) string {
	if !strings.Contains(text, "?") {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for {
		before, rest, found := strings.Cut(text, "?")
		if !found {
			return out.String() + text
		}
		query := rest[:queryLen(rest)]
		out.WriteString(before)
		if !strings.Contains(query, "=") { // It is a question.
			out.WriteString("?" + query)
		} else if kept := Query(strings.ReplaceAll(query, `\u0026`, "&")); kept != "" {
			out.WriteString("?" + kept)
		}
		text = rest[len(query):]
	}
}

// queryLen returns the length of the query that starts text. It ends at a space,
// or at a quote, which may be escaped, that closes something. The colon of
// "URL: cause" is no part of it.
func queryLen(text string) int {
	end := 0
	for ; end < len(text) && text[end] > ' '; end++ {
		if text[end] != '"' {
			continue
		}
		if end+1 == len(text) || strings.IndexByte("\"\\:,)]} \t\r\n", text[end+1]) >= 0 {
			break
		}
	}
	return len(strings.TrimRight(text[:end], `\:`))
}

// withoutPasswords drops the user and the password from each URL and DSN in text.
// People do not escape them, so they can hold @ and / too:
//
//	postgres://k3s:a/b@db/k3s    k3s:p@ss@tcp(db:3306)/k3s
func withoutPasswords(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		at := strings.LastIndexByte(word, '@')
		if at < 0 {
			continue
		}
		if start, found := startOfUser(word[:at], word[at+1:]); found {
			words[i] = word[:start] + word[at+1:]
		}
	}
	return strings.Join(words, " ")
}

// startOfUser returns where the user begins in what comes before an @, if anywhere.
func startOfUser(before, after string) (start int, found bool) {
	if !strings.Contains(before, "://") {
		isDSN := strings.HasPrefix(after, "tcp(") || strings.HasPrefix(after, "unix(") || strings.HasPrefix(after, "/")
		user, _, hasPassword := strings.Cut(before, ":")
		return strings.LastIndexAny(user, `"'=`) + 1, isDSN && hasPassword
	}
	for {
		scheme, rest, isURL := strings.Cut(before[start:], "://")
		if !isURL {
			return 0, false
		}
		start += len(scheme) + len("://")
		if isUser(rest, after) {
			return start, true
		}
	}
}

// isUser tells a user and a password from a host and a path. host:6443/path and
// user:1234/password look alike, so what has a colon is a user unless it is surely not.
func isUser(text, after string) bool {
	end := strings.IndexAny(text, `/"`)
	if end < 0 {
		return true
	}
	authority, path := strings.TrimSuffix(text[:end], `\`), text[end:]
	_, port, hasColon := strings.Cut(authority, ":")
	if !hasColon || strings.HasPrefix(authority, "[") {
		return false
	}
	if _, err := netip.ParseAddrPort(authority); err == nil {
		return false
	}
	hasPort := port != "" && strings.Trim(port, "0123456789") == ""
	// An object may be called bob@example.com, and an image etcd@sha256:0a1b.
	isKnownPath := strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/apis/") || strings.HasPrefix(after, "sha256:")
	return !hasPort || !isKnownPath
}
