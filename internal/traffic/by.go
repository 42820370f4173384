package traffic

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A Key is something that requests can be grouped and filtered by.
type Key string

// The keys. Users' scripts depend on their spelling.
const (
	User      Key = "user"
	Client    Key = "client" // the user, and then the agent
	Agent     Key = "agent"
	Request   Key = "request" // the verb and the resource
	Verb      Key = "verb"
	Resource  Key = "resource"
	Group     Key = "group"
	Namespace Key = "namespace"
	Status    Key = "status"
	Priority  Key = "priority"
	Paging    Key = "paging"
	Server    Key = "server"
)

// Sender is the one name of a client: its user, or else its agent. It is not among Keys.
const Sender Key = "sender"

// Keys lists those that a user can ask for.
var Keys = []Key{User, Client, Agent, Request, Verb, Resource, Group, Namespace, Status, Priority, Paging, Server}

// The values of Paging. It is empty unless the request is a LIST.
const (
	Unpaginated = "unpaginated"
	Paginated   = "paginated"
)

// ParseKey reads a key's name.
func ParseKey(name string) (Key, error) {
	key := Key(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(Keys, key) {
		return "", fmt.Errorf("%q is not a key: use %s", name, List(Keys))
	}
	return key, nil
}

// List joins names with commas.
func List[T ~string](names []T) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ", ")
}

// Of returns the key's value for a kind of request to a server. It is empty
// where the log does not say.
func (key Key) Of(k *spans.RequestKind, server string) string {
	switch key {
	case User:
		return k.User
	case Client:
		if k.User == Others {
			return Others
		}
		return model.ClientName(k.User, k.Agent, k.Address)
	case Sender:
		return model.Client{User: k.User, Agent: k.Agent, Address: k.Address}.Name()
	case Agent:
		return model.AgentName(k.Agent)
	case Request:
		return RequestName(k)
	case Verb:
		return k.Verb
	case Resource:
		return withSubresource(k.Resource, k)
	case Group:
		return k.Group
	case Namespace:
		return k.Namespace
	case Status:
		if k.Status != 0 {
			return strconv.Itoa(k.Status)
		}
	case Priority:
		return k.PriorityLevel
	case Paging:
		if k.Unpaginated {
			return Unpaginated
		}
		if k.Verb == "LIST" {
			return Paginated
		}
	case Server:
		return server
	}
	return ""
}

// RequestName returns "LIST pods" or "PUT widgets.example.com/status". It leaves
// out the API groups that every cluster has.
func RequestName(k *spans.RequestKind) string {
	switch {
	case !IsResource(k) && k.Group != "":
		return k.Verb + " " + k.Resource + "/" + k.Group
	case isBuiltIn(k.Group):
		return k.Verb + " " + withSubresource(k.Resource, k)
	}
	return k.Verb + " " + withSubresource(k.Resource+"."+k.Group, k)
}

// IsResource is false of paths such as /readyz.
func IsResource(k *spans.RequestKind) bool { return !strings.HasPrefix(k.Resource, "/") }

// The metrics groups are served by add-ons, and have their own "pods" and "nodes".
func isBuiltIn(group string) bool {
	isReserved := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	return isReserved && !strings.HasSuffix(group, "metrics.k8s.io")
}

func withSubresource(resource string, k *spans.RequestKind) string {
	if k.Subresource == "" {
		return resource
	}
	return resource + "/" + k.Subresource
}

// ServerNames names the apiserver behind each of a Store's logs, by Process: by
// its node if logs show that, or else by its instance.
func ServerNames(s *Store, logs []spans.Log) map[int]string {
	byProcess := map[int]spans.Log{}
	for _, log := range logs {
		byProcess[log.Process] = log
	}
	names := map[int]string{}
	for _, counted := range s.Logs() {
		log, isKnown := byProcess[counted.Process]
		if server, ok := byProcess[log.Server]; ok {
			log = server
		}
		if !isKnown {
			log.Resource = counted.Resource
		}
		instance, _ := log.Resource.Value(semconv.ServiceInstanceIDKey)
		names[counted.Process] = cmp.Or(log.Node, instance.AsString())
	}
	return names
}

// A Filter keeps the requests whose Key has a value that Matches.
type Filter struct {
	Key     Key
	Matches func(value string) bool
}

// Is returns the filter for exactly one value.
func Is(key Key, value string) Filter {
	return Filter{key, func(other string) bool { return other == value }}
}

// ParseFilter reads KEY=VALUE or KEY!=VALUE. Case is ignored, a comma parts
// alternatives, * stands for any text, and a status may be written as 5xx.
func ParseFilter(text string) (Filter, error) {
	name, values, found := strings.Cut(text, "=")
	if !found {
		return Filter{}, fmt.Errorf("%q has no value: write KEY=VALUE or KEY!=VALUE, as in verb=list", text)
	}
	name, negated := strings.CutSuffix(name, "!")
	key, err := ParseKey(name)
	if err != nil {
		return Filter{}, err
	}
	pattern := strings.NewReplacer(`\*`, ".*", ",", "|").Replace(regexp.QuoteMeta(values))
	if key == Status {
		pattern = strings.ReplaceAll(strings.ToLower(pattern), "x", ".")
	}
	matcher, err := regexp.Compile("(?is)^(?:" + pattern + ")$")
	if err != nil {
		return Filter{}, fmt.Errorf("the value of %s is not valid text", key)
	}
	return Filter{key, func(value string) bool { return matcher.MatchString(value) != negated }}, nil
}
