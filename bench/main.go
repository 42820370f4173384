//go:build linux

// Command bench generates logs, runs klogspan beside its peers on them, and prints
// a Markdown table. Run it as: make bench
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type bench struct {
	klogspan, released string
	collector, duckDB  string
	cache              string
	scale              float64
	runs               int
	receiver           *nullReceiver
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if len(os.Args) == 4 && os.Args[1] == pdataCommand {
		return sendWithPdata(os.Args[2], os.Args[3])
	}
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	userCache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	var b bench
	flag.StringVar(&b.klogspan, "klogspan", "bin/klogspan", "the `program` to measure")
	flag.StringVar(&b.collector, "collector", "bin/otelcol/otelcol-klogspan", "a Collector `program` with the file_log receiver")
	flag.StringVar(&b.released, "baseline", "", "the `program` to compare it with (default: a build of "+baselineCommit+")")
	flag.StringVar(&b.duckDB, "duckdb", "duckdb", "DuckDB's command-line `program`")
	flag.StringVar(&b.cache, "cache", filepath.Join(userCache, "klogspan", "bench"), "keep the generated inputs in this `folder`")
	flag.Float64Var(&b.scale, "scale", 1, "multiply the inputs' sizes by this `factor`")
	flag.IntVar(&b.runs, "runs", 5, "take the median of this `many` runs")
	only := flag.String("rows", strings.Join(names, ","), "measure these `rows`")
	flag.Parse()
	if b.scale <= 0 || b.runs < 1 || flag.NArg() > 0 {
		return errors.New("-scale and -runs must be above 0, and there are no other arguments than flags")
	}
	var chosen []row
	for name := range strings.SplitSeq(*only, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("no row is called %q: choose from %s", name, strings.Join(names, ","))
		}
		chosen = append(chosen, rows[i])
	}
	return b.measure(chosen)
}

// measure goes on after a row fails, since the others take minutes to repeat.
func (b *bench) measure(rows []row) (err error) {
	b.receiver, err = startNullReceiver()
	if err != nil {
		return err
	}
	defer b.receiver.stop()
	b.heading()
	for _, r := range rows {
		start := time.Now()
		if rowErr := r.run(b); rowErr != nil {
			err = errors.Join(err, fmt.Errorf("row %s: %w", r.name, rowErr))
		}
		log.Printf("row %s took %s", r.name, time.Since(start).Round(time.Second))
	}
	return err
}
