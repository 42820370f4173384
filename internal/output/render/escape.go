package render

import (
	"strings"

	"github.com/klogspan/klogspan/internal/term"
)

// markup disarms what a ticket would take for formatting, HTML, a link or a
// mention. A backslash does not stop the last two; a zero-width space does.
var markup = strings.NewReplacer(
	`\`, `\\`, "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "|", `\|`, "~", `\~`, "&", `\&`, "#", `\#`, "$", `\$`,
	"@", "@&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.",
)

// prose escapes a sentence, except for the commands in backticks. Those are
// always klogspan's own: package explain takes backticks out of log text.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = markup.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func code(text string) string { return "`" + strings.ReplaceAll(term.Safe(text), "`", "'") + "`" }
