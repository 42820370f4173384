package export

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

type grpcConnection struct {
	otlptrace.Client
	conn *grpc.ClientConn
}

func connectGRPC(ctx context.Context, s *settings, tlsConfig *tls.Config) (connection, error) {
	transport := insecure.NewCredentials()
	if s.secure() {
		transport = credentials.NewTLS(tlsConfig)
	}
	const writeBuffer = 256 << 10 // gRPC's own takes 32 system calls for a usual request
	options := []grpc.DialOption{grpc.WithTransportCredentials(transport), grpc.WithUserAgent("klogspan"), grpc.WithWriteBufferSize(writeBuffer)}
	if s.gzip {
		options = append(options, grpc.WithDefaultCallOptions(grpc.UseCompressor(gzip.Name)))
	}
	// passthrough leaves the name to the system's resolver, as HTTP does.
	conn, err := grpc.NewClient("passthrough:///"+s.hostPort(), options...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	client := otlptracegrpc.NewClient(
		otlptracegrpc.WithGRPCConn(conn),
		otlptracegrpc.WithHeaders(s.headers),
		otlptracegrpc.WithTimeout(0),
		otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig{Enabled: false}),
	)
	return &grpcConnection{client, conn}, client.Start(ctx)
}

func (c *grpcConnection) ping(ctx context.Context) error {
	var server peer.Peer
	_, err := grpc_health_v1.NewHealthClient(c.conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{}, grpc.Peer(&server))
	if server.Addr != nil {
		return nil
	}
	return err
}

func (c *grpcConnection) close() {
	_ = c.Stop(context.Background())
	_ = c.conn.Close()
}

// judge follows the table of retryable codes in the OTLP specification.
func (*grpcConnection) judge(err error) *failure {
	s := status.Convert(err)
	if wrapped, ok := errors.AsType[interface {
		error
		GRPCStatus() *status.Status
	}](err); ok {
		s = wrapped.GRPCStatus()
	}
	f := fail(refused, fmt.Errorf("%s: %s", s.Code(), s.Message()))
	throttled := false
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			throttled, f.throttle = true, info.GetRetryDelay().AsDuration()
		}
	}
	switch s.Code() {
	case codes.Unavailable:
		f.verdict = tryAgain
		if strings.HasPrefix(s.Message(), "connection error") {
			f.verdict = judgeNetwork(s.Message())
		}
	case codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.DataLoss:
		f.verdict = tryAgain
	case codes.Unauthenticated, codes.PermissionDenied, codes.Unimplemented:
		f.verdict = needsOperator
	case codes.ResourceExhausted:
		// Tempo 2 limits the rate without the RetryInfo that OTLP asks for.
		if throttled || rateLimited.MatchString(s.Message()) {
			f.verdict = judgeThrottle(s.Message())
		} else if aboutSize.MatchString(s.Message()) {
			f.verdict = tooLarge
		}
	case codes.Unknown:
		// This is how gRPC reports the answer of a web server or a proxy.
		if aboutSize.MatchString(s.Message()) {
			f.verdict = tooLarge
		} else if wantsHTTP.MatchString(s.Message()) {
			f.verdict = needsOperator
		}
	case codes.Internal:
		// A proxy that restarts cuts the stream; the back end refused nothing.
		if strings.Contains(s.Message(), "RST_STREAM") {
			f.verdict = tryAgain
		}
	}
	return f
}
