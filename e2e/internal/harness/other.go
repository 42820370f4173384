//go:build !linux

package harness

import (
	"errors"
	"os/exec"
	"time"
)

func (*disk) start(*exec.Cmd) error { return errors.New("a simulated disk needs Linux") }

func endWithTests(*exec.Cmd) {}

// Throttle fails the test, since it needs Linux.
func (p *Process) Throttle(time.Duration) (release func()) {
	p.t.Fatal("throttling a process needs Linux")
	return nil
}
