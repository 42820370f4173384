package source

import (
	"fmt"
	"io"
	"testing"

	st "github.com/klogspan/klogspan/internal/testkit/sourcetest"
)

// A discardSink takes every log and keeps nothing.
type discardSink struct{ recorder }

func (*discardSink) Open(Log) (io.WriteCloser, error) { return nopCloser{io.Discard}, nil }

// A crash loop leaves one file for each start. The cost of a file must not grow with their number.
func BenchmarkFilesOfOneLog(b *testing.B) {
	for _, files := range []int{1500, 15000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			dir := b.TempDir()
			for n := range files {
				st.Write(dir, st.File{Name: fmt.Sprint(podDir[1:], n, ".log"), Data: []byte("a line\n")})
			}
			for b.Loop() {
				if err := Read(b.Context(), Find(b.Context(), []string{dir}, nil).Files, nil, new(discardSink)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
