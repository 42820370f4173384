package traffic

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/spans"
)

// Others stands for the names that were too rare to keep.
const Others = "(others)"

// MostKinds is how many kinds of request a Store tells apart, over all its logs.
const MostKinds = 30_000

// mostNameBytes bounds the text of those kinds, which clients choose.
const mostNameBytes = 10 << 20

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
	// ids goes by a key's hash, which is much smaller than the key.
	ids       map[uint64]int32
	textBytes int
	// unfoldable is how many keys were left when no name could be folded. Only
	// thousands of logs make many such.
	unfoldable int
}

var keySeed = maphash.MakeSeed()

// find returns a key's number. If it has none, it returns -1 and the hash to enter it under.
func (t *keyTable) find(k *key) (id int32, hash uint64) {
	for hash = maphash.Comparable(keySeed, *k); ; hash++ {
		id, isTaken := t.ids[hash]
		if !isTaken {
			return -1, hash
		}
		if *t.list[id] == *k {
			return id, hash
		}
	}
}

// enter adds a key that find did not find, and keeps it.
func (t *keyTable) enter(k *key, hash uint64) int32 {
	if t.ids == nil {
		t.ids = map[uint64]int32{}
	}
	for _, name := range k.names() {
		t.textBytes += len(*name)
	}
	id := int32(len(t.list))
	t.list, t.ids[hash] = append(t.list, k), id
	return id
}

func (t *keyTable) idOf(k key) int32 {
	id, hash := t.find(&k)
	if id < 0 {
		id = t.enter(k.clone(), hash)
	}
	return id
}

// clone lets go of whatever longer texts the names were cut from.
func (k *key) clone() *key {
	kept := new(*k)
	var texts [nameFields]string
	for i, name := range kept.names() {
		texts[i] = *name
	}
	all := strings.Join(texts[:], "")
	for _, name := range kept.names() {
		*name, all = all[:len(*name)], all[len(*name):]
	}
	return kept
}

func (t *keyTable) full(share float64) bool {
	if len(t.list) < 2*t.unfoldable {
		return false
	}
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
		t.keys.unfoldable = len(t.keys.list)
		return false
	}
	type nameCount struct {
		name     string
		requests int64
	}
	names := make([]nameCount, 0, len(requests))
	for name, n := range requests {
		names = append(names, nameCount{name, n})
	}
	slices.SortFunc(names, func(a, b nameCount) int {
		return cmp.Or(cmp.Compare(b.requests, a.requests), strings.Compare(a.name, b.name))
	})
	for _, common := range names[:len(names)/2] {
		delete(requests, common.name)
	}
	t.rekey(counts, func(k *key) *key {
		if _, isRare := requests[*k.names()[field]]; isRare {
			k = new(*k)
			*k.names()[field] = Others
		}
		return k
	})
	return true
}

func (t *timeline) requestsByName(field int, counts []int64) map[string]int64 {
	requests := map[string]int64{}
	for id, k := range t.keys.list {
		name := *k.names()[field]
		if name != "" && name != Others {
			requests[name] += counts[id]
		}
	}
	return requests
}
