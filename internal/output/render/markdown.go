package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/term"
)

// Markdown writes a section for an incident ticket.
func Markdown(w io.Writer, r *explain.Result, o Options) error {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s**\n", prose(strings.Join(r.Verdict, " ")))

	entries, withServers := o.entries(r), severalServers(r)
	shown := len(entries)
	if !o.All {
		shown = min(shown, maxListed)
	}
	for i, g := range entries[:shown] {
		f := g.Findings[0]
		fmt.Fprintf(&b, "\n### %d. %s\n\n", i+1, prose(title(g)))
		if sentences := story(r, g); len(sentences) > 0 {
			fmt.Fprintf(&b, "%s\n\n", prose(strings.Join(sentences, " ")))
		}
		fmt.Fprintf(&b, "- **When:** %s\n", prose(circumstances(f, withServers)))
		for _, e := range f.Evidence[:min(len(f.Evidence), 3)] {
			id := code(e.Trace.String())
			if link := o.UI.Trace(e.Trace); link != "" {
				id = fmt.Sprintf("[%s](<%s>)", id, link)
			}
			fmt.Fprintf(&b, "- **See:** %s (%s), trace %s\n", code(place(e)), prose(e.What), id)
		}
		if f.Next != "" {
			fmt.Fprintf(&b, "- **Next:** %s\n", prose(f.Next))
		}
	}
	if n := len(entries) - shown; n > 0 {
		fmt.Fprintf(&b, "\n%s not shown; `--all` lists every episode.\n", term.Number(n)+" more")
	}

	shares, startups := o.limits(r)
	if r.Time.Requests > 0 {
		fmt.Fprintf(&b, "\n### Where the slow time went\n\n%s.\n\n", prose(timeHeading(r.Time)))
		for _, row := range shareRows(r.Time, shares) {
			fmt.Fprintf(&b, "- **By %s:** %s\n", row.label, prose(row.shares))
		}
	}
	if len(r.Startups.Rows) > 0 {
		rows, legend := startupRows(r.Startups, startups)
		b.WriteString("\n### Startups\n\n")
		markdownTable(&b, rows)
		if legend != "" {
			fmt.Fprintf(&b, "\n(%s)\n", prose(legend))
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "\n> %s\n", prose(note))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func markdownTable(b *strings.Builder, rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(b, "| %s ", prose(cell))
		}
		b.WriteString("|\n")
		if i == 0 {
			b.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
}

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
