// Package redact withholds the parts of URLs and errors that may be secret,
// such as the command of an exec request or the object that an error quotes.
package redact

import "strings"

// An extent says how much is withheld after a rule's words.
type extent uint8

const (
	// oneValue is a quoted string, or else a word.
	oneValue extent = iota
	// toLastBracket runs to the last closing bracket in the text. Counting brackets
	// would trust the secret to have them in pairs.
	toLastBracket
	// theRest is for a quotation with no sure end, or one that is echoed later.
	theRest
)

// A rule is the words after which a program quotes what may be secret.
type rule struct {
	words  string
	extent extent
}

var rules = []rule{
	// Validation quotes the value, and its explanation often does so again.
	{" is invalid:", theRest},
	{"Invalid value:", theRest},
	{"Unsupported value:", theRest},
	{"Duplicate value:", theRest},

	// Decoders quote the text around their trouble.
	{"error found in #", theRest}, // json-iterator: … byte of ...|x|..., bigger context ...|xyz|...
	{"bigger context ...|", theRest},
	{", got &", theRest},                // server-side apply
	{"' is missing in '", theRest},      // Object 'Kind' is missing in '…'
	{"!!str `", theRest},                // YAML
	{"Failing row contains (", theRest}, // PostgreSQL, through kine

	// Whole objects and patches, as JSON and as Go prints them.
	{`{"`, toLastBracket},
	{`{\"`, toLastBracket},
	{`{\\\"`, toLastBracket},
	{"{TypeMeta:", toLastBracket},
	{"{ObjectMeta:", toLastBracket},
	{"Container{Name:", toLastBracket},
	{"&{{", toLastBracket},
	{"map[", toLastBracket},
	// Requests to etcd, as protobuf prints them.
	{` value:"`, toLastBracket},
	{` value:\"`, toLastBracket},

	// Commands that ran in a container, and what they printed.
	{`exec: "`, theRest},
	{`exec: \"`, theRest},
	{`exec: \\\"`, theRest},
	{"ExecSync", theRest},
	{" cmd=", theRest},
	{" command=[", theRest},
	{" execCommand=", theRest},
	{" lifecycle hook (", theRest},
	{": command '", theRest},
	{`"command '`, theRest},

	// Credentials.
	{"continue:", oneValue}, // in a List's block
	{"continue=", oneValue},
	{"password=", oneValue},
	{"Password=", oneValue},
	{"PASSWORD=", oneValue},
	{"token=", oneValue},
	{"Token=", oneValue},
	{"TOKEN=", oneValue},
	{"secret-key=", oneValue},
	{"SECRET_ACCESS_KEY=", oneValue},
	{"Authorization: Basic ", oneValue},
	{"--token ", oneValue},
	{"Bearer ", oneValue},
	{"::server:", oneValue}, // k3s's join tokens
	{"::node:", oneValue},
	{"eyJ", oneValue}, // JSON in base64, as in a service account's token
	{"PRIVATE KEY-----", theRest},
}

// reasons are the ends of errors that say why, and quote nothing. They are kept
// when the rest is withheld.
var reasons = []string{
	"executable file not found in $PATH", "no such file or directory", "permission denied",
	"context deadline exceeded", "context canceled", "connection refused",
}

// byEnding finds the rules by their last two bytes, since every line of every
// block passes through here.
var byEnding = func() (table [1 << 12][]rule) {
	for _, r := range rules {
		i := ending(r.words, len(r.words))
		table[i] = append(table[i], r)
	}
	return table
}()

func ending(text string, end int) int { return int(text[end-2]&63)<<6 | int(text[end-1]&63) }

// Text returns free text, such as an error, without what it quotes and with the
// URLs in it made harmless.
func Text(text string) string {
	text = withoutQueries(withoutPasswords(text))
	var out []byte
	from := 0
	for end := 2; end <= len(text); end++ {
		for _, r := range byEnding[ending(text, end)] {
			if !strings.HasSuffix(text[from:end], r.words) {
				continue
			}
			size, mark := r.withheld(text[end:])
			if size > 0 {
				out = append(append(out, text[from:end]...), mark...)
				end += size
				from = end
				break
			}
		}
	}
	if out == nil {
		return text
	}
	return string(out) + text[from:]
}

// Field is Text for the value of a printed field, whose key may show it to be secret.
func Field(key, value string) string {
	if key == "continue" && value != "" {
		return "…"
	}
	return Text(value)
}

// withheld returns how much of the text after the rule's words to withhold, and
// what to put in its place.
func (r rule) withheld(text string) (size int, mark string) {
	switch r.extent {
	case oneValue:
		return valueLen(text), "…"
	case toLastBracket:
		closers := "}>"
		if strings.HasSuffix(r.words, "[") {
			closers = "]"
		}
		last := strings.LastIndexAny(text, closers)
		if last >= 0 && isEndOfQuotation(text[last+1:]) {
			return last, "…"
		}
	}
	mark = " (the rest is withheld)"
	tail := strings.TrimRight(strings.TrimSuffix(text, ": unknown"), `\"`) // containerd adds the first
	for _, reason := range reasons {
		if strings.HasSuffix(tail, ": "+reason) {
			mark += ": " + reason
		}
	}
	return len(text), mark
}

// isEndOfQuotation reports whether what follows a bracket is the program's own
// words again. If the line was cut short, it is more of the quotation.
func isEndOfQuotation(rest string) bool {
	rest = strings.TrimLeft(rest, `\"')]`)
	return rest == "" || rest[0] == ' ' || strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ". ")
}

// valueLen returns the length of the quoted string or the word that starts text.
func valueLen(text string) int {
	for _, quote := range []string{`"`, `\"`, `'`} {
		inside, isQuoted := strings.CutPrefix(text, quote)
		if !isQuoted {
			continue
		}
		for i := range len(inside) {
			isEscaped := i > 0 && inside[i-1] == '\\'
			if strings.HasPrefix(inside[i:], quote) && !isEscaped {
				return i + 2*len(quote)
			}
		}
		return len(text)
	}
	if end := strings.IndexAny(text, " \t\n,\""); end >= 0 {
		return end
	}
	return len(text)
}
