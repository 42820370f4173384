package causes

import "github.com/klogspan/klogspan/internal/explain/internal/say"

// Headline returns the Title as a heading.
func (d *Diagnosis) Headline() string { return say.Capital(d.Title) }
