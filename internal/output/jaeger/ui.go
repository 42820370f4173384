// Package jaeger makes links into a Jaeger UI.
package jaeger

import (
	"errors"
	"net/url"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/trace"
)

// A UI is the address of a Jaeger UI, and a flag's value. The zero UI gives empty links.
type UI struct{ base *url.URL }

// Set takes an http or https URL, which may have a path.
func (ui *UI) Set(text string) error {
	base, err := url.Parse(text)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return errors.New("use a URL such as http://localhost:16686")
	}
	// Links end up in reports that are passed around, so a password stays out.
	ui.base = &url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path}
	return nil
}

// Type names the value in a command's help.
func (ui *UI) Type() string { return "URL" }

// String returns the address, or "" if there is none.
func (ui *UI) String() string {
	if ui.base == nil {
		return ""
	}
	return ui.base.String()
}

// Trace returns the link to one trace.
func (ui *UI) Trace(id trace.TraceID) string {
	if ui.base == nil {
		return ""
	}
	return ui.base.JoinPath("trace", id.String()).String()
}

// Search returns the link to a service's traces between two times. Jaeger's own
// default is the last hour, which finds nothing of an old log.
func (ui *UI) Search(service string, start, end time.Time) string {
	if ui.base == nil {
		return ""
	}
	link := ui.base.JoinPath("search")
	link.RawQuery = url.Values{
		"service":  {service},
		"start":    {strconv.FormatInt(start.Add(-time.Minute).UnixMicro(), 10)},
		"end":      {strconv.FormatInt(end.Add(time.Minute).UnixMicro(), 10)},
		"lookback": {"custom"},
		"limit":    {"200"},
	}.Encode()
	return link.String()
}
