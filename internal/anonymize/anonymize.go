// Package anonymize replaces the names in what the converter hands out with keyed
// pseudonyms, before any view sees it.
//
// It fails closed. Every trace, tally and log is built anew from the parts that
// are known here, so a field or an attribute that is added elsewhere is withheld
// until it has a rule. Equal names get equal pseudonyms, and Kubernetes' own names
// stay, so explain reaches the same diagnosis.
package anonymize

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"strings"
	"sync"
	"sync/atomic"
)

// An Anonymizer may be used by several goroutines. A nil Anonymizer changes nothing.
type Anonymizer struct {
	withheld atomic.Int64

	mu  sync.Mutex // guards what follows
	mac hash.Hash
	// recent holds the pseudonyms last given, and taken is the set of them.
	recent map[name]string
	taken  map[string]bool
	// lengthened holds the names whose short pseudonym was another's.
	lengthened map[name]bool
	ownWords   map[string]bool
	table      *json.Encoder
	tableErr   error
}

// New returns an Anonymizer with the given key, or with a random one if that is
// empty. Each pseudonym is written to table, if not nil, with the name that it stands for.
func New(key []byte, table io.Writer) *Anonymizer {
	if len(key) == 0 {
		key = []byte(rand.Text())
	}
	a := &Anonymizer{
		mac:    hmac.New(sha256.New, key),
		recent: map[name]string{}, taken: map[string]bool{}, lengthened: map[name]bool{}, ownWords: map[string]bool{},
	}
	if table != nil {
		a.table = json.NewEncoder(table)
		a.table.SetEscapeHTML(false)
	}
	return a
}

// Withheld counts the attributes that were left out because they have no rule.
func (a *Anonymizer) Withheld() int64 { return a.withheld.Load() }

// Err returns the first error in writing the table.
func (a *Anonymizer) Err() error {
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.tableErr == nil {
		return nil
	}
	return fmt.Errorf("the table of pseudonyms is incomplete: %w; make room for it, and run again", a.tableErr)
}

// A kind is what a name is of. It leads the pseudonym.
type kind string

const (
	kindUser      kind = "user"
	kindAgent     kind = "agent"
	kindAddress   kind = "address"
	kindHost      kind = "host"
	kindDomain    kind = "domain"
	kindCluster   kind = "cluster"
	kindService   kind = "service"
	kindNamespace kind = "namespace"
	kindObject    kind = "object"
	kindWebhook   kind = "webhook"
	kindResource  kind = "resource"
	kindGroup     kind = "group"
	kindMember    kind = "member"
	kindFlow      kind = "flow"
	kindFile      kind = "file"
	kindID        kind = "id"
	kindText      kind = "text"
)

// digits keeps pseudonyms short enough to read, and long enough that two of a
// kind seldom meet: among a thousand users, in one cluster in thirty.
func (k kind) digits() int {
	if k == kindObject || k == kindID || k == kindText {
		return 10
	}
	return 6
}

type name struct {
	kind kind
	text string
}

// maxRecent and maxNameLength bound memory. Names that are forgotten get the same pseudonyms again.
const (
	maxRecent     = 50_000
	maxNameLength = 256
	longDigits    = 16
)

// pseudonym returns "" for no name. The digits depend on the name alone, so a
// reader can tell that a node and a user are called the same.
func (a *Anonymizer) pseudonym(k kind, text string) string {
	if text == "" {
		return ""
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	n := name{k, text}
	if len(text) > maxNameLength {
		n.text = string(a.sum("long", []byte(text)))
	}
	if known, ok := a.recent[n]; ok {
		return known
	}
	if len(a.recent) == maxRecent {
		clear(a.recent)
		clear(a.taken)
	}

	n.text = strings.Clone(n.text) // It may be a part of a whole line.
	long := string(k) + "-" + hex.EncodeToString(a.sum("name", []byte(text)))[:longDigits]
	given := long[:len(k)+1+k.digits()]
	if a.taken[given] || a.lengthened[n] {
		given = long
		if len(a.lengthened) < maxRecent {
			a.lengthened[n] = true
		}
	}
	a.recent[n], a.taken[given] = given, true
	a.record(given, text)
	return given
}

// sum must be called with mu held.
func (a *Anonymizer) sum(purpose string, data []byte) []byte {
	a.mac.Reset()
	a.mac.Write([]byte(purpose + "\x00"))
	a.mac.Write(data)
	return a.mac.Sum(nil)
}

// TableStart is how every row of the table begins.
const TableStart = `{"pseudonym":`

// record must be called with mu held.
func (a *Anonymizer) record(pseudonym, text string) {
	if a.table == nil || a.tableErr != nil {
		return
	}
	a.tableErr = a.table.Encode(struct {
		Pseudonym string `json:"pseudonym"`
		Name      string `json:"name"`
	}{pseudonym, text})
}
