//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// stormForSpeed is the share of the storm that is timed, since each run is repeated.
const stormForSpeed = 0.25

func (b *bench) stormSpeed() error {
	path, err := storm.path(b.cache, stormForSpeed*b.scale)
	if err != nil {
		return err
	}
	title := b.titleOf(storm, stormForSpeed)
	now, then, err := b.besideBaseline(b.convert(path), "convert", path, "--endpoint", b.endpoint())
	if err != nil {
		return err
	}
	b.line(title, cpu(now), baselineCommit+": "+cpu(then), atLeast(2, ratio(then.cpu, now.cpu), "× its rate"))

	now, then, err = b.besideBaseline(program(b.klogspan, "explain", path), "explain", path)
	if err != nil {
		return err
	}
	b.line(title+", `explain`", cpu(now), baselineCommit+": "+cpu(then), atLeast(2.5, ratio(then.cpu, now.cpu), "× its rate"))
	return nil
}

// stormMemory runs each command once: peaks vary little.
func (b *bench) stormMemory() error {
	path, err := storm.path(b.cache, b.scale)
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name string
		run  job
		most float64
	}{
		{"", b.convert(path), 128},
		{", with diagnoses", b.diagnose(path), 256},
		{", `explain`", program(b.klogspan, "explain", path), 256},
		{", `report`", program(b.klogspan, "report", path, "--output", "-"), 384},
	} {
		u, err := c.run()
		if err != nil {
			return err
		}
		b.line(b.title(storm)+c.name, cpu(u), "", atMost(c.most, u.peakMiB, " MiB"))
	}
	return nil
}

// growth shows that ten times as much of an incident takes no more than its share of CPU.
func (b *bench) growth() error {
	for _, c := range []struct {
		in   input
		name string
		run  func(path string) job
	}{
		{crashLoop, ", with diagnoses", b.diagnose},
		{crashLoop, ", `follow`", b.follow},
		{refusals, ", `explain`", func(path string) job { return program(b.klogspan, "explain", path) }},
	} {
		small, err := c.in.path(b.cache, b.scale)
		if err != nil {
			return err
		}
		large, err := c.in.path(b.cache, 10*b.scale)
		if err != nil {
			return err
		}
		us, err := medians(b.runs, c.run(small), c.run(large))
		if err != nil {
			return err
		}
		b.line(b.titleOf(c.in, 10)+c.name, cpu(us[1]), "A tenth: "+cpu(us[0]), atMost(13, ratio(us[1].cpu, us[0].cpu), "× the CPU"))
	}
	return nil
}

// follow returns a job that follows a folder until it has sent nearly as much as convert does.
func (b *bench) follow(folder string) job {
	var whole int64
	return func() (usage, error) {
		if whole == 0 {
			before := b.receiver.bytes.Load()
			if _, err := b.convert(folder)(); err != nil {
				return usage{}, err
			}
			whole = b.receiver.bytes.Load() - before
		}
		state, err := os.MkdirTemp("", "klogspan-state")
		if err != nil {
			return usage{}, err
		}
		defer os.RemoveAll(state)
		enough := b.receiver.bytes.Load() + whole*98/100
		cmd := command(b.klogspan, "follow", folder, "--state", state, "--diagnoses=false", "--endpoint", b.endpoint())
		return measure(cmd, func(exited <-chan struct{}) error { return b.receiver.waitFor(enough, exited) })
	}
}

func (r *nullReceiver) waitFor(bytes int64, exited <-chan struct{}) error {
	for deadline := time.After(10 * time.Minute); r.bytes.Load() < bytes; {
		select {
		case <-exited:
			return errors.New("ended before it had sent its spans")
		case <-deadline:
			return fmt.Errorf("still has %d bytes of spans to send", bytes-r.bytes.Load())
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}
