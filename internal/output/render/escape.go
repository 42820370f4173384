package render

import (
	"regexp"
	"strings"
)

// markup disarms what a ticket would take for formatting, HTML, a link or a
// mention. A backslash does not stop the last two; a zero-width space does.
var markup = strings.NewReplacer(
	`\`, `\\`, "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "|", `\|`, "~", `\~`, "&", `\&`, "#", `\#`, "$", `\$`,
	"@", "@&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.",
)

// quotation is log text, as package explain sets it apart.
var quotation = regexp.MustCompile("“([^`”]+)”")

// prose escapes a sentence, except for its code. Quoted log text becomes code, so that it can
// be copied as it is. Other backticks are klogspan's own: package explain takes them out of log text.
func prose(text string) string { return escape(text, strings.NewReplacer()) }

// inTable is prose for a table's cell, which a bar would end even in code.
func inTable(text string) string { return escape(text, strings.NewReplacer("|", `\|`)) }

func escape(text string, inCode *strings.Replacer) string {
	parts := strings.Split(quotation.ReplaceAllString(text, "“`$1`”"), "`")
	for i := range parts {
		if i%2 == 0 {
			parts[i] = markup.Replace(parts[i])
		} else {
			parts[i] = inCode.Replace(parts[i])
		}
	}
	return strings.Join(parts, "`")
}
