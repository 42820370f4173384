package main

import (
	"testing"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/attribute"
)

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
		if cmd.Example == "" || cmd.Flag("since") == nil {
			t.Errorf("%s lacks an example or the shared flags", cmd.Name())
		}
	}
}
