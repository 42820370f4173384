package k8s

import (
	_ "embed" // for the list of words
	"iter"
	"regexp"
	"strings"
	"sync"
)

// listedWords are those in the names of the control plane's flags, feature gates,
// admission plugins, health checks, hooks, caches and steps.
//
//go:embed own_words.txt
var listedWords string

var vocabulary = sync.OnceValue(func() NameSet {
	words := nameSet(listedWords)
	add := func(name string) {
		for word := range wordsIn(name) {
			words[word] = true
		}
	}
	for _, t := range traces {
		add(t.Name)
	}
	for _, s := range steps {
		add(s.name)
	}
	for _, set := range []NameSet{OwnResources, OwnAccounts} {
		for name := range set {
			add(name)
		}
	}
	return words
})

const letters = `[A-Za-z*'()\[\],.:=/_ -]*`

var (
	// camelWord splits APIServiceController into API, Service and Controller.
	camelWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// plainName has one number at most, and a short one, unlike an address or an ID.
	plainName = regexp.MustCompile(`^` + letters + `\d{0,7}` + letters + `$`)
)

// wordsIn yields the words of a name, in lower case.
func wordsIn(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(name) > 0 {
			at := camelWord.FindStringIndex(name)
			if at == nil {
				return
			}
			end := at[1]
			startsNextWord := end-at[0] > 1 && end < len(name) && name[end] >= 'a' && name[end] <= 'z'
			if startsNextWord { // the S of APIService
				end--
			}
			if !yield(strings.ToLower(name[at[0]:end])) {
				return
			}
			name = name[end:]
		}
	}
}

// InOwnWords reports whether a name is made only of words that Kubernetes uses in
// its own, and of one small number at most. It is for the names that a program's
// authors choose, which are too many to list. People choose such words too, so it
// is not for the names of users, namespaces or objects.
func InOwnWords(name string) bool {
	if !plainName.MatchString(name) {
		return false
	}
	for word := range wordsIn(name) {
		if !vocabulary()[word] {
			return false
		}
	}
	return true
}
