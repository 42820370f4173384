package collector

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/klogspan/klogspan/converter"
)

// Config holds the connector's settings.
type Config struct {
	// Slow is the least length of an audit or httplog request that becomes a span.
	// Zero keeps every request.
	Slow time.Duration `mapstructure:"slow"`
	// Year is the year of each stream's first line, and Timezone the zone of its
	// clock, as an IANA name or an offset. Both are read from the logs by default.
	Year     int    `mapstructure:"year"`
	Timezone string `mapstructure:"timezone"`
	// Archive says that the logs are complete, and are read faster than they were
	// written. Lines then wait for the other logs of their cluster to catch up.
	Archive bool `mapstructure:"archive"`
	// IdleTimeout is the silence after which a stream has ended.
	IdleTimeout time.Duration `mapstructure:"idle_timeout"`
	// MaxStreams bounds the open streams. One more ends the longest silent.
	MaxStreams int `mapstructure:"max_streams"`

	_ struct{} // keeps literals keyed, so that settings can be added
}

func defaultConfig() component.Config {
	return &Config{Slow: converter.DefaultSlow, IdleTimeout: time.Hour, MaxStreams: 1000}
}

// Validate reports a setting that makes no sense.
func (c *Config) Validate() error {
	_, err := c.options()
	return err
}

func (c *Config) options() (converter.Options, error) {
	const everyRequest = -1
	options := converter.Options{Year: c.Year, Slow: cmp.Or(c.Slow, everyRequest)}
	var err error
	switch {
	case c.Slow < 0:
		err = fmt.Errorf("slow: %s is negative: use 0s to keep every request", c.Slow)
	case c.Year != 0 && (c.Year < 1970 || c.Year > 2200):
		err = fmt.Errorf("year: %d is out of range: give all four digits, as in 2025", c.Year)
	case c.IdleTimeout < time.Second:
		err = fmt.Errorf("idle_timeout: %s would cut blocks apart: give 1s or more", c.IdleTimeout)
	case c.MaxStreams < 1:
		err = fmt.Errorf("max_streams: %d leaves no room: give 1 or more", c.MaxStreams)
	case c.Timezone != "":
		options.Zone, err = parseZone(c.Timezone)
	}
	return options, err
}

func parseZone(name string) (*time.Location, error) {
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("timezone: %w: give a name or an offset, as in Europe/Berlin or +05:30", err)
	}
	return zone, nil
}

// diagnosticsTo logs the converter's messages, with our settings for the flags they name.
func diagnosticsTo(logger *zap.Logger) func(converter.Diagnostic) {
	settings := strings.NewReplacer("--year", "the connector's year", "--timezone", "the connector's timezone")
	return func(d converter.Diagnostic) {
		fields := []zap.Field{zap.String("stream", d.File)}
		if d.Line > 0 {
			fields = append(fields, zap.Int64("line", d.Line))
		}
		logger.Info(settings.Replace(d.Message), fields...)
	}
}
