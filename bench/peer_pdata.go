//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

// pdataCommand makes this program the pdata peer, in a process of its own.
const pdataCommand = "pdata-alone"

func pdataAlone(path, receiver string) job {
	return func() (u usage, err error) {
		cmd := command(os.Args[0], pdataCommand, path, receiver)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err == nil {
			_, err = fmt.Sscan(string(out), &u.wall, &u.cpu)
		}
		return u, err
	}
}

// sendWithPdata converts a log, and then prints the nanoseconds of wall and CPU
// time that it takes to build and send the finished spans.
func sendWithPdata(path, receiver string) error {
	const tracesPerRequest = 256
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	traces, _, err := convertInMemory(file)
	if err != nil {
		return err
	}
	conn, err := grpc.NewClient(receiver, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	client := ptraceotlp.NewGRPCClient(conn)
	runtime.GC()

	start, before := time.Now(), ownCPU()
	for batch := range slices.Chunk(traces, tracesPerRequest) {
		if _, err := client.Export(context.Background(), ptraceotlp.NewExportRequestFromTraces(spans.ToPdata(batch...))); err != nil {
			return err
		}
	}
	_, err = fmt.Println(int64(time.Since(start)), int64(ownCPU()-before))
	return err
}

func convertInMemory(log io.Reader) (traces []*spans.Trace, _ converter.Stats, _ error) {
	c := converter.New(converter.Options{}, func(t *spans.Trace) error {
		traces = append(traces, t)
		return nil
	})
	in, err := c.Open(converter.Source{Name: "blocks.log", Instance: "blocks"})
	if err == nil {
		_, err = io.Copy(in, log)
	}
	err = cmp.Or(err, c.Close())
	return traces, c.Stats(), err
}
