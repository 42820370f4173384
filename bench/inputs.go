//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// generation is part of the cached files' names. Raise it when their content changes.
const generation = 1

// An input is a recipe for a file, or for a folder of several servers' files.
type input struct {
	title, file string
	// megabytes is the size of the text before it is wrapped or compressed.
	megabytes float64
	format    format
	allSlow   bool
	// These may be left out.
	wrap       wrapper
	compressor string
	servers    int

	// fill, if set, writes a folder with a count of requests or files. Then nothing above applies but the names.
	fill  func(folder string, count int) error
	count int
}

var (
	busyLog   = input{title: "Busy `-v=3` log", file: "busy.log", megabytes: 320, format: busyLines}
	criLog    = input{title: "The same as CRI lines", file: "cri.log", megabytes: 320, format: busyLines, wrap: cri}
	dockerLog = input{title: "The same as Docker JSON", file: "docker.log", megabytes: 320, format: busyLines, wrap: docker}
	gzipLog   = input{title: "The same in gzip", file: "busy.log.gz", megabytes: 320, format: busyLines, compressor: "gzip"}
	zstdLog   = input{title: "The same in zstd", file: "busy.log.zst", megabytes: 320, format: busyLines, compressor: "zstd"}
	manyLogs  = input{title: "The same from 16 servers", file: "servers", megabytes: 320, format: busyLines, servers: 16}
	auditLog  = input{title: "Audit log", file: "audit.log", megabytes: 160, format: auditLine}
	blockLog  = input{title: "Nothing but blocks", file: "blocks.log", megabytes: 40, format: blockLines, allSlow: true}

	inputs = []input{busyLog, criLog, dockerLog, gzipLog, zstdLog, manyLogs, auditLog, blockLog}

	largeAuditLog = input{title: "Audit log", file: "large-audit.log", megabytes: 500, format: auditLine}
	manyUsers     = input{title: "Audit log with a new user in each of its million events", file: "users.log", megabytes: 1000, format: auditLineOfNewUser}
)

// path returns where the input is in the cache, after making it if need be.
func (in input) path(cache string, scale float64) (string, error) {
	path := filepath.Join(cache, fmt.Sprintf("v%d-x%g", generation, scale), in.file)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	log.Print("generating ", path)
	unfinished := path + ".unfinished"
	if err := in.generate(unfinished, scale); err != nil {
		return "", errors.Join(err, os.RemoveAll(unfinished))
	}
	return path, os.Rename(unfinished, path)
}

func (in input) generate(path string, scale float64) error {
	size := int(in.megabytes * 1e6 * scale)
	switch {
	case in.fill != nil:
		return in.fill(path, int(float64(in.count)*scale))
	case in.servers == 0:
		return in.create(path, 0, size)
	}
	for server := range in.servers {
		if err := in.create(filepath.Join(path, fmt.Sprintf("cp%d.log", server)), uint64(server), size/in.servers); err != nil {
			return err
		}
	}
	return nil
}

func (in input) create(path string, seed uint64, size int) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	if in.compressor == "" {
		return in.write(file, seed, size)
	}
	text, pipe := io.Pipe()
	defer text.Close()
	go func() { pipe.CloseWithError(in.write(pipe, seed, size)) }()
	cmd := exec.Command(in.compressor, "-c")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = text, file, os.Stderr
	return cmd.Run()
}

// write logs requests until their text, without wrappers, has reached size.
func (in input) write(to io.Writer, seed uint64, size int) error {
	out := bufio.NewWriterSize(to, 1<<20)
	t := newTraffic(seed, slowShare)
	if in.allSlow {
		t.slowShare = 1
	}
	if in.wrap == nil {
		in.wrap = plain
	}
	var text []byte
	for ; size > 0; size -= len(text) {
		r := t.next()
		text = in.format(text[:0], t, r)
		for line := range bytes.Lines(text) {
			if _, err := out.Write(in.wrap(out.AvailableBuffer(), line, r.end)); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}
