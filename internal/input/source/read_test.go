package source

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/internal/k8s"
	st "github.com/klogspan/klogspan/internal/testkit/sourcetest"
)

// A recorder is a Sink that keeps everything.
type recorder struct {
	mu              sync.Mutex
	logs            []Log
	texts           []*bytes.Buffer
	skipped, failed []string
	progress        int64
	writeErr        error
}

func (r *recorder) Open(log Log) (io.WriteCloser, error) {
	text := new(bytes.Buffer)
	r.logs, r.texts = append(r.logs, log), append(r.texts, text)
	var w io.Writer = text
	if r.writeErr != nil {
		w = writerFunc(func([]byte) (int, error) { return 0, r.writeErr })
	}
	return nopCloser{w}, nil
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func (r *recorder) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *recorder) Skip(name, hint string) {
	r.locked(func() { r.skipped = append(r.skipped, strings.TrimSpace(path.Base(name)+" "+hint)) })
}
func (r *recorder) Fail(err *Failure)  { r.locked(func() { r.failed = append(r.failed, err.Error()) }) }
func (r *recorder) Progress(n int64)   { r.locked(func() { r.progress += n }) }
func (r *recorder) Collected(Manifest) {}
func (r *recorder) Waiting(string)     {}

// byName returns each log's text by its file's name, without any compression's extension.
func (r *recorder) byName() map[string]string {
	texts := map[string]string{}
	for i, log := range r.logs {
		texts[k8s.TrimCompression(path.Base(filepath.ToSlash(log.Name)))] = r.texts[i].String()
	}
	return texts
}

func readPaths(t rapid.TB, stdin io.Reader, paths ...string) *recorder {
	t.Helper()
	listing := Find(context.Background(), paths, stdin)
	r := &recorder{}
	for _, err := range listing.Errors {
		r.Fail(err)
	}
	if err := Read(context.Background(), listing.Files, stdin, r); err != nil {
		t.Fatal(err)
	}
	return r
}

func readStdin(t rapid.TB, data []byte) *recorder {
	t.Helper()
	return readPaths(t, bytes.NewReader(data), Stdin)
}

func readNamed(t *testing.T, data []byte) *recorder {
	t.Helper()
	dir := t.TempDir()
	st.Write(dir, st.File{Name: "input", Data: data})
	return readPaths(t, nil, filepath.Join(dir, "input"))
}

func logText(seed uint64, lines int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	var text []byte
	for range lines {
		text = fmt.Appendf(text, "I0314 09:26:53.%06d       1 x.go:1] PK %x\n", random.IntN(1e6), random.Uint64())
	}
	return text
}

func wantFailure(t *testing.T, r *recorder, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if len(r.failed) != 1 || !strings.Contains(r.failed[0], part) {
			t.Errorf("failures %q, want one with %q", r.failed, part)
		}
	}
}

func TestPackingKeepsEveryByte(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]string{}
		var files []st.File
		for i, lines := range rapid.SliceOfN(rapid.IntRange(1, 150), 1, 4).Draw(t, "lines") {
			files = append(files, st.File{Name: fmt.Sprintf("logs/%c.log", 'a'+i), Data: logText(uint64(i), lines)})
			want[path.Base(files[i].Name)] = string(files[i].Data)
		}
		dir, _ := os.MkdirTemp(base, "")
		packed := st.Pack(t, files)
		st.Write(dir, packed...)
		r := readPaths(t, nil, dir)
		if !maps.Equal(r.byName(), want) || len(r.failed)+len(r.skipped) > 0 {
			t.Fatalf("read %v; failed %v; skipped %v", r.logs, r.failed, r.skipped)
		}
		size := 0
		for _, f := range packed {
			size += len(f.Data)
		}
		if r.progress != int64(size) {
			t.Errorf("progress came to %d of %d bytes", r.progress, size)
		}
	})
}

func TestStreamsAsToolsWriteThem(t *testing.T) {
	text := logText(1, 12000) // several buffers
	half, file := len(text)/2, st.File{Name: "stdin", Data: text}
	for name, data := range map[string][]byte{
		"plain":               text,
		"gzip members":        slices.Concat(st.Gzip(text[:half]), st.Gzip(nil), st.Gzip(text[half:])),
		"zstd frames":         slices.Concat([]byte("\x50\x2a\x4d\x18\x04\x00\x00\x00size"), st.Zstd(text[:half]), st.Zstd(text[half:])),
		"tar.gz with padding": append(st.Gzip(st.Tar(file)), make([]byte, 9000)...),
		"joined tars":         append(st.Tar(st.File{Name: "first.log", Data: text[:99]}), st.Tar(file)...),
		"zip":                 st.Zip(file),
	} {
		if r := readStdin(t, data); r.byName()["stdin"] != string(text) || len(r.failed) > 0 {
			t.Errorf("%s: read %d of %d bytes; failed %v", name, len(r.byName()["stdin"]), len(text), r.failed)
		}
	}

	bzip2, _ := base64.StdEncoding.DecodeString("QlpoOTFBWSZTWcHAgOIAAAFBAAAQAkSgADDNAMNGKZcXckU4UJDBwIDi") // echo hello | bzip2
	if got := readStdin(t, bzip2).byName()["stdin"]; got != "hello\n" {
		t.Errorf("bzip2 gave %q", got)
	}
}

