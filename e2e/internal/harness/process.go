package harness

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// patience bounds every wait. It is long because the machine may be busy.
const patience = 3 * time.Minute

// Eventually calls check until it returns nil, and fails the test if it never does.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("waiting for %s: %v", what, err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

var givenOut sync.Map

// FreeAddress returns a loopback host:port for another program to listen on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	// Below the ephemeral range, where any new connection could take the port first.
	const first, count = 22000, 10000
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", first+rand.IntN(count))
		if _, taken := givenOut.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			must(t, listener.Close())
			return address
		}
	}
	t.Fatal("no free port")
	return ""
}

// command leaves out the user's OTEL_* variables, which could send spans elsewhere.
func command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OTEL_") })
	return cmd
}

// Run runs klogspan to its end, and fails the test unless it exits with 0.
func Run(t testing.TB, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, diagnostics bytes.Buffer
	cmd := command(Klogspan(t), args...)
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &diagnostics)
	}
	return out.String(), diagnostics.String()
}

// Convert returns the spans that klogspan convert makes, given args.
func Convert(t testing.TB, args ...string) []otlptest.Span {
	t.Helper()
	stdout, _ := Run(t, append([]string{"convert", "--output", "-"}, args...)...)
	return otlptest.Parse(t, []byte(stdout))
}

// A Process is a program that runs beside the test.
type Process struct {
	// Log is the file that takes its stdout and stderr.
	Log string

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts a program, appending its output to the file log. It is killed
// when the test ends, and the end of its log is shown if the test failed.
func Start(t testing.TB, log, program string, args ...string) *Process {
	t.Helper()
	return startWith(t, (*exec.Cmd).Start, log, program, args...)
}

func startWith(t testing.TB, start func(*exec.Cmd) error, log, program string, args ...string) *Process {
	t.Helper()
	output, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	defer output.Close()
	p := &Process{Log: log, t: t, cmd: command(program, args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = output, output
	endWithTests(p.cmd)
	must(t, start(p.cmd))
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()
	}()
	t.Cleanup(func() {
		p.Kill()
		if text, err := os.ReadFile(log); err == nil && t.Failed() {
			t.Logf("end of %s:\n%s", log, text[max(0, len(text)-2000):])
		}
	})
	return p
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
}

// Stop sends SIGTERM, and returns the exit code.
func (p *Process) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill ends the process at once, if it still runs.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Wait waits for the process to end, and returns its exit code.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s is still running", p.cmd.Path)
	}
	return p.cmd.ProcessState.ExitCode()
}

// WaitUntil is Eventually, but fails at once if the process ends.
func (p *Process) WaitUntil(what string, check func() error) {
	p.t.Helper()
	Eventually(p.t, what, func() error {
		select {
		case <-p.exited:
			p.t.Fatalf("waiting for %s: %s ended with %s", what, p.cmd.Path, p.cmd.ProcessState)
		default:
		}
		return check()
	})
}

// Listening returns a check that succeeds once each host:port takes connections.
func Listening(addresses ...string) func() error {
	return func() error {
		for _, address := range addresses {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			_ = conn.Close()
		}
		return nil
	}
}
