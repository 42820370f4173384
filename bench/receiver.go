//go:build linux

package main

import (
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
)

// startNullReceiver accepts every gRPC call on a loopback port without decoding
// it. An empty message is OTLP's answer for success.
func startNullReceiver() (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	server := grpc.NewServer(grpc.ForceServerCodecV2(nullCodec{}), grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if err := stream.RecvMsg(new(struct{})); err != nil {
			return err
		}
		return stream.SendMsg(struct{}{})
	}))
	go func() { _ = server.Serve(listener) }()
	return listener.Addr().String(), server.Stop, nil
}

type nullCodec struct{}

func (nullCodec) Marshal(any) (mem.BufferSlice, error) { return nil, nil }
func (nullCodec) Unmarshal(mem.BufferSlice, any) error { return nil }
func (nullCodec) Name() string                         { return "proto" }
