package main

import (
	"context"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"google.golang.org/grpc/codes"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// TestDestinations runs a script against receivers whose URLs are in variables.
func TestDestinations(t *testing.T) {
	receivers := map[string]*otlptest.Receiver{
		"GRPC":     otlptest.Start(t, otlptest.Options{}),
		"HTTP":     otlptest.Start(t, otlptest.Options{Protocol: "http/protobuf"}),
		"PARTIAL":  answering(t, otlptest.Reply{Rejected: 1, Message: "too old"}),
		"LOCKED":   answering(t, otlptest.Reply{Code: codes.Unauthenticated, Message: "unknown token s3cret"}),
		"OVERLOAD": answering(t, otlptest.Reply{Code: codes.Unavailable, Message: "queue is full"}),
		"ABSENT":   otlptest.Start(t, otlptest.Options{}),
	}
	receivers["ABSENT"].Stop()
	testscript.Run(t, testscript.Params{
		Files:               []string{"testdata/destinations.txtar"},
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for name, r := range receivers {
				env.Setenv(name, r.URL)
				env.Setenv(name+"_ADDRESS", strings.TrimPrefix(r.URL, "http://"))
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			// received RECEIVER FILE checks that the receiver got the spans in the file.
			"received": func(ts *testscript.TestScript, _ bool, args []string) {
				otlptest.Equal(t, receivers[args[0]].Spans(), otlptest.ReadFile(t, ts.MkAbs(args[1])))
			},
		},
	})
}

func answering(t *testing.T, reply otlptest.Reply) *otlptest.Receiver {
	r := otlptest.Start(t, otlptest.Options{})
	r.Answer(func(context.Context, otlptest.Request) otlptest.Reply { return reply })
	return r
}
