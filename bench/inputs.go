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
	megabytes  float64
	format     format
	slowShare  float64
	wrap       wrapper
	compressor string
	servers    int
}

var (
	busyLog   = input{"Busy `-v=3` log", "busy.log", 320, busyLines, slowShare, plain, "", 1}
	criLog    = input{"The same as CRI lines", "cri.log", 320, busyLines, slowShare, cri, "", 1}
	dockerLog = input{"The same as Docker JSON", "docker.log", 320, busyLines, slowShare, docker, "", 1}
	gzipLog   = input{"The same in gzip", "busy.log.gz", 320, busyLines, slowShare, plain, "gzip", 1}
	zstdLog   = input{"The same in zstd", "busy.log.zst", 320, busyLines, slowShare, plain, "zstd", 1}
	manyLogs  = input{"The same from 16 servers", "servers", 320, busyLines, slowShare, plain, "", 16}
	auditLog  = input{"Audit log", "audit.log", 160, auditLine, slowShare, plain, "", 1}
	blockLog  = input{"Nothing but blocks", "blocks.log", 40, blockLines, 1, plain, "", 1}

	inputs = []input{busyLog, criLog, dockerLog, gzipLog, zstdLog, manyLogs, auditLog, blockLog}
)

// path returns where the input is in the cache, after making it if need be.
func (in input) path(cache string, scale float64) (string, error) {
	path := filepath.Join(cache, fmt.Sprintf("v%d-x%g", generation, scale), in.file)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	log.Print("generating ", path)
	unfinished := path + ".unfinished"
	for server := range in.servers {
		file := unfinished
		if in.servers > 1 {
			file = filepath.Join(unfinished, fmt.Sprintf("cp%d.log", server))
		}
		if err := in.create(file, uint64(server), int(in.megabytes*1e6*scale)/in.servers); err != nil {
			return "", errors.Join(err, os.RemoveAll(unfinished))
		}
	}
	return path, os.Rename(unfinished, path)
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
	t := newTraffic(seed, in.slowShare)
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
