package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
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

// choiceValue is the value of a flag that takes one of a few words.
type choiceValue struct {
	chosen  string
	choices []string
}

func (v *choiceValue) Type() string   { return "string" }
func (v *choiceValue) String() string { return v.chosen }

func (v *choiceValue) Set(text string) error {
	if !slices.Contains(v.choices, text) {
		return fmt.Errorf("use %s", english.WordSeries(v.choices, "or"))
	}
	v.chosen = text
	return nil
}

// addChoiceFlag adds a flag whose choices a shell can complete.
func addChoiceFlag(cmd *cobra.Command, name, initial, usage string, choices ...string) *string {
	value := &choiceValue{initial, choices}
	cmd.Flags().Var(value, name, usage+": "+english.WordSeries(choices, "or"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	return &value.chosen
}

// addFormatFlag adds --format, which takes the keys of formats.
func addFormatFlag[Writer any](cmd *cobra.Command, formats map[string]Writer) *string {
	return addChoiceFlag(cmd, "format", "text", "`form` of the output", slices.Sorted(maps.Keys(formats))...)
}

// addUIFlag adds --ui. Without it, the UI's links are empty.
func addUIFlag(cmd *cobra.Command) *jaeger.UI {
	ui := new(jaeger.UI)
	cmd.Flags().Var(ui, "ui", "`URL` of a Jaeger UI to link traces to, as http://localhost:16686")
	cmd.Flags().Var(&ui.Import, "import", "`NAME` of an import, whose traces have IDs of their own: use a new one to convert the same logs afresh")
	return ui
}
