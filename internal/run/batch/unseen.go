package batch

import (
	"cmp"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/anonymize"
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
	// containers holds the logs of a control plane's containers, by Source.Log. The
	// value is one of a log's files while none has had a known line, and then "".
	containers map[string]string
}

const (
	noKnownLines = "no klog, audit or etcd lines found"
	isEmpty      = "is empty"
)

// noteFile keeps track of files that nobody named, but whose path shows that they
// must be logs.
func (u *unseen) noteFile(src converter.Source, recognised bool) {
	ofControlPlane := func(kv attribute.KeyValue) bool {
		return kv.Key == semconv.K8SContainerNameKey && k8s.IsControlPlane(kv.Value.AsString())
	}
	if !slices.ContainsFunc(src.Resource, ofControlPlane) {
		return
	}
	if u.containers == nil {
		u.containers = map[string]string{}
	}
	file, seen := u.containers[src.Log]
	switch {
	case recognised:
		u.containers[src.Log] = ""
	case !seen || src.Name < file:
		u.containers[src.Log] = src.Name
	}
}

// unseenFile reads from a file's path whose log it is.
func unseenFile(why model.UnseenWhy, file, reason string) model.Unseen {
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
	return log
}

func (u *unseen) add(log model.Unseen) {
	if len(u.named) == maxUnseen {
		u.more++
		return
	}
	u.named = append(u.named, log)
}

// list is in a fixed order, whichever file was read first.
func (u *unseen) list(anonymizer *anonymize.Anonymizer) []model.Unseen {
	for _, file := range u.containers {
		if file != "" {
			u.add(unseenFile(model.Skipped, file, noKnownLines))
		}
	}
	for i, log := range u.named {
		u.named[i] = anonymizer.Unseen(log)
	}
	list := slices.SortedFunc(slices.Values(u.named), func(a, b model.Unseen) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Reason, b.Reason))
	})
	list = slices.Compact(list)
	if u.more > 0 {
		list = append(list, model.Unseen{Why: model.Unreadable, Name: term.Count(u.more, "more input"), Reason: "name fewer files to see them"})
	}
	return list
}
