// Package say words the pieces that explain's sentences are made of.
package say

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// Times returns "once", "twice" or "3 times".
func Times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return term.Count(n, "time")
}

// IfRepeated returns " twice" or " 3 times", and "" for what happened once.
func IfRepeated(n int) string { return If(n > 1, " "+Times(n)) }

// UpTo gives the longest of n lengths: "2.50s" for one, "up to 2.50s" for more.
func UpTo(n int, longest time.Duration) string {
	return Plural(n, "", "up to ") + term.Duration(longest)
}

// Some lists about limit names: "a, b and 3 more".
func Some(names []string, limit int) string {
	if len(names) > limit+1 {
		names = append(names[:limit:limit], term.Number(len(names)-limit)+" more")
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// Plural returns one if n is 1, and many otherwise.
func Plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// If returns text if the condition holds, and "" otherwise.
func If(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// Capital makes a clause fit to start a sentence. Names, such as etcd and
// kube-apiserver, keep their spelling.
func Capital(text string) string {
	word, _, _ := strings.Cut(text, " ")
	program := strings.TrimSuffix(word, "'s")
	if word == "" || k8s.ComponentNamed(program).Name != "" || strings.ContainsAny(word, "-_./:0123456789") {
		return text
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Lower makes the start of a sentence fit to go inside another.
func Lower(text string) string {
	word, _, _ := strings.Cut(text, " ")
	first, size := utf8.DecodeRuneInString(word)
	isName := word[size:] != strings.ToLower(word[size:]) || word == "Kubernetes"
	if word == "" || isName {
		return text
	}
	return string(unicode.ToLower(first)) + text[size:]
}

// Quote sets log text apart. Of a long error it keeps the start, which has the
// subject, and the end, where Go puts the reason.
func Quote(text string) string {
	const head, tail = 100, 160
	runes := []rune(text)
	if len(runes) > head+tail {
		text = string(runes[:head]) + " … " + string(runes[len(runes)-tail:])
	}
	return "“" + text + "”"
}

// Bulk gives the size of a response, as far as it is known: "9,100 objects, 61.2 MB".
func Bulk(items, size int64) string {
	var parts []string
	if items > 0 {
		parts = append(parts, term.Count(items, "object"))
	}
	if size > 0 {
		parts = append(parts, term.Bytes(size))
	}
	return strings.Join(parts, ", ")
}
