//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// againstOneCore also runs two copies at once, on a core each. They share nothing but
// the machine, so their gain is the most that it allows: two cores may be one core's threads.
func (b *bench) againstOneCore(in input, times float64) error {
	path, err := in.path(b.cache, times*b.scale)
	if err != nil {
		return err
	}
	cores, err := usableCores()
	if err != nil || len(cores) < 2 {
		return cmp.Or(err, fmt.Errorf("needs two cores, and has %d", len(cores)))
	}
	first, second, both := cores[0], cores[1], cores[0]+","+cores[1]
	copies := atOnce(program(onCores(first, b.convertCommand(path)...)...), program(onCores(second, b.convertCommand(path)...)...))
	us, err := medians(b.runs, confined(first, b.convert(path)), confined(both, b.convert(path)), confined(both, copies))
	if err := cmp.Or(err, confine(strings.Join(cores, ","))); err != nil {
		return err
	}
	onOne, errOne := digestOf(onCores(first, b.klogspan, "convert", path)...)
	onTwo, errTwo := digestOf(onCores(both, b.klogspan, "convert", path)...)
	if err := cmp.Or(errOne, errTwo); err != nil {
		return err
	}
	if onOne != onTwo {
		return fmt.Errorf("one core and two gave different spans: %d and %d of them", onOne.spans, onTwo.spans)
	}
	one, two, most := us[0], us[1], 2*ratio(us[0].wall, us[2].wall)
	beside := fmt.Sprintf("1 core, same spans: %s. Two such runs at once gain %s×", wall(one), number(most))
	b.line(b.titleOf(in, times), "2 cores: "+wall(two), beside, atLeast(1.7, ratio(one.wall, two.wall), "× as fast"))
	return nil
}

func onCores(cores string, args ...string) []string {
	return append([]string{"taskset", "-c", cores}, args...)
}

// confined runs a job and the receiver on the same cores. Otherwise a run on
// one core would have the other for its receiver, and a run on both would not.
func confined(cores string, run job) job {
	return func() (usage, error) {
		if err := confine(cores); err != nil {
			return usage{}, err
		}
		return run()
	}
}

// confine applies to this process, and to those that it starts from now on.
func confine(cores string) error {
	_, err := program("taskset", "--all-tasks", "--cpu-list", "--pid", cores, strconv.Itoa(os.Getpid()))()
	return err
}

// atOnce measures only wall time.
func atOnce(a, b job) job {
	return func() (usage, error) {
		start, failure := time.Now(), make(chan error)
		go func() {
			_, err := a()
			failure <- err
		}()
		_, err := b()
		err = cmp.Or(err, <-failure)
		return usage{wall: time.Since(start)}, err
	}
}

func usableCores() (cores []string, _ error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil, err
	}
	for core := 0; len(cores) < set.Count(); core++ {
		if set.IsSet(core) {
			cores = append(cores, strconv.Itoa(core))
		}
	}
	return cores, nil
}
