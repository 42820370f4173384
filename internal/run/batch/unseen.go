package batch

import (
	"cmp"
	"slices"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// maxUnseen is how many unseen logs are named. One more entry counts the rest.
const maxUnseen = 1000

// unseen gathers the logs that a verdict cannot speak for.
type unseen struct {
	named []model.Unseen
	more  int
}

// add takes a file, and reads from its path whose log it is.
func (u *unseen) add(why model.UnseenWhy, file, reason string) {
	log := model.Unseen{Why: why, Name: file, Reason: reason}
	for _, kv := range source.Describe(file).Resource {
		switch kv.Key {
		case semconv.ServiceNameKey:
			log.Service = kv.Value.AsString()
		case semconv.K8SNodeNameKey:
			log.Node = kv.Value.AsString()
		case semconv.K8SPodNameKey:
			log.Node = k8s.NodeOfPod(kv.Value.AsString())
		}
	}
	u.append(log)
}

func (u *unseen) append(log model.Unseen) {
	if len(u.named) == maxUnseen {
		u.more++
		return
	}
	u.named = append(u.named, log)
}

// list is in a fixed order, whichever file was read first.
func (u *unseen) list() []model.Unseen {
	list := slices.SortedFunc(slices.Values(u.named), func(a, b model.Unseen) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Reason, b.Reason))
	})
	if u.more > 0 {
		list = append(list, model.Unseen{Why: model.Unreadable, Name: term.Count(u.more, "more input"), Reason: "name fewer files to see them"})
	}
	return list
}
