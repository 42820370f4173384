package export

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The values of Config.Protocol.
const (
	GRPC = "grpc"
	HTTP = "http/protobuf"
)

const (
	grpcPort   = "4317"
	httpPort   = "4318"
	tracesPath = "/v1/traces"
	// defaultTimeout is above the standard 10 s: a request that is given up on
	// may still be stored, and is then stored twice.
	defaultTimeout = 30 * time.Second
)

// settings are a back end's flags and variables, checked. The OTLP clients can
// read the variables themselves, but pass over a bad value or an unreadable
// certificate and send all the same.
type settings struct {
	protocol string
	url      *url.URL
	// guessed is true if nothing named an endpoint.
	guessed bool
	headers map[string]string
	gzip    bool
	timeout time.Duration
	tls     tlsFiles
	// secrets are the strings that no message may hold.
	secrets []string
}

// A setting is a value, with the name of the flag or variable that gave it.
type setting struct{ name, value string }

func (s setting) invalid(format string, args ...any) error {
	return ConfigError(s.name + ": " + fmt.Sprintf(format, args...))
}

const (
	generalPrefix = "OTEL_EXPORTER_OTLP_"
	tracesPrefix  = generalPrefix + "TRACES_"
)

// variable looks up a standard variable. The one for traces alone wins.
func variable(suffix string) setting {
	if value := strings.TrimSpace(os.Getenv(tracesPrefix + suffix)); value != "" {
		return setting{tracesPrefix + suffix, value}
	}
	return setting{generalPrefix + suffix, strings.TrimSpace(os.Getenv(generalPrefix + suffix))}
}

func flagOrVariable(flag, value, suffix string) setting {
	if value != "" {
		return setting{flag, value}
	}
	return variable(suffix)
}

func readSettings(cfg Config) (*settings, error) {
	s := &settings{
		headers: map[string]string{},
		tls:     tlsFiles{variable("CERTIFICATE"), variable("CLIENT_CERTIFICATE"), variable("CLIENT_KEY")},
	}
	return s, cmp.Or(
		s.setProtocol(flagOrVariable("--protocol", cfg.Protocol, "PROTOCOL")),
		s.setEndpoint(flagOrVariable("--endpoint", cfg.Endpoint, "ENDPOINT")),
		s.setHeaders(variable("HEADERS")),
		s.setCompression(variable("COMPRESSION")),
		s.setTimeout(variable("TIMEOUT")),
	)
}

func (s *settings) setProtocol(protocol setting) error {
	s.protocol = cmp.Or(strings.ToLower(protocol.value), GRPC)
	if s.protocol != GRPC && s.protocol != HTTP {
		return protocol.invalid("%q is not supported; use %s or %s", protocol.value, GRPC, HTTP)
	}
	return nil
}

func (s *settings) setEndpoint(endpoint setting) error {
	text := endpoint.value
	s.guessed = text == ""
	if s.guessed {
		text = "localhost:" + grpcPort
		if s.protocol == HTTP {
			text = "localhost:" + httpPort
		}
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	// The value is never quoted back, as it may hold a password.
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !validPort(u.Port()) {
		return endpoint.invalid("not a valid URL; use one like http://localhost:4317 or https://otlp.example.com")
	}
	u.Scheme = cmp.Or(u.Scheme, s.schemeFor(u.Hostname()))
	if u.Scheme != "http" && u.Scheme != "https" {
		return endpoint.invalid("the URL must start with http:// (plain) or https:// (TLS), also for gRPC")
	}
	s.secrets = append(s.secrets, u.RawQuery)
	for _, values := range u.Query() {
		s.secrets = append(s.secrets, values...)
	}
	if path := strings.Trim(strings.TrimSuffix(u.Path, tracesPath), "/"); len(path) > longestPlainPath {
		s.secrets = append(s.secrets, path)
	}
	if u.User != nil {
		password, _ := u.User.Password()
		token := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		s.headers["authorization"] = "Basic " + token
		s.secrets = append(s.secrets, token, cmp.Or(password, u.User.Username()))
		u.User = nil
	}
	// The standard has the general variable name a base, and the other the whole URL.
	flagWithoutPath := endpoint.name == "--endpoint" && strings.Trim(u.Path, "/") == ""
	if endpoint.name == generalPrefix+"ENDPOINT" || flagWithoutPath {
		u = u.JoinPath(tracesPath)
		u.Path = "/" + strings.TrimPrefix(u.Path, "/")
	}
	s.url = u
	return nil
}

// longestPlainPath tells a path such as /otlp from one that may hold a token.
const longestPlainPath = 16

func validPort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil && n > 0
}

// schemeFor chooses for an endpoint with no scheme: TLS, unless spans stay on
// this machine.
func (s *settings) schemeFor(host string) string {
	plain := (host == "localhost" || net.ParseIP(host).IsLoopback()) && !s.tls.given()
	if insecure := variable("INSECURE").value; insecure != "" {
		plain = strings.EqualFold(insecure, "true")
	}
	if plain {
		return "http"
	}
	return "https"
}

var (
	headerName  = regexp.MustCompile(`^[a-z0-9_.-]+$`)
	headerValue = regexp.MustCompile(`^[ -~]*$`)
)

func (s *settings) setHeaders(headers setting) error {
	for i, entry := range strings.Split(headers.value, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, encoded, found := strings.Cut(entry, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !found || err != nil || !headerName.MatchString(name) || !headerValue.MatchString(value) {
			return headers.invalid("entry %d is not name=value, in ASCII, with any comma or percent sign written as %%2C or %%25", i+1)
		}
		s.headers[name] = value
		// The last word is the token of "Bearer TOKEN".
		s.secrets = append(s.secrets, value[strings.LastIndex(value, " ")+1:])
	}
	return nil
}

func (s *settings) setCompression(compression setting) error {
	s.gzip = strings.EqualFold(compression.value, "gzip")
	if !s.gzip && compression.value != "" && !strings.EqualFold(compression.value, "none") {
		return compression.invalid("%q is not supported; use gzip or none", compression.value)
	}
	return nil
}

func (s *settings) setTimeout(timeout setting) error {
	s.timeout = defaultTimeout
	if timeout.value == "" {
		return nil
	}
	ms, err := strconv.ParseUint(timeout.value, 10, 32)
	if err != nil {
		return timeout.invalid("%q is not a number of milliseconds", timeout.value)
	}
	// The standard has zero mean no limit.
	s.timeout = cmp.Or(time.Duration(ms)*time.Millisecond, Forever)
	return nil
}

func (s *settings) secure() bool { return s.url.Scheme == "https" }

func (s *settings) hostPort() string {
	port := "80"
	if s.secure() {
		port = "443"
	}
	return net.JoinHostPort(s.url.Hostname(), cmp.Or(s.url.Port(), port))
}

// String leaves out the path and query, where some services put a token.
func (s *settings) String() string {
	return fmt.Sprintf("%s://%s (%s)", s.url.Scheme, s.url.Host, s.protocol)
}
