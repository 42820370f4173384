// Package otlptest runs an OTLP receiver for tests, on a loopback port.
package otlptest

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	_ "google.golang.org/grpc/encoding/gzip" // accepts compressed requests
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
)

// Protocols lists the values of Options.Protocol.
var Protocols = []string{"grpc", "http/protobuf"}

// Options configure a Receiver. The zero value is plain gRPC.
type Options struct {
	Protocol string
	TLS      *tls.Config
	// MaxBytes is the largest request taken. Zero means 4 MiB.
	MaxBytes int
}

// A Request is one export call.
type Request struct {
	Traces ptrace.Traces
	Header http.Header
	// URI is the path and query of an HTTP request.
	URI string
}

// A Reply says how to answer a request. The zero value accepts it.
type Reply struct {
	// Code, unless OK, refuses the request; over HTTP, with the matching status.
	Code       codes.Code
	Message    string
	RetryAfter time.Duration
	// Rejected, or a Message with no Code, makes the answer a partial success.
	Rejected int
}

// A Receiver keeps the requests that it accepts.
type Receiver struct {
	// URL stays the same across Stop and Restart.
	URL string

	t       testing.TB
	opts    Options
	address string

	mu       sync.Mutex
	stop     func()
	answer   func(context.Context, Request) Reply
	accepted []Request
}

// Start starts a Receiver, which stops when the test ends.
func Start(t testing.TB, opts Options) *Receiver {
	t.Helper()
	opts.MaxBytes = cmp.Or(opts.MaxBytes, 4<<20)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &Receiver{t: t, opts: opts, address: listener.Addr().String()}
	r.URL = "http://" + r.address
	if opts.TLS != nil {
		r.URL = "https://" + r.address
	}
	r.serve(listener)
	t.Cleanup(r.Stop)
	return r
}

// Answer has f decide on each later request; nil accepts them all. To act as a
// hung back end, f can wait for its context and then refuse.
func (r *Receiver) Answer(f func(context.Context, Request) Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = f
}

// Requests returns the requests accepted so far.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted)
}

// Spans returns the spans accepted so far, with any repeats.
func (r *Receiver) Spans() []Span {
	var all []Span
	for _, request := range r.Requests() {
		all = append(all, Flatten(request.Traces)...)
	}
	return all
}

// Stop closes the port and every connection.
func (r *Receiver) Stop() {
	r.mu.Lock()
	stop := r.stop
	r.mu.Unlock()
	stop()
}

// Restart opens the port again after Stop. Any goroutine may call it.
func (r *Receiver) Restart() {
	var err error
	// Another connection may have been given the port for a moment.
	for range 100 {
		var listener net.Listener
		listener, err = net.Listen("tcp", r.address)
		if err == nil {
			r.serve(listener)
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	r.t.Error(err)
}

func (r *Receiver) serve(listener net.Listener) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.opts.Protocol == "http/protobuf" {
		if r.opts.TLS != nil {
			listener = tls.NewListener(listener, r.opts.TLS)
		}
		server := &http.Server{Handler: http.HandlerFunc(r.serveHTTP), ErrorLog: log.New(io.Discard, "", 0)}
		r.stop = func() { _, _ = server.Close(), listener.Close() }
		go func() { _ = server.Serve(listener) }()
		return
	}
	options := []grpc.ServerOption{grpc.MaxRecvMsgSize(r.opts.MaxBytes)}
	if r.opts.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(r.opts.TLS)))
	}
	server := grpc.NewServer(options...)
	coltracepb.RegisterTraceServiceServer(server, grpcService{receiver: r})
	r.stop = func() { server.Stop(); _ = listener.Close() }
	go func() { _ = server.Serve(listener) }()
}

func (r *Receiver) handle(ctx context.Context, body []byte, request Request) (reply Reply) {
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
	if err != nil {
		return Reply{Code: codes.InvalidArgument, Message: err.Error()}
	}
	request.Traces = traces
	r.mu.Lock()
	answer := r.answer
	r.mu.Unlock()
	if answer != nil {
		reply = answer(ctx, request)
	}
	if reply.Code == codes.OK {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.accepted = append(r.accepted, request)
	}
	return reply
}

func (r Reply) response() *coltracepb.ExportTraceServiceResponse {
	return &coltracepb.ExportTraceServiceResponse{
		PartialSuccess: &coltracepb.ExportTracePartialSuccess{RejectedSpans: int64(r.Rejected), ErrorMessage: r.Message},
	}
}

type grpcService struct {
	coltracepb.UnimplementedTraceServiceServer
	receiver *Receiver
}

func (s grpcService) Export(ctx context.Context, in *coltracepb.ExportTraceServiceRequest) (*coltracepb.ExportTraceServiceResponse, error) {
	body, err := proto.Marshal(in)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	md, _ := metadata.FromIncomingContext(ctx)
	for name, values := range md {
		header[http.CanonicalHeaderKey(name)] = values
	}
	// gRPC keeps this header out of the metadata.
	if stream, ok := grpc.ServerTransportStreamFromContext(ctx).(interface{ RecvCompress() string }); ok {
		header.Set("Content-Encoding", stream.RecvCompress())
	}
	reply := s.receiver.handle(ctx, body, Request{Header: header})
	if reply.Code == codes.OK {
		return reply.response(), nil
	}
	refusal := status.New(reply.Code, reply.Message)
	if reply.RetryAfter > 0 {
		refusal, err = refusal.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(reply.RetryAfter)})
		if err != nil {
			return nil, err
		}
	}
	return nil, refusal.Err()
}

var httpStatus = map[codes.Code]int{
	codes.OK:                http.StatusOK,
	codes.InvalidArgument:   http.StatusBadRequest,
	codes.Unauthenticated:   http.StatusUnauthorized,
	codes.PermissionDenied:  http.StatusForbidden,
	codes.Unimplemented:     http.StatusNotFound,
	codes.ResourceExhausted: http.StatusTooManyRequests,
	codes.Unavailable:       http.StatusServiceUnavailable,
	codes.DeadlineExceeded:  http.StatusGatewayTimeout,
}

func (r *Receiver) serveHTTP(w http.ResponseWriter, in *http.Request) {
	body, err := readBody(in)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	case len(body) > r.opts.MaxBytes:
		w.WriteHeader(http.StatusRequestEntityTooLarge)
		return
	}
	reply := r.handle(in.Context(), body, Request{Header: in.Header, URI: in.RequestURI})
	var message proto.Message = reply.response()
	if reply.Code != codes.OK {
		message = status.New(reply.Code, reply.Message).Proto()
	}
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(reply.RetryAfter.Seconds())))
	}
	code, known := httpStatus[reply.Code]
	body, err = proto.Marshal(message)
	if !known || err != nil {
		code = http.StatusInternalServerError
	}
	w.Header().Set("Content-Type", "application/x-protobuf")
	w.WriteHeader(code)
	_, _ = w.Write(body)
}

func readBody(in *http.Request) ([]byte, error) {
	if in.Method != http.MethodPost || in.Header.Get("Content-Type") != "application/x-protobuf" {
		return nil, errors.New("not a POST of protobuf")
	}
	if in.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(in.Body)
	}
	unzipped, err := gzip.NewReader(in.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}
