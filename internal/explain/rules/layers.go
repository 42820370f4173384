package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// This file has the rules that report time which went to one layer of the apiserver.

// delayed words a finding as "subject delayed some requests".
func (f *Finding) delayed(subject string) string {
	return fmt.Sprintf("%s %sdelayed %s by %s.", subject, f.Basis.Probably(), CountVictims(f.Waits), UpTo(f.Waits))
}

func findSlowEncryption(_ *Scene, ops []*Op) []*Finding {
	return perRun(waitsFor(ops, CauseEncryption), noTopic, limit.Noticeable, func(waits []Wait) *Finding {
		f := ofWaits(SlowEncryption, CauseEncryption, "Slow encryption", waits)
		f.Summary = f.delayed("Encrypting or decrypting stored objects")
		f.Next = "If a KMS plugin is set up, check it and its key service: `apiserver_envelope_encryption_kms_operations_latency_seconds`. " +
			"With a local key, check the apiserver's CPU."
		return f
	})
}

func findSlowUploads(_ *Scene, ops []*Op) []*Finding {
	return perRun(waitsFor(ops, CauseUpload), Client, limit.Noticeable, func(waits []Wait) *Finding {
		f := ofWaits(SlowUpload, CauseUpload, "Slow upload", waits)
		f.Summary, f.Culprit = f.delayed("Waiting for request bodies"), waits[0].Op.culprit()
		f.Next = "Check the network between this client and the apiserver, with any proxy or load balancer, and the client's CPU."
		return f
	})
}

func findSlowAggregated(s *Scene, ops []*Op) []*Finding {
	return perRun(waitsFor(ops, CauseAggregated), func(w Wait) string { return w.Op.Group }, limit.SameOutage, func(waits []Wait) *Finding {
		group := waits[0].Op.Group
		f := ofWaits(SlowAggregated, CauseAggregated, "Slow aggregated API", waits)
		f.Culprit = cmp.Or(s.Aggregated[group], group)
		f.Calls = list.Map(f.Waits, Lost)
		f.Summary = f.delayed("The aggregated API " + f.Culprit)
		f.say("Another server answers that API group; the apiserver only passes its requests on.")
		return f
	})
}

// findUnready reports requests that a server refused because it had not finished starting.
func findUnready(_ *Scene, ops []*Op) []*Finding {
	return perRun(waitsFor(ops, CauseStartup), noTopic, limit.SameOutage, func(waits []Wait) *Finding {
		f := ofWaits(NotReady, CauseStartup, "Not ready", waits)
		f.Summary = fmt.Sprintf("The apiserver had not finished starting: its caches were still loading, and it refused %s after %s.", CountVictims(waits), UpTo(waits))
		f.Next, f.Command = checkReadiness, showReadiness
		return f
	})
}

const (
	checkReadiness = "See which checks are pending. Then search the apiserver's log for `failed to list`, which names a resource that cannot be read."
	showReadiness  = "kubectl get --raw '/readyz?verbose'"
)

func findSlowAuth(_ *Scene, ops []*Op) []*Finding {
	return perRun(waitsFor(ops, CauseAuth), authLayer, limit.Noticeable, func(waits []Wait) *Finding {
		layer := authLayer(waits[0])
		f := ofWaits(SlowAuth, CauseAuth, "Slow "+layer, waits)
		f.Summary = f.delayed(say.Capital(layer))
		f.Next = "Check the authorization webhook (`--authorization-webhook-config-file` or `--authorization-config`) and how long its answers are cached."
		if layer == "authentication" {
			f.Next = "Check the token webhook (`--authentication-token-webhook-config-file`) or the OIDC issuer, and `authentication_duration_seconds`."
		}
		return f
	})
}

// authLayer returns "authentication", "impersonation" or "authorization".
func authLayer(w Wait) string {
	layers := list.Where(w.Op.Latencies, func(l model.Latency) bool { return l.Class == spans.ClassAuth })
	if len(layers) == 0 {
		return "auth"
	}
	return list.Greatest(layers, func(l model.Latency) time.Duration { return l.Duration }).Layer
}

// findSlowResponses reports large lists and slow readers, by client.
func findSlowResponses(_ *Scene, ops []*Op) []*Finding {
	return perRun(waitsFor(ops, CauseResponse), Client, limit.Noticeable, slowResponse)
}

func slowResponse(waits []Wait) *Finding {
	f := ofWaits(SlowResponse, CauseResponse, "Slow response", waits)
	worst := f.worst()
	op := worst.Op
	if op.IsList() && IsLarge(op.Items, op.Size) {
		f.Title = "Large list"
	}
	f.Culprit = op.culprit()
	f.Summary = SumResponses(waits, f.Basis.Probably()) + "."

	it := say.Plural(len(waits), "It", "The slowest")
	if op.Size > 0 {
		f.say("%s was %s, sent at %s/s.", it, say.Bulk(op.Items, op.Size), term.Bytes(int64(float64(op.Size)/worst.Lost.Seconds())))
	} else if op.Items > 0 {
		f.say("%s held %s.", it, say.Bulk(op.Items, 0))
	}
	writing := op.waitIn(func(s Stretch) bool { return s.Class.Name() == spans.ClassResponse })
	switch {
	case worst.Inferred:
		f.say("The block has no step for this time. A slow storage call would have been printed, which leaves the response.")
	case writing.Lost < worst.Lost/2:
		f.say("The time went to copying, filtering and encoding in the apiserver, not to storage.")
	default:
		f.say("The time went to encoding and to waiting for the client to read, not to storage.")
	}
	f.Next = "Check the client's CPU and network. Have it page (`limit=500`), use selectors, or watch through an informer."
	if op.Verb == "WATCH" { // a streaming list, which is an informer's already
		f.Next = "Check the client's CPU and network. Narrow what it watches with a namespace or selectors."
	}
	return f
}

// SumResponses words one client's slow responses.
func SumResponses(waits []Wait, probably string) string {
	return fmt.Sprintf("Sending %s (%s) to %s %stook %s", term.Count(len(waits), "response"), kindsOf(waits),
		cmp.Or(waits[0].Op.Client, "a client"), probably, UpTo(waits))
}

// culprit names the client as a diagnosis does.
func (op *Op) culprit() string { return culpritOf(op.User, op.Agent) }

// culpritOf returns the user, or failing that an agent that says who it is. The
// default agents of libraries and tools are shared by many clients.
func culpritOf(user, agent string) string {
	if user != "" {
		return user
	}
	switch agent {
	case "manager", "main", "Go-http-client", "kubectl", "curl", "Mozilla", "python-requests", "OpenAPI-Generator", "okhttp", "fabric8-kubernetes-client":
		return ""
	}
	return agent
}
