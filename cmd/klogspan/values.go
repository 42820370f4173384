package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/output/jaeger"
	"github.com/klogspan/klogspan/internal/run/settings"
)

// zoneValue is the value of --timezone.
type zoneValue struct{ text *string }

func (v zoneValue) Type() string   { return "zone" }
func (v zoneValue) String() string { return *v.text }

func (v zoneValue) Set(text string) error {
	*v.text = text
	_, err := settings.ParseZone(text)
	return err
}

// timeValue is the value of a flag such as --since.
type timeValue struct{ *settings.Time }

func (v timeValue) Type() string { return "time" }

func (v timeValue) Set(text string) (err error) {
	*v.Time, err = settings.ParseTime(text, time.Now())
	return err
}

// addUIFlag adds --ui. Without it, the UI's links are empty.
func addUIFlag(cmd *cobra.Command) *jaeger.UI {
	ui := new(jaeger.UI)
	cmd.Flags().Var(ui, "ui", "`URL` of a Jaeger UI to link traces to, as http://localhost:16686")
	cmd.Flags().Var(&ui.Import, "import", "`NAME` of an import, whose traces have IDs of their own: use a new one to convert the same logs afresh")
	return ui
}
