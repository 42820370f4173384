//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/klogspan/klogspan/internal/term"
)

// A row measures one thing, and prints one or more lines of the table.
type row struct {
	name string
	run  func(*bench) error
}

var rows = []row{
	{"busy", (*bench).againstWC},
	{"collector", (*bench).againstCollector},
	{"cri", func(b *bench) error { return b.againstPlain(criLog, 1.5) }},
	{"docker", func(b *bench) error { return b.againstPlain(dockerLog, 3) }},
	{"audit", (*bench).againstJQ},
	{"blocks", (*bench).againstPdata},
	{"gzip", func(b *bench) error { return b.againstDecompressor(gzipLog) }},
	{"zstd", func(b *bench) error { return b.againstDecompressor(zstdLog) }},
	{"cores", func(b *bench) error { return b.againstOneCore(manyLogs, 1) }},
	{"baseline", (*bench).againstBaseline},
	{"duckdb", (*bench).againstDuckDB},
	{"top-memory", (*bench).topMemory},
	{"storm", (*bench).stormSpeed},
	{"storm-cores", func(b *bench) error { return b.againstOneCore(storm, stormForSpeed) }},
	{"storm-memory", (*bench).stormMemory},
	{"growth", (*bench).growth},
	{"tenfold", (*bench).tenfold},
}

func (b *bench) endpoint() string { return "http://" + b.receiver.address }

// diagnose is convert with diagnoses, for which every request is counted.
func (b *bench) diagnose(path string) job {
	return b.receiver.fedBy(program(b.klogspan, "convert", path, "--endpoint", b.endpoint()))
}

// convert returns a job that runs klogspan without diagnoses.
func (b *bench) convert(path string) job {
	return b.receiver.fedBy(program(b.convertCommand(path)...))
}

func (b *bench) convertCommand(path string) []string {
	return []string{b.klogspan, "convert", path, "--diagnoses=false", "--endpoint", b.endpoint()}
}

// beside measures convert and a peer on one input.
func (b *bench) beside(in input, peer func(path string) job) (ours, theirs usage, _ error) {
	path, err := in.path(b.cache, b.scale)
	if err != nil {
		return ours, theirs, err
	}
	us, err := medians(b.runs, b.convert(path), peer(path))
	if err != nil {
		return ours, theirs, err
	}
	return us[0], us[1], nil
}

func (b *bench) againstWC() error {
	path, err := busyLog.path(b.cache, b.scale)
	if err != nil {
		return err
	}
	us, err := medians(b.runs, b.convert(path), b.diagnose(path), program("wc", "-l", path))
	if err != nil {
		return err
	}
	without, with, wc := us[0], us[1], us[2]
	b.line(b.title(busyLog), cpu(without), "`wc -l`: "+cpu(wc), atMost(6, ratio(without.cpu, wc.cpu), "× its CPU"))
	b.line(b.title(busyLog)+", with diagnoses", cpu(with), "`wc -l`: "+cpu(wc), atMost(10, ratio(with.cpu, wc.cpu), "× its CPU"))
	return nil
}

func (b *bench) againstCollector() error {
	ours, peer, err := b.beside(busyLog, func(path string) job { return filelog(b.collector, path) })
	if err == nil {
		b.line(b.title(busyLog), cpu(ours), "The Collector's `file_log`: "+cpu(peer), atLeast(40, ratio(peer.cpu, ours.cpu), "× its rate"))
	}
	return err
}

func (b *bench) againstPlain(in input, target float64) error {
	plainPath, err := busyLog.path(b.cache, b.scale)
	if err != nil {
		return err
	}
	ours, plain, err := b.beside(in, func(string) job { return b.convert(plainPath) })
	if err == nil {
		b.line(in.title, cpu(ours), "The plain log: "+cpu(plain), atMost(target, ratio(ours.cpu, plain.cpu), "× its CPU"))
	}
	return err
}

func (b *bench) againstJQ() error {
	// The apiserver sets this annotation on requests over 500 ms. Parsing the
	// timestamps, as klogspan does, would only make jq slower.
	const slowEvents = `select(.annotations["apiserver.latency.k8s.io/total"])`
	ours, jq, err := b.beside(auditLog, func(path string) job { return program("jq", "-c", slowEvents, path) })
	if err == nil {
		b.line(b.title(auditLog), cpu(ours), "`jq`: "+cpu(jq), atLeast(10, ratio(jq.cpu, ours.cpu), "× its rate"))
	}
	return err
}

func (b *bench) againstPdata() error {
	ours, peer, err := b.beside(blockLog, func(path string) job { return b.receiver.fedBy(pdataAlone(path, b.receiver.address)) })
	if err == nil {
		b.line(b.title(blockLog), cpu(ours), "pdata alone: "+cpu(peer), atLeast(0.5, ratio(peer.cpu, ours.cpu), "× its rate"))
	}
	return err
}

func (b *bench) againstDecompressor(in input) error {
	ours, peer, err := b.beside(in, func(path string) job { return program(in.compressor, "-dc", path) })
	if err == nil {
		b.line(in.title, wall(ours), fmt.Sprintf("`%s -dc`: %s", in.compressor, wall(peer)), atMost(1.3, ratio(ours.wall, peer.wall), "× its time"))
	}
	return err
}

func (b *bench) tenfold() error {
	for _, in := range inputs {
		large, err := in.path(b.cache, 10*b.scale)
		if err != nil {
			return err
		}
		once, tenfold, err := b.beside(in, func(string) job { return b.convert(large) })
		// Together the large inputs would take 16 GB.
		if err := cmp.Or(err, os.RemoveAll(large)); err != nil {
			return err
		}
		growth, peak := atMost(12, ratio(tenfold.cpu, once.cpu), "× the CPU"), atMost(128, tenfold.peakMiB, " MiB")
		b.line(in.title+", ten times over", cpu(tenfold), "Once: "+cpu(once), growth.and(peak))
	}
	return nil
}

func (b *bench) title(in input) string { return b.titleOf(in, 1) }

func (b *bench) titleOf(in input, times float64) string {
	if in.fill != nil {
		return in.title + " of " + term.Number(int(float64(in.count)*times*b.scale))
	}
	return fmt.Sprintf("%s, %.4g MB", in.title, in.megabytes*times*b.scale)
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }
