package main

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/output/jaeger"
)

// zoneValue is the value of --timezone.
type zoneValue struct{ zone *time.Location }

func (v *zoneValue) Type() string { return "zone" }

func (v *zoneValue) String() string {
	if v.zone == nil {
		return ""
	}
	return v.zone.String()
}

// shortHour matches an offset such as +8, which the time package wants as +08.
var shortHour = regexp.MustCompile(`^([+-])(\d(:|$))`)

func (v *zoneValue) Set(text string) error {
	offset := shortHour.ReplaceAllString(strings.TrimPrefix(text, "UTC"), "${1}0${2}")
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse(layout, offset); err == nil {
			_, seconds := t.Zone()
			v.zone = time.FixedZone(text, seconds)
			return nil
		}
	}
	zone, err := time.LoadLocation(text)
	if err != nil || text == "" {
		return errors.New("use an IANA name such as Europe/Berlin, or an offset such as +05:30")
	}
	v.zone = zone
	return nil
}

// boundValue is the value of --since or --until.
type boundValue struct {
	converter.Bound
	text string
}

func (v *boundValue) Type() string   { return "time" }
func (v *boundValue) String() string { return v.text }

func (v *boundValue) Set(text string) error {
	v.text = text
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02"} {
		if t, err := time.Parse(layout, text); err == nil {
			v.Bound = converter.Bound{Time: t, Local: !strings.HasSuffix(layout, "Z07:00")}
			return nil
		}
	}
	return errors.New(`use 2025-03-14T09:26:53Z, or "2025-03-14 09:26" for a time in the log's zone`)
}

// addUIFlag adds --ui. Without it, the UI's links are empty.
func addUIFlag(cmd *cobra.Command) *jaeger.UI {
	ui := new(jaeger.UI)
	cmd.Flags().Var(ui, "ui", "`URL` of a Jaeger UI to link traces to, as http://localhost:16686")
	return ui
}
