package anonymize

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// ownSpanNames are those that klogspan makes up.
var ownSpanNames = []string{
	model.Startup, model.Configure, model.InstallAPIs, model.BecomeReady, model.SyncCRDs, model.FlowControl,
	model.Shutdown, model.ShutdownDelay, model.ShutdownHooks, model.DrainRequests, model.StopControllers, model.FinishShutdown,
	model.WebhookFailed, model.RequestTimedOut, model.Panic, model.Fatal, model.LeaseRenewalFailed, model.LeaderElectionLost,
	model.RegisterAPIs, model.AfterStartup, model.ServicesAndQuotas, model.RequestErrors, model.EtcdErrors,
	model.HealthCheckFailed, model.OtherErrors,
	model.EtcdRange, model.EtcdTxn, model.EtcdReadIndex, model.EtcdFdatasync, model.EtcdHeartbeat, model.EtcdElection, model.KineSlowSQL,
}

func (s subject) spanName(span *spans.Span) string {
	// The name of a request or a storage call ends in its resource.
	resource := model.ResourceOf(span)
	lead, target, found := strings.Cut(span.Name+"/", " "+resource+"/")
	if resource == "" || !found {
		return s.name(span.Name)
	}
	name := s.name(lead) + " " + s.resource(resource)
	if target != "" {
		name += "/" + s.subresource(strings.TrimSuffix(target, "/"))
	}
	return name
}

// name takes the name of a span or a phase.
func (a *Anonymizer) name(text string) string {
	if slices.Contains(ownSpanNames, text) || k8s.SignByID(strings.ReplaceAll(text, " ", "-")) != nil {
		return text
	}
	if group, ok := strings.CutPrefix(text, model.InstallGroup); ok {
		return model.InstallGroup + a.group(group)
	}
	if cache, ok := strings.CutPrefix(text, model.SyncCaches); ok {
		return model.SyncCaches + a.words(cache)
	}
	return a.printedName(text)
}

// printedName keeps the start of a block's or a step's name, by which its meaning
// is looked up, for as long as that is in Kubernetes' words.
func (a *Anonymizer) printedName(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		if !strings.Contains(word, "/") && a.inOwnWords(word) {
			continue
		}
		rest := strings.Join(words[i:], " ")
		if strings.HasPrefix(rest, "/") { // Before 1.16 a request's URL is part of its name.
			rest = a.urlPath(rest)
		} else {
			rest = a.text(rest)
		}
		return strings.Join(append(words[:i], rest), " ")
	}
	return text
}

func (s subject) errorText(text string) string {
	if text == "" || text == "<nil>" {
		return text
	}
	what := "error"
	if errorType := k8s.ErrorType(text); errorType != k8s.ErrorOther {
		what = "error (" + errorType + ")"
	}
	// A request's error starts with its status.
	code, _ := strconv.Atoi(s.value(semconv.ErrorTypeKey))
	status := fmt.Sprint(code, " ", http.StatusText(code))
	if text == status {
		return text
	}
	if strings.HasPrefix(text, status+":") {
		what = status
	}
	return s.freeText(text, what)
}

// freeText replaces a message with the title of its sign. If it has none, only
// what it is and a pseudonym are left, which the user can look up. Views quote the
// result, so brackets show that it is not the log's own words.
func (s subject) freeText(text, what string) string {
	if text == "" {
		return ""
	}
	if s.sign == nil || s.sign.ID == k8s.SignOther || s.sign.Title == "" {
		return "[" + what + ", " + s.text(text) + "]"
	}
	fields := map[string]string{}
	for _, kv := range s.attrs {
		field, isField := strings.CutPrefix(string(kv.Key), spans.FieldPrefix)
		if kv.Key == model.KeyCulprit {
			field, isField = "culprit", true
		}
		if isField && strings.Contains(s.sign.Title, "{"+field) && rules[kv.Key] != nil {
			fields[field] = rules[kv.Key](s, kv.Value.String())
		}
	}
	title, _, _ := s.sign.Words(fields)
	return "[" + title + "]"
}

// text takes what has no rule of its own.
func (a *Anonymizer) text(text string) string { return a.pseudonym(kindText, text) }

// words takes a name that a program's authors chose, such as a flag's or a health check's.
func (a *Anonymizer) words(text string) string {
	if a.inOwnWords(text) {
		return text
	}
	return a.text(text)
}

// inOwnWords remembers its answers, as the same few names are on every span.
func (a *Anonymizer) inOwnWords(text string) bool {
	if len(text) > maxNameLength {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	own, known := a.ownWords[text]
	if known {
		return own
	}
	if len(a.ownWords) == maxRecent {
		clear(a.ownWords)
	}
	own = k8s.InOwnWords(text)
	a.ownWords[strings.Clone(text)] = own
	return own
}
