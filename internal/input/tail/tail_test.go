package tail

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

const podFolder = "pods/kube-system_kube-apiserver-cp1_0123456789abcdef0123456789abcdef/kube-apiserver/"

var a, b, c = lines("a", 100), lines("b", 100), lines("c", 100)

func gz(text string) string { return string(logtest.Gzip([]byte(text))) }

func (r *rig) expectClosed(want ...bool) {
	r.t.Helper()
	var got []bool
	for _, s := range r.sinks {
		got = append(got, s.closed)
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("sinks closed: %v, want %v", got, want)
	}
}

func TestFileInAFolderThatDoesNotExistYet(t *testing.T) {
	for _, glob := range []string{"later/app.log", "*/*.log", "**/*.log", "later", "l*r"} {
		r := newRig(t, glob)
		r.expect("")
		r.write("later/app.log", a)
		r.expect(a)
	}
}

func TestRestartsOfAContainerAreOneLog(t *testing.T) {
	r := newRig(t, "pods/*/*/*.log")
	r.write(podFolder+"10.log", b)
	r.write(podFolder+"9.log", a)
	r.expect(a + b)
	r.write(podFolder+"11.log", "")
	r.expect(a + b)
	r.expectClosed(true, false)
	r.write(podFolder+"11.log", c)
	r.expect(a + b + c)
	r.expectClosed(true, true, false)
	if first, last := r.sinks[0].source, r.sinks[2].source; first.Log != last.Log || last.Instance != "kube-apiserver-cp1" {
		t.Errorf("sources %+v and %+v", first, last)
	}
}

func TestLinkAndItsTargetAreReadOnce(t *testing.T) {
	r := newRig(t, "containers/*.log", "pods/*/*/*.log")
	log := logtest.Create(t, r.path(podFolder+"0.log"))
	r.must(os.Mkdir(r.path("containers"), 0o755))
	r.must(os.Symlink(log.Path, r.path("containers/apiserver.log")))
	log.Write(a)
	r.expect(a)
	r.stop()
	r.follow("containers/*.log")
	r.expect(a)
	r.stop()
	for _, text := range []string{b, c} {
		log.Write(text)
		log.Rotate(logtest.Kubelet)
	}
	r.expect(a + b + c)
}

func TestLinkThatIsPointedElsewhere(t *testing.T) {
	r := newRig(t, "current")
	r.write("files/one", a)
	r.must(os.Symlink("files/one", r.path("current")))
	r.expect(a)
	r.stop()
	r.write("files/one", b)
	r.write("files/two", c)
	r.remove("current")
	r.must(os.Symlink("files/two", r.path("current")))
	r.expect(a + b + c)
	r.expectClosed(false, true, false)
}

func TestFileGivenAnyNameWhileStopped(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", a)
	r.write("other.log", lines("other", 100))
	r.expect(a)
	r.stop()
	r.remove("app.log")
	r.write("saved-for-later", gz(a+b))
	r.write("app.log", c)
	r.expect(a + b + c)
	r.stop()
	r.expect(a + b + c)
}

func TestDeletedFileIsReadToItsEnd(t *testing.T) {
	r := newRig(t, "app.log")
	log := logtest.Create(t, r.path("app.log"))
	log.Write(a)
	r.expect(a)
	r.remove("app.log")
	r.settle()
	log.Write(b)
	r.expect(a + b)
	r.expectClosed(false)

	r.now = r.now.Add(linger)
	r.expect(a + b)
	r.expectClosed(true)
	if len(r.tailer.files) != 0 {
		t.Errorf("still remembered: %s", r.stored)
	}
}

func TestQuietLogStaysOpen(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", a)
	r.expect(a)
	r.must(os.Truncate(r.path("app.log"), 0))
	r.now = r.now.Add(100 * linger)
	r.expect(a)
	r.expectClosed(false)
	r.write("app.log", b)
	r.expect(a + b)
}

func TestTruncatedAndRegrownBetweenReads(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", a)
	r.expect(a)
	r.must(os.WriteFile(r.path("app.log"), []byte(b+c), 0o644))
	r.feed()
	r.expect(a + b + c)
}

func TestCopyThatLacksTheLastLinesIsNotReadAgain(t *testing.T) {
	r := newRig(t, "app.log*")
	r.write("app.log", a+b)
	r.expect(a + b)
	r.write("app.log.1", a)
	r.must(os.WriteFile(r.path("app.log"), []byte(c), 0o644))
	r.expect(a + b + c)
	r.stop()
	r.expect(a + b + c)
}

func TestLogsWithOneBanner(t *testing.T) {
	r := newRig(t, "*.log")
	r.write("one.log", a+b)
	r.write("two.log", a+"c\n")
	r.settle()
	got := []string{string(r.sinks[0].text), string(r.sinks[1].text)}
	if slices.Sort(got); len(r.sinks) != 2 || got[0] != a+b || got[1] != a+"c\n" {
		t.Errorf("read %q", got)
	}
}

func TestHalfWrittenGzipIsAwaited(t *testing.T) {
	for _, cut := range []int{1, 5, 12, len(gz(a)) / 2, len(gz(a)) - 1} {
		r := newRig(t, "app.log*")
		r.settle()
		r.write("app.log.1.gz", gz(a)[:cut])
		r.write("app.log", b)
		r.expect("")
		r.write("app.log.1.gz", gz(a)[cut:])
		r.expect(a + b)
	}
}

func TestDamagedGzipGivesWhatItHas(t *testing.T) {
	r := newRig(t, "app.log*")
	r.settle()
	r.write("app.log.1.gz", strings.TrimSuffix(gz(a), "\x00"))
	r.write("app.log", b)
	r.now = r.now.Add(2 * compressorPatience)
	r.expect(a+b, "app.log.1.gz: unexpected EOF")
}

