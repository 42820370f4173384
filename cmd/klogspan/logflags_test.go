package main

import (
	"testing"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/attribute"
)

func TestZones(t *testing.T) {
	july := time.Date(2025, 7, 1, 0, 0, 0, 0, time.UTC)
	for text, minutes := range map[string]int{"UTC": 0, "Z": 0, "Europe/Berlin": 120, "+05:30": 330, "-0800": -480, "+02": 120, "UTC+02:00": 120, "UTC+8": 480, "-3:30": -210} {
		var v zoneValue
		if err := v.Set(text); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if _, offset := july.In(v.zone).Zone(); offset != minutes*60 {
			t.Errorf("%s is %d minutes ahead, want %d", text, offset/60, minutes)
		}
	}
}

func TestFlagsBecomeOptions(t *testing.T) {
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team=a%20b,k8s.cluster.name=old")
	t.Setenv("OTEL_SERVICE_NAME", "")
	cmd := &cobra.Command{}
	flags := addLogFlags(cmd)
	if err := cmd.ParseFlags([]string{"--slow=0", "--cluster=prod", "--since=2025-03-14 09:26", "--until=2025-03-14T12:00:00.5+02:00"}); err != nil {
		t.Fatal(err)
	}
	opts, err := flags.options(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if opts.Slow >= 0 {
		t.Errorf("--slow 0 became %v", opts.Slow)
	}
	if !opts.Since.Local || opts.Since.Time.Format(time.DateTime) != "2025-03-14 09:26:00" ||
		opts.Until.Local || !opts.Until.Time.Equal(time.Date(2025, 3, 14, 10, 0, 0, 5e8, time.UTC)) {
		t.Errorf("range %+v to %+v", opts.Since, opts.Until)
	}
	resource := attribute.NewSet(opts.Resource...)
	if got := resource.Encoded(attribute.DefaultEncoder()); got != "k8s.cluster.name=prod,team=a b" {
		t.Errorf("resource %s", got)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range newRootCommand().Commands() {
		if cmd.Example == "" || cmd.Flag("timezone") == nil {
			t.Errorf("%s lacks an example or the shared flags", cmd.Name())
		}
	}
}
