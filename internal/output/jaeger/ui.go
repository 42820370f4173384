// Package jaeger makes links into a Jaeger UI, and keeps imports apart there.
package jaeger

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/trace"
)

// A UI is the address of a Jaeger UI, and a flag's value. The zero UI gives empty links.
type UI struct {
	base *url.URL
	// Import is the one that links lead into.
	Import Import
}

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
	return ui.base.JoinPath("trace", ui.Import.traceID(id).String()).String()
}

// Search returns the link to a service's traces between two times. Jaeger's own
// default is the last hour, which finds nothing of an old log.
func (ui *UI) Search(service string, start, end time.Time) string {
	if ui.base == nil {
		return ""
	}
	query := url.Values{
		"service":  {service},
		"start":    {strconv.FormatInt(start.Add(-time.Minute).UnixMicro(), 10)},
		"end":      {strconv.FormatInt(end.Add(time.Minute).UnixMicro(), 10)},
		"lookback": {"custom"},
		"limit":    {"200"},
	}
	if ui.Import != "" {
		query.Set("tags", fmt.Sprintf(`{"%s":"%s"}`, keyImport, ui.Import))
	}
	link := ui.base.JoinPath("search")
	link.RawQuery = query.Encode()
	return link.String()
}