func TestLateTextDoesNotEndTheLiveFile(t *testing.T) {
	r := newRig(t, "app.log*")
	r.write("app.log.1", a)
	r.write("app.log", b)
	r.expect(a + b)
	r.write("app.log.1", "appended\n")
	r.expect(a + b + "appended\n")
	r.write("app.log.2", c)
	r.expect(a + b + "appended\n" + c)
	r.now = r.now.Add(linger)
	r.settle()
	r.expectClosed(true, false, true, true)
	if r.sinks[2].source.Log != "" || r.sinks[3].source.Log != "" {
		t.Error("late text must not queue behind a file that never ends")
	}
}

func TestFirstStartReadsOnlyWhatTheGlobsMatch(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log.1", a)
	r.write("app.log", b)
	r.expect(b)
	r.stop()
	r.expect(b)
}

func TestFromEnd(t *testing.T) {
	r := newRig(t, "*.log*")
	r.cfg.FromEnd = true
	r.write("app.log.1.gz", gz(a))
	r.write("app.log", b+"half ")
	r.expect("half ")
	r.stop()
	r.write("app.log", "a line\n")
	r.write("new.log", c)
	r.expect("half a line\n" + c)
}

func TestLossIsReported(t *testing.T) {
	t.Run("while stopped", func(t *testing.T) {
		r := newRig(t, "app.log")
		log := logtest.Create(t, r.path("app.log"))
		log.Keep = 1
		log.Write(a)
		r.expect(a)
		r.stop()
		log.Rotate(logtest.Rename)
		log.Write(b)
		log.Rotate(logtest.Rename)
		log.Write(c)
		r.expect(a+b+c, "rotated away while klogspan was stopped")
		r.stop()
		r.expect(a+b+c, "rotated away while klogspan was stopped")
	})
	t.Run("while only scanning", func(t *testing.T) {
		r := newRig(t, "app.log")
		log := logtest.Create(t, r.path("app.log"))
		log.Keep = 1
		log.Write(a)
		r.expect(a)
		for _, text := range []string{b, c, "d\n"} {
			log.Rotate(logtest.Kubelet)
			log.Write(text)
			r.scan()
		}
		r.expect(a+c+"d\n", "rotated away before it was read")
		if stats := r.tailer.Stats(); stats.Losses != 1 || stats.LostBytes != int64(len(b)) {
			t.Errorf("%+v, want one loss of %d bytes", stats, len(b))
		}
	})
}

func TestRestartThatNeedsAFileWhichHasGoneSaysSo(t *testing.T) {
	r := newRig(t, "app.log*")
	r.write("app.log", lines("start", 100))
	r.settle()
	r.sinks[0].open = true
	r.rename("app.log", "app.log.1")
	r.write("app.log", lines("later", 100))
	r.settle()
	r.remove("app.log.1")
	text := lines("start", 100) + lines("later", 100)
	r.expect(text)

	r.stop()
	r.expect(text, "still open")
	if stats := r.tailer.Stats(); stats.Losses != 1 || stats.LostBytes != int64(len(lines("start", 100))) {
		t.Errorf("%+v", stats)
	}
	r.stop()
	r.expect(text, "still open") // and not a second time
}

func TestReadAheadIsBounded(t *testing.T) {
	r := newRig(t, "app.log")
	text := lines("long", 100_000)
	r.write("app.log", text)
	if more, read := r.feed(), len(r.text()); !more || read > MaxBacklog+chunkSize || r.tailer.Stats().Lag != int64(len(text)-read) {
		t.Errorf("more %v after %d of %d bytes; %+v", more, read, len(text), r.tailer.Stats())
	}
	r.expect(text)
}

// Other logs would be converted ahead of it, and their spans not joined with its own.
func TestLogWithFilesWaitingHasNotCaughtUp(t *testing.T) {
	r := newRig(t, "app.log*")
	var want string
	for age := 2 * logFiles; age > 0; age-- {
		want += lines(fmt.Sprint(age), 1)
		r.write(fmt.Sprint("app.log.", age), lines(fmt.Sprint(age), 1))
	}
	more := r.feed()
	if last := r.sinks[len(r.sinks)-1]; !more || last.caughtUp || last.closed {
		t.Errorf("more %v, last sink %+v", more, last)
	}
	r.expect(want)
}

func TestMovedFolderIsNotReadAgain(t *testing.T) {
	r := newRig(t, "old/*", "dropped.log")
	r.write("old/app.log", a)
	r.expect(a)
	r.write("dropped.log", b)
	r.expect(a + b)
	r.stop()
	r.rename("old", "new")
	r.write("new/app.log", c)
	r.write("dropped.log", "no longer followed\n")
	r.follow("new/*")
	r.expect(a + b + c)
}

func TestOwnFilesAreIgnored(t *testing.T) {
	r := newRig(t, ".")
	r.cfg.Ignore = []string{r.path("state"), r.path("out.jsonl")}
	r.write("state/state.json", b)
	r.write("out.jsonl", c)
	r.write("state.log", a)
	r.expect(a)
}

func TestUnreadablePathIsReportedOnce(t *testing.T) {
	r := newRig(t, "loop.log", "app.log")
	r.must(os.Symlink("loop.log", r.path("loop.log")))
	r.write("app.log", a)
	r.expect(a, "loop.log")
}

func TestArchivesArePassedOver(t *testing.T) {
	r := newRig(t, "*")
	r.write("logs.zip", "PK\x03\x04"+lines("zipped", 3))
	r.write("a.log", lines("a", 3))
	r.expect(lines("a", 3), "logs.zip is an archive")
}
