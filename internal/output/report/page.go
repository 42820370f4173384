package report

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/klogspan/klogspan/internal/output/outfile"
)

// The bundle that web/build.js makes.
var (
	//go:embed web/dist/page.js
	script string
	//go:embed web/dist/page.css
	style string
)

// signature is how every report begins.
const signature = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="klogspan">`

// The policy allows the page's own script and style, by their hashes, and
// nothing else. Trusted Types stop any string from being parsed as markup.
// The fallback comes before the style and the script, so that a file which is
// cut inside them still shows it.
const pageTop = signature + `
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src '%s'; style-src '%s'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>klogspan report</title>
</head>
<body>
<div id="app"><p class="fallback">If this report does not open, save the file and open it in a browser, with JavaScript on. If it still does not, the file was cut short: get a whole copy.</p></div>
<style>%s</style>
<script type="module">%s</script>
`

// IsPage reports whether the file at path is a report.
func IsPage(path string) bool { return outfile.StartsWith(path, signature) }

// Write writes the page. Log text is in it only as base64, so none can be markup.
func (p *Page) Write(ctx context.Context, w io.Writer) error {
	text, err := json.Marshal(p.data)
	if err != nil {
		return err
	}
	index, err := gzipped(gzip.NewWriter(nil), text)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // keeps the first error for Flush
	fmt.Fprintf(out, pageTop, hashSource(script), hashSource(style), style, script)
	writeData(out, "index", index)
	for _, chunk := range p.chunks {
		if err := ctx.Err(); err != nil {
			return err
		}
		writeData(out, "waterfalls", chunk)
	}
	// The page knows by this element that its file is whole.
	fmt.Fprint(out, "<template id=\"end\"></template>\n</body>\n</html>\n")
	return out.Flush()
}

// writeData puts data, in base64, in an element that is never run.
func writeData(w io.Writer, class string, data []byte) {
	fmt.Fprintf(w, "<script type=\"application/gzip\" class=%q>%s</script>\n", class, base64.StdEncoding.EncodeToString(data))
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
