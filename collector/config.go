package collector

import (
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/run/settings"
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
	// Diagnoses says whether diagnoses go out as traces. They are logged and counted in any case.
	Diagnoses bool `mapstructure:"diagnoses"`

	_ struct{} // keeps literals keyed, so that settings can be added
}

func defaultConfig() component.Config {
	return &Config{Slow: converter.DefaultSlow, IdleTimeout: time.Hour, MaxStreams: 1000, Diagnoses: true}
}

// Validate reports a setting that makes no sense.
func (c *Config) Validate() error {
	_, err := c.options()
	return err
}

func (c *Config) options() (converter.Options, error) {
	options, err := settings.Settings{Year: c.Year, Timezone: c.Timezone, Slow: c.Slow}.Options(settings.Connector)
	switch {
	case c.IdleTimeout < time.Second:
		err = fmt.Errorf("idle_timeout: %s would cut blocks apart: give 1s or more", c.IdleTimeout)
	case c.MaxStreams < 1:
		err = fmt.Errorf("max_streams: %d leaves no room: give 1 or more", c.MaxStreams)
	}
	return options, err
}

// diagnosticsTo logs the converter's messages, with our settings for the flags they name.
func diagnosticsTo(logger *zap.Logger) func(converter.Diagnostic) {
	return func(d converter.Diagnostic) {
		fields := []zap.Field{zap.String("stream", d.File)}
		if d.Line > 0 {
			fields = append(fields, zap.Int64("line", d.Line))
		}
		logger.Info(settings.Connector.Reword(d.Message), fields...)
	}
}
