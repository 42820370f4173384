package report

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// The bundle that web/build.js makes.
var (
	//go:embed web/dist/page.js
	script string
	//go:embed web/dist/page.css
	style string
)

// chunkSize is the number of waterfalls that are packed together: enough to
// compress well, and few enough to unpack between two frames.
const chunkSize = 250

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
func IsPage(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := bufio.NewReader(file).Peek(len(signature))
	return string(head) == signature
}

// Write writes the page. Log text is in it only as base64, so none can be markup.
func (p *Page) Write(ctx context.Context, w io.Writer) error {
	out := bufio.NewWriter(w) // keeps the first error for Flush
	fmt.Fprintf(out, pageTop, hashSource(script), hashSource(style), style, script)
	zipper := gzip.NewWriter(nil)
	if err := writeData(out, zipper, "index", p.writeIndex); err != nil {
		return err
	}
	for chunk := range slices.Chunk(p.waterfalls, chunkSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := writeData(out, zipper, "waterfalls", func(w io.Writer) error { return writeList(w, chunk) }); err != nil {
			return err
		}
	}
	// The page knows by this element that its file is whole.
	fmt.Fprint(out, "<template id=\"end\"></template>\n</body>\n</html>\n")
	return out.Flush()
}

func (p *Page) writeIndex(w io.Writer) error { return json.NewEncoder(w).Encode(p.data) }

// writeList writes waterfalls as one JSON array.
func writeList(w io.Writer, waterfalls []packed) error {
	list := []byte("[")
	for i, waterfall := range waterfalls {
		text, err := waterfall.unpack()
		if err != nil {
			return err
		}
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, text...)
	}
	_, err := w.Write(append(list, ']'))
	return err
}

// writeData puts what write writes, gzipped and in base64, in an element that is never run.
func writeData(w io.Writer, zipper *gzip.Writer, class string, write func(io.Writer) error) error {
	fmt.Fprintf(w, `<script type="application/gzip" class="%s">`, class)
	text := base64.NewEncoder(base64.StdEncoding, w)
	zipper.Reset(text)
	err := errors.Join(write(zipper), zipper.Close(), text.Close())
	fmt.Fprint(w, "</script>\n")
	return err
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
