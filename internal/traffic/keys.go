package traffic

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/spans"
)

// Others stands for the names that were too rare to keep.
const Others = "(others)"

// MostKinds is how many kinds of request a Store tells apart, over all its logs.
const MostKinds = 30_000

// mostNameBytes bounds the text of those kinds, which clients choose.
const mostNameBytes = 8 << 20

// A key is what the requests of a cell have in common.
type key struct {
	process int
	spans.RequestKind
}

const nameFields = 9

// names returns the fields that can be folded. Of two with as many values, the
// earlier is folded first.
func (k *key) names() [nameFields]*string {
	return [...]*string{&k.Address, &k.Namespace, &k.Agent, &k.Subresource, &k.Group, &k.Resource, &k.PriorityLevel, &k.Verb, &k.User}
}

// A keyTable numbers keys, so that a cell need not hold one.
type keyTable struct {
	list []*key
	ids  map[key]int32
	// texts holds one copy of each name.
	texts     map[string]string
	textBytes int
}

func (t *keyTable) idOf(k key) int32 {
	if id, ok := t.ids[k]; ok {
		return id
	}
	if t.ids == nil {
		t.ids, t.texts = map[key]int32{}, map[string]string{}
	}
	kept := new(k)
	for _, name := range kept.names() {
		*name = t.copyOf(*name)
	}
	id := int32(len(t.list))
	t.list, t.ids[*kept] = append(t.list, kept), id
	return id
}

// copyOf lets go of whatever longer text a name was cut from.
func (t *keyTable) copyOf(name string) string {
	text, ok := t.texts[name]
	if !ok {
		text = strings.Clone(name)
		t.texts[text] = text
		t.textBytes += len(text)
	}
	return text
}

func (t *keyTable) full(share float64) bool {
	return float64(len(t.list)) > share*MostKinds || float64(t.textBytes) > share*mostNameBytes
}

func (t *keyTable) hasProcess(process int) bool {
	return slices.ContainsFunc(t.list, func(k *key) bool { return k.process == process })
}

// fold finds the field that has most values, and replaces the rarer half of
// them with Others. So a client that visits a million namespaces keeps its own
// name. It reports whether there was anything to fold.
func (t *timeline) fold() bool {
	counts := t.countsByKey()
	var field int
	var requests map[string]int64
	for candidate := range nameFields {
		if byName := t.requestsByName(candidate, counts); len(byName) > len(requests) {
			field, requests = candidate, byName
		}
	}
	if len(requests) == 0 {
		return false
	}
	commonestFirst := slices.SortedFunc(maps.Keys(requests), func(a, b string) int {
		return cmp.Or(cmp.Compare(requests[b], requests[a]), cmp.Compare(a, b))
	})
	for _, name := range commonestFirst[:len(commonestFirst)/2] {
		delete(requests, name)
	}
	t.rekey(counts, func(k *key) {
		name := k.names()[field]
		if _, rare := requests[*name]; rare {
			*name = Others
		}
	})
	return true
}

func (t *timeline) requestsByName(field int, counts []int64) map[string]int64 {
	requests := map[string]int64{}
	for id, k := range t.keys.list {
		if name := *k.names()[field]; name != "" && name != Others {
			requests[name] += counts[id]
		}
	}
	return requests
}
