package tail

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

var seeds = flag.Int("seeds", 40, "the number of random interleavings to try")

// Whatever the rotator and the tailer do in whatever order, each byte is read
// once and in its turn.
func TestAnyInterleavingReadsEachByteOnce(t *testing.T) {
	for seed := range uint64(*seeds) {
		how := logtest.Rotations[seed%4]
		t.Run(fmt.Sprint(how, "/", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			name := []string{"app.log", "app"}[random.IntN(2)]
			r := newRig(t, name+[]string{"", "*"}[random.IntN(2)])
			banner := lines("banner", []int{0, 0, 3, 60}[random.IntN(4)])
			log := logtest.Create(t, r.path(name))
			r.settle()
			log.Pause = func() {
				for range random.IntN(4) {
					[]func(){r.scan, r.scan, func() { r.feed() }, func() { r.feed() }, r.stop}[random.IntN(5)]()
				}
			}

			var want string
			for generation := range 8 {
				text := lines(fmt.Sprint(generation), 1+random.IntN(2)*random.IntN(100))
				want += banner + text
				// The banner comes whole with a first line, or nothing could tell files apart.
				log.Write(banner + text[:4])
				if generation == 0 && name == "app" {
					r.settle() // app.1 passes for a rotation only if app is known
				}
				for text = text[4:]; text != ""; {
					log.Pause()
					n := 1 + random.IntN(len(text))
					n = min(len(text), n+random.IntN(2)*len(text))
					log.Write(text[:n])
					text = text[n:]
				}
				log.Pause()
				log.Rotate(how)
			}
			r.expect(want)
			for _, s := range r.sinks {
				if s.source.Log != r.sinks[0].source.Log {
					t.Fatalf("%s is of log %q, want %q", s.source.Name, s.source.Log, r.sinks[0].source.Log)
				}
			}
		})
	}
}

// Here the rotator does not take turns with the tailer, so files also move in
// the middle of a Scan or a read.
func TestRacingRotatorLosesAndRepeatsNothing(t *testing.T) {
	for seed := range uint64(*seeds / 10) {
		how := logtest.Rotations[seed%4]
		t.Run(fmt.Sprint(how, "/", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			r := newRig(t, "app.log")
			log := logtest.Create(t, r.path("app.log"))
			log.Pause = func() { time.Sleep(time.Duration(random.IntN(2)*random.IntN(2000)) * time.Microsecond) }
			r.settle()

			var want string
			done := make(chan struct{})
			go func() {
				defer close(done)
				for part := range 60 {
					text := lines(fmt.Sprint(part), 1+random.IntN(60))
					want += text
					log.Write(text)
					if log.Pause(); part%4 == 3 {
						log.Rotate(how)
					}
				}
			}()
			for racing := true; racing; {
				select {
				case <-done:
					racing = false
				default:
					r.scan()
					r.feed()
				}
			}
			r.expect(want)
		})
	}
}
