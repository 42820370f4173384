package export

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// setenv takes NAME=value pairs, less the prefix that all standard variables share.
func setenv(t *testing.T, pairs string) {
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(generalPrefix+name, value)
	}
}

// These tests connect to nothing.
func TestEndpoint(t *testing.T) {
	for _, tc := range []struct{ endpoint, protocol, env, want string }{
		{"", "", "", "grpc http://localhost:4317"},
		{"", HTTP, "", "http/protobuf http://localhost:4318/v1/traces"},
		{"", "", "PROTOCOL=http/protobuf", "http/protobuf http://localhost:4318/v1/traces"},
		{"", "", "PROTOCOL=http/protobuf TRACES_PROTOCOL=grpc", "grpc http://localhost:4317"},
		{"http://flag.test:1", GRPC, "ENDPOINT=https://env.test PROTOCOL=http/protobuf", "grpc http://flag.test:1"},
		{"https://a.test", HTTP, "", "http/protobuf https://a.test/v1/traces"},
		{"https://a.test/", HTTP, "", "http/protobuf https://a.test/v1/traces"},
		{"https://a.test/custom", HTTP, "", "http/protobuf https://a.test/custom"},
		{"", HTTP, "ENDPOINT=https://a.test/otlp/", "http/protobuf https://a.test/otlp/v1/traces"},
		{"", HTTP, "ENDPOINT=https://a.test TRACES_ENDPOINT=https://b.test/in", "http/protobuf https://b.test/in"},
		{"a.test:4317", "", "", "grpc https://a.test:4317"},
		{"a.test:4317", "", "INSECURE=true", "grpc http://a.test:4317"},
		{"https://a.test:4317", "", "INSECURE=true", "grpc https://a.test:4317"},
		{"[::1]:4317", "", "", "grpc http://[::1]:4317"},
		{"localhost:4317", "", "CERTIFICATE=ca.pem", "grpc https://localhost:4317"},
	} {
		t.Run(tc.endpoint+" "+tc.env, func(t *testing.T) {
			setenv(t, tc.env)
			s, err := readSettings(Config{Endpoint: tc.endpoint, Protocol: tc.protocol})
			if err != nil {
				t.Fatal(err)
			}
			got := s.protocol + " " + s.url.String()
			if s.protocol == GRPC {
				got = s.protocol + " " + s.url.Scheme + "://" + s.hostPort()
			}
			if got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	const secure = "https://a.test"
	for _, tc := range []struct {
		cfg       Config
		env, want string
		usage     bool
	}{
		{Config{Endpoint: "grpc://a.test:4317"}, "", "--endpoint: the URL must start with http://", true},
		{Config{Endpoint: "http://me:SECRET@a.test:port"}, "", "--endpoint: not a valid URL", true},
		{Config{Endpoint: "http://a.test:65536"}, "", "--endpoint: not a valid URL", true},
		{Config{}, "TIMEOUT=10s", "OTLP_TIMEOUT", true},
		{Config{Protocol: "thrift"}, "", "--protocol", true},
		{Config{Endpoint: secure, Output: "-"}, "", "--output", true},
		{Config{}, "TRACES_ENDPOINT=http://", "OTLP_TRACES_ENDPOINT", true},
		{Config{}, "PROTOCOL=http/json", "OTLP_PROTOCOL", true},
		{Config{}, "COMPRESSION=zstd", "OTLP_COMPRESSION", true},
		{Config{}, "HEADERS=a=b,Authorization:SECRET", "OTLP_HEADERS: entry 2", true},
		{Config{}, "HEADERS=a=SECRET%0D%0Ab", "OTLP_HEADERS: entry 1", true},
		{Config{Endpoint: secure}, "CLIENT_KEY=settings.go", "set both", true},
		{Config{Endpoint: secure}, "CERTIFICATE=SECRET", "OTLP_CERTIFICATE: cannot read", false},
		{Config{Endpoint: secure}, "CERTIFICATE=settings.go", "holds no PEM certificate", false},
	} {
		t.Run(tc.want, func(t *testing.T) {
			setenv(t, tc.env)
			_, err := Open(tc.cfg)
			wantError(t, err, tc.want)
			if err != nil && (errors.As(err, new(ConfigError)) != tc.usage || strings.Contains(err.Error(), "SECRET")) {
				t.Errorf("error = %#v", err)
			}
		})
	}
}

func FuzzEndpointKeepsItsPassword(f *testing.F) {
	for _, rest := range []string{"a.test", "[::1]:4317/v1/traces?a=b", "a.test:port", "%zz"} {
		f.Add("https://", rest)
		f.Add("", rest)
	}
	f.Fuzz(func(t *testing.T, scheme, rest string) {
		if scheme != "" && scheme != "https://" || strings.Contains(rest, "SECRET") {
			return
		}
		s, err := readSettings(Config{Endpoint: scheme + "me:SECRET@" + rest})
		shown := fmt.Sprint(err)
		if err == nil {
			shown = s.String() + s.printable("the server says SECRET")
		}
		// A second @ makes the password longer than the word that is looked for.
		if strings.Contains(shown, "SECRET") && !strings.Contains(rest, "@") {
			t.Errorf("shown: %s", shown)
		}
	})
}
