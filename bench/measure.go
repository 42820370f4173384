//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// usage is what one run of a program cost.
type usage struct {
	wall, cpu time.Duration
	peakMiB   float64
}

// A job is run several times to be measured.
type job func() (usage, error)

// medians runs the jobs in turns, so that a change in the machine's load hits all
// alike, and returns each one's median times and highest peak.
func medians(runs int, jobs ...job) ([]usage, error) {
	all := make([][]usage, len(jobs))
	for range runs {
		for i, run := range jobs {
			u, err := run()
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], u)
		}
	}
	result := make([]usage, len(jobs))
	for i, us := range all {
		slices.SortFunc(us, func(a, b usage) int { return cmp.Compare(a.wall, b.wall) })
		result[i].wall = us[runs/2].wall
		slices.SortFunc(us, func(a, b usage) int { return cmp.Compare(a.cpu, b.cpu) })
		result[i].cpu = us[runs/2].cpu
		for _, u := range us {
			result[i].peakMiB = max(result[i].peakMiB, u.peakMiB)
		}
	}
	return result, nil
}

// program returns a job that runs a command, with its output discarded.
func program(args ...string) job {
	return func() (usage, error) { return measure(command(args...), nil) }
}

// command leaves out the user's OTEL_* variables, which change what is sent.
func command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OTEL_") })
	return cmd
}

// measure runs cmd to its end, or stops it when until, if given, returns.
func measure(cmd *exec.Cmd, until func(exited <-chan struct{}) error) (usage, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return usage{}, err
	}
	var waitErr, untilErr error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		waitErr = cmd.Wait()
	}()
	if until != nil {
		untilErr = until(exited)
		_ = cmd.Process.Signal(syscall.SIGTERM) // fails only if it has exited
	}
	<-exited
	if err := cmp.Or(untilErr, waitErr); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	state := cmd.ProcessState
	// Linux counts this process's peak into the child's, so this one must stay small.
	peakKiB := state.SysUsage().(*syscall.Rusage).Maxrss
	return usage{time.Since(start), state.UserTime() + state.SystemTime(), float64(peakKiB) / 1024}, nil
}

// ownCPU returns the CPU time that this process has used.
func ownCPU() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // fails only on bad arguments
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}
