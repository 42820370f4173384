//go:build linux

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// A digest stands for a set of spans, in any order.
type digest struct{ spans, sum uint64 }

// digestOf runs a klogspan convert command, and digests its spans.
func digestOf(convert ...string) (d digest, err error) {
	cmd := command(slices.Concat(convert, []string{"--output", "-"})...)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return d, err
	}
	if err := cmd.Start(); err != nil {
		return d, err
	}
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 4<<20)
	for err == nil && lines.Scan() {
		var traces ptrace.Traces
		traces, err = new(ptrace.JSONUnmarshaler).UnmarshalTraces(lines.Bytes())
		if err == nil {
			d.add(traces)
		}
	}
	if err := cmp.Or(err, lines.Err(), stdout.Close(), cmd.Wait()); err != nil {
		return d, fmt.Errorf("%s: %w", cmd, err)
	}
	return d, nil
}

func (d *digest) add(traces ptrace.Traces) {
	for _, span := range otlptest.Flatten(traces) {
		hash := fnv.New64a()
		fmt.Fprint(hash, span)
		d.spans++
		d.sum += hash.Sum64()
	}
}
