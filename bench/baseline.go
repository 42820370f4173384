//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// baselineCommit is the first release, which later ones are held against.
const baselineCommit = "7e70ec1"

// baseline returns that release's program, after building it from this checkout's history if need be.
func (b *bench) baseline() (string, error) {
	if b.released != "" {
		return b.released, nil
	}
	path, err := filepath.Abs(filepath.Join(b.cache, "klogspan-"+baselineCommit))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	log.Print("building ", path)
	source, err := os.MkdirTemp("", "klogspan-baseline")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(source)
	const script = `git archive "$1" | tar -x -C "$2" && cd "$2" && CGO_ENABLED=0 go build -trimpath -o "$3" ./cmd/klogspan`
	out, err := exec.Command("sh", "-c", script, "sh", baselineCommit, source, path).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building %s needs git and the full history, or else name a build with -baseline: %w\n%s", baselineCommit, err, out)
	}
	return path, nil
}

// besideBaseline measures a job, and the baseline's run of a command.
func (b *bench) besideBaseline(ours job, args ...string) (now, then usage, _ error) {
	baseline, err := b.baseline()
	if err != nil {
		return now, then, err
	}
	us, err := medians(b.runs, ours, program(append([]string{baseline}, args...)...))
	if err != nil {
		return now, then, err
	}
	return us[0], us[1], nil
}

// againstBaseline shows that no input has become slower. The margin is the spread of repeated runs.
func (b *bench) againstBaseline() error {
	for _, in := range []input{busyLog, criLog, dockerLog, auditLog, blockLog} {
		path, err := in.path(b.cache, b.scale)
		if err != nil {
			return err
		}
		now, then, err := b.besideBaseline(b.convert(path), "convert", path, "--endpoint", b.endpoint())
		if err != nil {
			return err
		}
		b.line(b.title(in), cpu(now), baselineCommit+": "+cpu(then), atMost(1.05, ratio(now.cpu, then.cpu), "× its CPU"))
	}
	return nil
}