func TestCutArchiveGivesWhatItHas(t *testing.T) {
	first, second := st.File{Name: "a.log", Data: logText(1, 300)}, st.File{Name: "b.log", Data: logText(2, 9000)}
	tarred := st.Tar(first, second)
	for name, whole := range map[string][]byte{
		"tar": tarred, "tar.gz": st.Gzip(tarred), "tar.zst": st.Zstd(tarred), "tar.xz": st.XZ(tarred),
		"zip": st.Zip(first, second), "stored zip": st.StoredZip(first, second),
		"zip in a tar.gz": st.Gzip(st.Tar(st.File{Name: "z", Data: st.Zip(first, second)})),
		"zip in a zip":    st.StoredZip(st.File{Name: "z", Data: st.Zip(first)}, second),
	} {
		t.Run(name, func(t *testing.T) {
			r := readNamed(t, whole[:len(whole)*3/4])
			wantFailure(t, r, "input: cut short", "again")
			got := r.byName()
			if got["a.log"] != string(first.Data) || len(got["b.log"]) < len(second.Data)/3 || !bytes.HasPrefix(second.Data, []byte(got["b.log"])) {
				t.Errorf("read %d and %d bytes", len(got["a.log"]), len(got["b.log"]))
			}
		})
	}
	wantFailure(t, readNamed(t, st.Tar(first)[:512+(len(first.Data)+511)/512*512]), "cut short") // between members
}

func TestDamageStaysWithItsMember(t *testing.T) {
	good, broken := st.File{Name: "good.log", Data: logText(1, 10)}, st.Gzip(logText(2, 300))
	broken[len(broken)-5] ^= 1 // the checksum
	for _, archive := range []func(...st.File) []byte{st.Tar, st.Zip} {
		r := readNamed(t, archive(st.File{Name: "../bad.log.gz", Data: broken}, good))
		wantFailure(t, r, "input/bad.log.gz: damaged")
		if r.byName()["good.log"] != string(good.Data) {
			t.Error("the next member was lost")
		}
	}
}

func TestLimits(t *testing.T) {
	defer func(old int64) { freeBytes = old }(freeBytes)
	freeBytes = 1 << 20
	good := st.File{Name: "good.log", Data: logText(1, 10)}

	deep := good.Data
	for range maxDepth {
		deep = st.Gzip(deep)
	}
	if r := readStdin(t, deep); r.byName()["stdin"] != string(good.Data) {
		t.Errorf("%d layers were refused: %v", maxDepth, r.failed)
	}
	wantFailure(t, readStdin(t, st.Gzip(deep)), "more than 10 layers")

	bomb := st.Zstd(bytes.Repeat([]byte("a"), 32<<20))
	r := readNamed(t, st.Tar(st.File{Name: "bomb.zst", Data: bomb}, good))
	wantFailure(t, r, "bomb.zst", "decompression bomb")
	if got := r.byName(); len(got["bomb"]) > 8<<20 || got["good.log"] != string(good.Data) {
		t.Errorf("read %d bytes of the bomb, and %d of the log after it", len(got["bomb"]), len(got["good.log"]))
	}

	// No layer of this expands much, but it holds a million files.
	nested := []byte("x")
	for range 6 {
		nested = st.Zip(slices.Repeat([]st.File{{Name: "z", Data: nested}}, 10)...)
	}
	r = readNamed(t, nested)
	wantFailure(t, r, "input: with all that is nested in it")
	if len(r.logs) > 10000 {
		t.Errorf("opened %d members", len(r.logs))
	}

	wantFailure(t, readStdin(t, []byte("\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00")), "too much memory") // a window of 2 GiB
}

func TestTooManyLogs(t *testing.T) {
	defer func(old int) { maxLogs = old }(maxLogs)
	maxLogs = 3
	r := readNamed(t, st.Tar(slices.Repeat([]st.File{{Name: "a.log", Data: logText(1, 1)}}, 9)...))
	if wantFailure(t, r, "a.log: not read, nor any after it"); len(r.logs) != 3 {
		t.Errorf("read %d logs", len(r.logs))
	}
}

