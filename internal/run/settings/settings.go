// Package settings turns what a user says about their logs into the converter's
// options, in the same way for the command line and the Collector's connector.
package settings

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
)

// Settings are those that every host of the converter has.
type Settings struct {
	// Year is 0, and Timezone empty, to read them from the logs.
	Year     int
	Timezone string
	// Slow is 0 to keep every request.
	Slow time.Duration
}

// A Host is where settings are given, which decides how messages name them.
type Host int

// The hosts.
const (
	CommandLine Host = iota
	Connector
)

func (h Host) errorf(setting, format string, args ...any) error {
	if h == Connector {
		return fmt.Errorf(setting+": "+format, args...)
	}
	return fmt.Errorf("--"+setting+" "+format, args...)
}

var flagsToSettings = strings.NewReplacer("--year", "the connector's year", "--timezone", "the connector's timezone")

// Reword returns a message of the converter, which names flags, in the host's terms.
func (h Host) Reword(message string) string {
	if h == Connector {
		return flagsToSettings.Replace(message)
	}
	return message
}

// Options checks the settings.
func (s Settings) Options(host Host) (converter.Options, error) {
	opts := converter.Options{Year: s.Year, Slow: s.Slow}
	if s.Year != 0 && (s.Year < 1970 || s.Year > 2200) {
		return opts, host.errorf("year", "%d is out of range: give all four digits, as in 2025", s.Year)
	}
	if s.Slow < 0 {
		return opts, host.errorf("slow", "%s is negative: use 0s to keep every request", s.Slow)
	}
	if s.Slow == 0 {
		opts.Slow = -1 // To the converter, zero means its default.
	}
	if s.Timezone == "" {
		return opts, nil
	}
	zone, err := ParseZone(s.Timezone)
	if err != nil {
		return opts, host.errorf("timezone", "%q is unknown: %w", s.Timezone, err)
	}
	opts.Zone = zone
	return opts, nil
}

// shortHour matches an offset such as +8, which the time package wants as +08.
var shortHour = regexp.MustCompile(`^([+-])(\d(:|$))`)

// ParseZone reads an IANA name or an offset.
func ParseZone(text string) (*time.Location, error) {
	offset := shortHour.ReplaceAllString(strings.TrimPrefix(text, "UTC"), "${1}0${2}")
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse(layout, offset); err == nil {
			_, seconds := t.Zone()
			return time.FixedZone(text, seconds), nil
		}
	}
	zone, err := time.LoadLocation(text)
	if err != nil || text == "" {
		return nil, errors.New("use an IANA name such as Europe/Berlin, or an offset such as +05:30")
	}
	return zone, nil
}

// Names are what a user calls every trace's source. Any may be empty.
type Names struct{ Service, Instance, Cluster string }

// Resource returns the names, over OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES.
// Those are often left in a shell for another program, so they rename processes
// only if the spans are to be exported.
func (n Names) Resource(ctx context.Context, exported bool) ([]attribute.KeyValue, error) {
	// No host or process detectors: the resource is the process that logged, not this one.
	fromEnv, err := resource.New(ctx, resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES must look like key=value,key=value: %w", err)
	}
	if !exported {
		fromEnv = resource.NewSchemaless(slices.DeleteFunc(fromEnv.Attributes(), namesProcess)...)
	}
	named := NonEmpty(semconv.ServiceName(n.Service), semconv.ServiceInstanceID(n.Instance), semconv.K8SClusterName(n.Cluster))
	merged, err := resource.Merge(fromEnv, named)
	return merged.Attributes(), err
}

// namesProcess reports whether an attribute says which process logged, or where.
func namesProcess(kv attribute.KeyValue) bool {
	group, _, _ := strings.Cut(string(kv.Key), ".")
	return kv.Key != semconv.K8SClusterNameKey && slices.Contains([]string{"service", "k8s", "host", "container"}, group)
}

// NonEmpty returns a resource of the string attributes that have a value.
func NonEmpty(attrs ...attribute.KeyValue) *resource.Resource {
	return resource.NewSchemaless(slices.DeleteFunc(attrs, func(kv attribute.KeyValue) bool { return kv.Value.AsString() == "" })...)
}
