// Package explain says what was slow in a log, and why. A Collector boils
// traces down to facts, and rules turn the facts into findings. Package render
// writes them out.
package explain

import "github.com/klogspan/klogspan/spans"

// A Collector keeps a few facts about each trace, and never the trace itself.
// The zero value is ready to use. It is not safe for concurrent use.
type Collector struct{}

// Add takes the next trace. They may come in any order.
func (c *Collector) Add(t *spans.Trace) {}

// Result runs the rules. Call it once, after the last Add.
func (c *Collector) Result() *Result { return &Result{} }
