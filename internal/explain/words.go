package explain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/klogspan/klogspan/internal/term"
)

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return term.Count(n, "time")
}

// some lists up to limit names: "a, b and 3 more".
func some(names []string, limit int) string {
	if len(names) > limit+1 {
		names = append(names[:limit:limit], term.Number(len(names)-limit)+" more")
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// quote sets log text apart. Of a long error it keeps the end, where Go puts the root cause.
func quote(text string) string {
	const most = 130
	if r := []rune(text); len(r) > most {
		text = string(r[len(r)-most:])
		if _, rest, found := strings.Cut(text, ": "); found && len(rest) > most/3 {
			text = " " + rest
		}
		text = "…" + text
	}
	return "“" + text + "”"
}

func clientName(w wait) string   { return w.op.client }
func resourceName(w wait) string { return w.op.resource }

// whom counts the victims: "13 requests from 6 clients", or "1 request (PUT leases by kubelet)".
func whom(waits []wait) string {
	requests := where(waits, func(w wait) bool { return w.op.role == roleRequest })
	switch {
	case len(waits) == 1 && len(requests) == 0:
		return "1 operation (" + waits[0].op.what() + ")"
	case len(requests) == 0:
		return term.Count(len(waits), "operation")
	}
	count := term.Count(len(requests), "request")
	switch clients := distinct(requests, clientName); {
	case len(requests) == 1:
		return count + " (" + requests[0].op.describe() + ")"
	case len(clients) == 1:
		return count + " from " + clients[0]
	case len(clients) > 1:
		return count + " from " + term.Count(len(clients), "client")
	}
	return count
}

// upTo gives the longest of some waits: "2.50s" for one, "up to 2.50s" for more.
func upTo(waits []wait) string {
	return plural(len(waits), "", "up to ") + term.Duration(greatest(waits, lostTime).lost)
}

// bulk gives the size of a response, as far as it is known: "9,100 objects, 61.2 MB".
func bulk(items, size int64) string {
	var parts []string
	if items > 0 {
		parts = append(parts, term.Count(items, "object"))
	}
	if size > 0 {
		parts = append(parts, term.Bytes(size))
	}
	return strings.Join(parts, ", ")
}

// hedge returns "probably " unless the log measured one of the episodes.
func hedge(episodes ...*episode) string {
	for _, e := range episodes {
		if e.Basis == Measured {
			return ""
		}
	}
	return "probably "
}

// delayed is the sum of a rule whose episodes are all "subject delayed some requests".
func delayed(subject string) func([]*episode) string {
	return func(episodes []*episode) string {
		waits := allWaits(episodes)
		return fmt.Sprintf("%s %sdelayed %s by %s%s.", subject, hedge(episodes...), whom(waits), upTo(waits), inEpisodes(episodes))
	}
}

func inEpisodes(episodes []*episode) string {
	return plural(len(episodes), "", ", in "+term.Count(len(episodes), "episode"))
}
