package facts

import (
	"iter"
	"maps"

	"go.opentelemetry.io/otel/attribute"
)

// Processes yields the writer of every log, in no order.
func (s *Set) Processes() iter.Seq[*Process] { return maps.Values(s.processes) }

// Process returns the writer of a trace or a tally, or nil if the Set has not met it.
func (s *Set) Process(number int, resource attribute.Set) *Process {
	key := processKey{number: number}
	if number == 0 {
		key.resource = resource.Equivalent()
	}
	return s.processes[key]
}
