//go:build linux

package main

import (
	"errors"
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
)

// A nullReceiver accepts every gRPC call on a loopback port without decoding it.
// An empty message is OTLP's answer for success.
type nullReceiver struct {
	address string
	stop    func()
	bytes   atomic.Int64
}

func startNullReceiver() (*nullReceiver, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &nullReceiver{address: listener.Addr().String()}
	server := grpc.NewServer(grpc.ForceServerCodecV2(r), grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if err := stream.RecvMsg(new(struct{})); err != nil {
			return err
		}
		return stream.SendMsg(struct{}{})
	}))
	go func() { _ = server.Serve(listener) }()
	r.stop = server.Stop
	return r, nil
}

// fedBy makes a job fail if it sends nothing, which would be quick but worthless.
func (r *nullReceiver) fedBy(run job) job {
	return func() (usage, error) {
		before := r.bytes.Load()
		u, err := run()
		if err == nil && r.bytes.Load() == before {
			err = errors.New("no spans reached the receiver")
		}
		return u, err
	}
}

// The receiver is its own codec.

func (*nullReceiver) Name() string { return "proto" }

func (*nullReceiver) Marshal(any) (mem.BufferSlice, error) { return nil, nil }

func (r *nullReceiver) Unmarshal(data mem.BufferSlice, _ any) error {
	r.bytes.Add(int64(data.Len()))
	return nil
}
