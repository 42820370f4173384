package k8s

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// SignByID returns the row of Signs with that ID, or nil.
func SignByID(id string) *Sign { return index.byID[id] }

// MayMatch reports whether a row's Prefix starts a message. An info line of
// which it is false matches no row. It allocates nothing.
func MayMatch(program Program, text []byte) bool {
	if len(text) > 0 && text[0] == '"' {
		text = text[1:]
	}
	if len(text) < 2 {
		return false
	}
	for _, p := range index.prefixes[bucket(text[0], text[1])] {
		if mayStartWith(text, p.text) && Signs[p.row].takesInfo(program) {
			return true
		}
	}
	return false
}

// mayStartWith compares as far as the first quote, as a printed message has
// quotes and escapes that a Prefix has not.
func mayStartWith(text []byte, prefix string) bool {
	for i := range len(prefix) {
		switch {
		case i == len(text):
			return false
		case text[i] == '"' || text[i] == '\\':
			return true
		case text[i] != prefix[i]:
			return false
		}
	}
	return true
}

// Match returns the first row of Signs that a line matches and the fields that
// the row takes from it, or nil. Every error and fatal line has a row.
//
// severity is klog's letter: 'I', 'W', 'E', or 'F' for any line with which a
// process exits. text is the message, followed by its key="value" pairs.
func Match(program Program, severity byte, text string) (*Sign, map[string]string) {
	l := readLine(program, severity, text)
	first := len(Signs)
	try := func(candidates []phrase, text string) {
		for _, p := range candidates {
			if p.row < first && strings.HasPrefix(text, p.text) && Signs[p.row].matches(&l) {
				first = p.row
			}
		}
	}
	if len(l.whole) >= 2 {
		try(index.prefixes[bucket(l.whole[0], l.whole[1])], l.whole)
	}
	if l.severity != 'I' {
		for i := 0; i+1 < len(l.own); i++ {
			if startsWord(l.own, i) {
				try(index.phrases[bucket(l.own[i], l.own[i+1])], l.own[i:])
			}
		}
	}
	switch {
	case first < len(Signs):
		fields := Signs[first].fieldsOf(l.whole)
		maps.DeleteFunc(fields, func(name, _ string) bool { return name[0] == '_' })
		return &Signs[first], fields
	case l.severity == 'E' || l.severity == 'F':
		return SignByID(SignOther), nil
	}
	return nil, nil
}

func (s *Sign) takesInfo(program Program) bool {
	return s.Program&program != 0 && !s.excuses()
}

// excuses reports whether a row says that an error is no fault. An info line
// needs no excuse, and a fatal one has none.
func (s *Sign) excuses() bool {
	return s.Role == Routine || s.Role == Symptom && s.Harm == Harmless
}

func (s *Sign) matches(l *line) bool {
	switch {
	case s.Program&l.program == 0:
		return false
	case l.severity == 'I' && !s.takesInfo(l.program):
		return false
	case l.severity == 'F' && s.excuses(), l.severity != 'F' && s.Fatal:
		return false
	case len(s.Prefix) > 0 && !hasAnyPrefix(l.whole, s.Prefix):
		return false
	case len(s.Contains) > 0 && !containsAny(l.own, s.Contains):
		return false
	case len(s.Also) > 0 && !containsAny(l.own, s.Also):
		return false
	case containsAny(l.own, s.Unless):
		return false
	}
	return s.Needs == "" || s.fieldsOf(l.whole)[s.Needs] != ""
}

// longestField bounds a field, which is a name, a path or an address.
const longestField = 253

func (s *Sign) fieldsOf(text string) map[string]string {
	var fields map[string]string
	for _, pattern := range s.Fields {
		if hasAll(fields, pattern) {
			continue
		}
		names := pattern.SubexpNames()
		for i, value := range pattern.FindStringSubmatch(text) {
			name := names[i]
			if name == "" || value == "" || len(value) > longestField || fields[name] != "" {
				continue
			}
			if fields == nil {
				fields = map[string]string{}
			}
			fields[name] = strings.Clone(value) // so that the line can be freed
		}
	}
	return fields
}

func hasAll(fields map[string]string, pattern *regexp.Regexp) bool {
	for _, name := range pattern.SubexpNames() {
		if name != "" && fields[name] == "" {
			return false
		}
	}
	return true
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func containsAny(text string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func startsWord(text string, i int) bool {
	return i == 0 || !isWordByte(text[i-1]) || !isWordByte(text[i])
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// signIndex finds the few rows that a line can match, so that the cost of a
// line does not grow with the table. A row is listed under the first two bytes
// of each Prefix or, if it has none, of each phrase in Contains.
type signIndex struct {
	byID              map[string]*Sign
	prefixes, phrases [buckets][]phrase
}

type phrase struct {
	text string
	row  int
}

const buckets = 1 << 12

func bucket(a, b byte) int { return int(a&63)<<6 | int(b&63) }

var index = newSignIndex(Signs)

func newSignIndex(signs []Sign) *signIndex {
	x := &signIndex{byID: map[string]*Sign{}}
	for row := range signs {
		s := &signs[row]
		x.byID[s.ID] = s
		table, texts := &x.prefixes, s.Prefix
		if len(texts) == 0 {
			table, texts = &x.phrases, s.Contains
		}
		for _, text := range texts {
			b := bucket(text[0], text[1])
			table[b] = append(table[b], phrase{text, row})
		}
	}
	return x
}
