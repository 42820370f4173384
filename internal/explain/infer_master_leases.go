package explain

import "github.com/klogspan/klogspan/spans"

// inferMasterLeases blames storage for all of the apiserver's update of its own
// endpoint lease, which passes no admission. No other write has this type.
func inferMasterLeases(s *scene) {
	for _, op := range s.slow {
		if op.role == rolePart && op.kind == "*v1.Endpoints" {
			op.infer(op.interval, spans.ClassStorage, CauseStorage)
		}
	}
}
