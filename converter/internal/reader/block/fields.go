package block

import (
	"slices"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// splitFields appends the key:value pairs in text to pairs. Values are not
// quoted, and clients choose some of them, so a comma ends a value only where
// a key is due.
func splitFields(pairs []klog.Pair, text string) []klog.Pair {
	if text == "" {
		return pairs
	}
	if strings.HasPrefix(text, "url:") || strings.HasPrefix(text, "accept:") {
		return splitRequestFields(pairs, text)
	}
	return splitAtKeys(pairs, text)
}

// Keys that follow the user agent, last first: from 1.26, and before it.
var (
	afterAgent    = []string{",verb:"}
	afterAgentOld = []string{",protocol:", ",accept:", ",client:", ",audit-id:"}
)

// splitRequestFields works inwards from both ends towards the user agent, which
// is the value most likely to hold commas and false keys.
func splitRequestFields(pairs []klog.Pair, text string) []klog.Pair {
	trailing := afterAgentOld
	if !strings.HasPrefix(text, "url:") {
		url := strings.Index(text, ",url:")
		if url < 0 {
			return splitAtKeys(pairs, text)
		}
		head, _, _ := strings.Cut(text[:url], ",client:")
		accept := strings.LastIndex(head, ",audit-id:")
		if accept < 0 {
			accept = len(head)
		}
		pairs = append(pairs, pair(text[:accept]))
		pairs = splitAtKeys(pairs, text[min(accept+1, url):url])
		text, trailing = text[url+1:], afterAgent
	}
	agent := strings.Index(text, ",user-agent:")
	if agent < 0 {
		return append(pairs, pair(text))
	}
	pairs = append(pairs, pair(text[:agent]))
	text = text[agent+1:]
	first := len(pairs)
	for _, key := range trailing {
		if i := strings.LastIndex(text, key); i >= 0 {
			pairs, text = append(pairs, pair(text[i+1:])), text[:i]
		}
	}
	pairs = append(pairs, pair(text))
	slices.Reverse(pairs[first:])
	return pairs
}

// splitAtKeys cuts before each key that is new. An error comes last and takes the rest.
func splitAtKeys(pairs []klog.Pair, text string) []klog.Pair {
	if text == "" {
		return pairs
	}
	p := pair(text)
	for from := 0; !isErrorKey(p.Key); {
		comma := strings.IndexByte(p.Value[from:], ',')
		if comma < 0 {
			break
		}
		from += comma + 1
		rest := p.Value[from:]
		key := rest[:keyLen(rest)]
		if key != "" && key != p.Key && hasRoomFor(pairs, key) {
			pairs = append(pairs, klog.Pair{Key: p.Key, Value: p.Value[:from-1]})
			p, from = klog.Pair{Key: key, Value: rest[len(key)+1:]}, 0
		}
	}
	return append(pairs, p)
}

const mostFields = 64

func hasRoomFor(pairs []klog.Pair, key string) bool {
	return len(pairs) < mostFields && !hasKey(pairs, key)
}

func hasKey(pairs []klog.Pair, key string) bool {
	for i := range pairs {
		if pairs[i].Key == key {
			return true
		}
	}
	return false
}

// pair keeps text that has no key under the key "text".
func pair(text string) klog.Pair {
	n := keyLen(text)
	if n == 0 {
		return klog.Pair{Key: "text", Value: text}
	}
	return klog.Pair{Key: text[:n], Value: text[n+1:]}
}

var isKeyByte = func() (table [256]bool) {
	for c := range table {
		table[c] = klog.IsKeyByte(byte(c))
	}
	return table
}()

// keyLen returns the length of the key in the "key:" that starts text, or 0.
func keyLen(text string) int {
	n := 0
	for n < len(text) && isKeyByte[text[n]] {
		n++
	}
	if n == 0 || n == len(text) || text[n] != ':' || text[0] < 'A' {
		return 0
	}
	return n
}

func isErrorKey(key string) bool { return key == "err" || key == "error" }