func TestBundlePassesOverWhatIsNoLog(t *testing.T) {
	dir := t.TempDir()
	line := logText(1, 1)
	binary := st.Gzip(logText(1, 500))[20:]
	st.Write(dir,
		st.File{Name: "syslog", Data: append(bytes.Repeat([]byte("Mar 14 09:26:54 cp1 cron[1]: idle\n"), 30000), line...)},
		st.File{Name: "truncated.log", Data: append(make([]byte, 10000), line...)},
		st.File{Name: "powershell", Data: []byte("I\x000\x003\x001\x004\x00")},
		st.File{Name: "lastlog", Data: make([]byte, 10000)},
		st.File{Name: "db", Data: binary},
		st.File{Name: "system.journal", Data: append([]byte("LPKSHHRH"), line...)},
		st.File{Name: "spans.json", Data: []byte(`{"resourceSpans":[]}`)},
		st.File{Name: "pod.yaml", Data: line},
	)
	r := readPaths(t, nil, dir)
	if got := slices.Sorted(maps.Keys(r.byName())); !slices.Equal(got, []string{"powershell", "syslog", "truncated.log"}) {
		t.Errorf("read %v", got)
	}
	if !strings.HasSuffix(r.byName()["syslog"], string(line)) || len(r.failed) > 0 {
		t.Errorf("syslog was not read to its end; failed %v", r.failed)
	}
	if r.byName()["truncated.log"] != string(line) {
		t.Error("the hole was passed on")
	}
	if len(r.skipped) != 4 || !strings.Contains(r.skipped[3], "journalctl --file") {
		t.Errorf("skipped %q", r.skipped)
	}

	r = readPaths(t, nil, dir, filepath.Join(dir, "db"), filepath.Join(dir, "pod.yaml"), filepath.Join(dir, "system.journal"))
	if got := r.byName(); got["db"] != string(binary) || got["pod.yaml"] != string(line) {
		t.Error("a file that was named was not read")
	}
	wantFailure(t, r, "system.journal", "journalctl --file")
}

func TestACopyIsNoSequel(t *testing.T) {
	dir, text := t.TempDir(), logText(1, 5)
	st.Write(dir, st.File{Name: "x.log", Data: text}, st.File{Name: "x.log.gz", Data: st.Gzip(text)})
	if logs := readPaths(t, nil, dir).logs; logs[0].Log == logs[1].Log || logs[0].Instance != logs[1].Instance {
		t.Errorf("got %+v", logs)
	}
}

func TestAlone(t *testing.T) {
	text := logText(1, 5)
	if !readStdin(t, st.Gzip(text)).logs[0].Alone || readStdin(t, st.Tar(st.File{Name: "a", Data: text})).logs[0].Alone {
		t.Error("a compressed log is alone, and a member of an archive may not be")
	}
}

func TestSinkErrorEndsTheRun(t *testing.T) {
	dir := t.TempDir()
	st.Write(dir, st.File{Name: "a.tgz", Data: st.Gzip(st.Tar(st.File{Name: "a", Data: logText(1, 20000)}))}, st.File{Name: "b", Data: logText(1, 5)})
	r := &recorder{writeErr: errors.New("back end is gone")}
	err := Read(t.Context(), Find(t.Context(), []string{dir}, nil).Files, nil, r)
	if !errors.Is(err, r.writeErr) || len(r.logs) != 1 || len(r.failed) > 0 {
		t.Errorf("error %v after %d logs; failed %v", err, len(r.logs), r.failed)
	}
}

func TestSilentPipeCanBeInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, w := io.Pipe()
	defer w.Close()
	go func() {
		_, _ = w.Write(st.Gzip(logText(1, 40000)))
		interrupt()
	}()
	if err := Read(ctx, []File{{Path: Stdin, Named: true}}, stdin, &recorder{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	file := st.File{Name: "a.log", Data: logText(1, 3)}
	for _, seed := range [][]byte{st.Gzip(st.Tar(file)), st.Tar(file), st.Zstd(file.Data), st.XZ(file.Data), st.Zip(file, file), st.StoredZip(file, file)} {
		f.Add(seed)
		f.Add(seed[:len(seed)*2/3])
	}
	f.Add(st.Tar(st.File{Name: ManifestName, Data: []byte(`{"klogspan_bundle":1,"versions":{"a":"v1.33.4"}}`)}, file))
	defer func(old int64) { freeBytes = old }(freeBytes)
	freeBytes = 1 << 20
	f.Fuzz(func(t *testing.T, data []byte) {
		r := readStdin(t, data)
		for _, failure := range r.failed {
			if !strings.HasPrefix(failure, "stdin") {
				t.Errorf("%q does not name its file", failure)
			}
		}
	})
}
