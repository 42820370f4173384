package harness

import (
	"context"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// endWithTests has the kernel kill cmd if the tests die before their cleanups have
// run, as they do at a timeout. Strictly, it watches the thread that starts cmd.
func endWithTests(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// Throttle lets the process use so much CPU time in each 100 ms, until release is
// called. That is how the kernel enforces a container's limit, which only root can set.
func (p *Process) Throttle(quota time.Duration) (release func()) {
	const period = 100 * time.Millisecond
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		allowed := p.cpuTime()
		for ctx.Err() == nil {
			end := time.Now().Add(period)
			// Time that was not used is lost, and time used over the quota is owed.
			allowed = min(allowed, p.cpuTime()) + quota
			for p.cpuTime() < allowed && time.Now().Before(end) {
				_ = p.cmd.Process.Signal(syscall.SIGCONT)
				time.Sleep(time.Millisecond)
			}
			_ = p.cmd.Process.Signal(syscall.SIGSTOP)
			time.Sleep(time.Until(end))
		}
		_ = p.cmd.Process.Signal(syscall.SIGCONT)
	})
	release = func() {
		cancel()
		running.Wait()
	}
	p.t.Cleanup(release)
	return release
}

// cpuTime reads the clock that clock_getcpuclockid(3) names. It is zero once the process has ended.
func (p *Process) cpuTime() time.Duration {
	const cpuClockSched = 2
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^p.cmd.Process.Pid<<3|cpuClockSched), &used)
	return time.Duration(used.Nano())
}
