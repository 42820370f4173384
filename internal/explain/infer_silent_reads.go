package explain

import (
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// serializeThreshold is how long the writing of a response must take to be printed.
const serializeThreshold = 5 * time.Second

// inferSilentReads explains reads by what their blocks leave out. A read prints
// a step once storage has answered, so a block with no step is a read that
// storage failed. From 1.32 the writing of the response is hidden too, whereas
// a storage call would be printed at 500 ms: there, a silent list was being written.
func inferSilentReads(s *scene) {
	for _, op := range s.slow {
		if op.role != roleRequest || !op.isRead() || !op.hasBlock() || op.incomplete {
			continue
		}
		silent := op.unexplainedInHandler()
		minor := k8s.MinorVersion(op.version)
		mayHideResponse := (minor >= 32 || minor == 0 && op.hasAuditID) && silent.lost < serializeThreshold+halfSecond
		switch {
		case mayHideResponse && op.verb == "LIST" && !op.failed && silent.lost >= 2*halfSecond:
			op.infer(op.handler, spans.ClassResponse, CauseResponse)
		case !mayHideResponse && op.stepless:
			op.infer(op.handler, spans.ClassStorage, CauseStorage)
		}
	}
}

// unexplainedInHandler leaves out the time before a request's block began, when
// it had not yet reached admission or storage.
func (op *operation) unexplainedInHandler() wait {
	return op.waitIn(func(s stretch) bool {
		return unexplained(s) && (op.handler == interval{} || s.end > op.handler.start)
	})
}
