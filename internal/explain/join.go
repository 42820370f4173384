package explain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/spans"
)

const (
	// printSlack allows for clocks that are cut to the millisecond, and for a
	// block that outlives its request by a moment.
	printSlack = 20 * time.Millisecond
	// storageLead is the most by which a request starts before its storage call.
	storageLead = 100 * time.Millisecond
	// maxHosts bounds the search in a stall that holds thousands of requests.
	maxHosts = 500
)

// join folds together the traces that describe one request. Old versions give
// them no shared ID, so the match is by time and name.
func join(ops []*operation) []*operation {
	blockless := func(op *operation) bool { return !op.hasBlock() }
	isRequest := func(op *operation) bool { return op.role == roleRequest }
	fromHTTPLog := func(op *operation) bool { return isRequest(op) && op.user == "" && blockless(op) }
	fromAudit := func(op *operation) bool { return op.user != "" }
	bareBlock := func(op *operation) bool { return isRequest(op) && op.interval == op.handler }
	isWebhookCall := func(op *operation) bool { return op.role == rolePart && len(op.calls) > 0 }
	isStorageCall := func(op *operation) bool { return op.role == rolePart && len(op.calls) == 0 && op.name != "" }
	isHeadless := func(op *operation) bool { return op.role == rolePart && op.name == "" }

	// Storage calls go before webhook calls, which may run inside them.
	ops = absorb(ops, isRequest, isStorageCall, isPartOf)
	ops = absorb(ops, isRequest, isWebhookCall, isPartOf)
	ops = absorb(ops, isRequest, isHeadless, isPartOf)
	ops = absorb(ops, fromAudit, fromHTTPLog, func(host, guest *operation) bool {
		return isSameRequest(host, guest) && guest.start-host.start < printSlack && len(host.absorbed) == 0
	})
	return absorb(ops, blockless, bareBlock, func(host, guest *operation) bool {
		return isSameRequest(host, guest) && blockless(host)
	})
}

// absorb merges each guest into the host that fits it best, and returns what is left.
func absorb(ops []*operation, isHost, isGuest func(*operation) bool, fits func(host, guest *operation) bool) []*operation {
	hosts := newIndex(where(ops, isHost))
	return where(ops, func(guest *operation) bool {
		if !isGuest(guest) {
			return true
		}
		near := hosts.near(interval{guest.end - printSlack, guest.start + printSlack})
		near = where(near[max(0, len(near)-maxHosts):], func(host *operation) bool {
			return host.widen(printSlack, printSlack).contains(guest.interval) && fits(host, guest)
		})
		if len(near) == 0 {
			return true
		}
		// In a stall every request ends at once, so the start tells them apart best.
		misfit := func(host *operation) time.Duration {
			early, late := (guest.start - host.start).Abs(), (host.end - guest.end).Abs()
			if len(guest.calls) > 0 {
				return min(early, late)
			}
			return early + late
		}
		greatest(near, func(host *operation) time.Duration { return -misfit(host) }).merge(guest)
		return false
	})
}

func isSameRequest(host, guest *operation) bool {
	if host.hasAuditID && guest.hasAuditID {
		return host.trace == guest.trace
	}
	return host.path == guest.path && host.isRead() == guest.isRead()
}

func isPartOf(host, part *operation) bool {
	switch {
	case host.hasAuditID && part.hasAuditID:
		return host.trace == part.trace
	case !host.hasBlock() || host.server != part.server:
		return false
	case len(part.calls) > 0:
		repeat := slices.ContainsFunc(host.calls, func(c call) bool {
			return c.webhook == part.calls[0].webhook && c.shared(part.interval) > 0
		})
		return host.isWrite() && !repeat && (part.resource == "" || part.resource == host.resource)
	case part.name == "SerializeObject":
		return host.path == part.path
	}
	writes := strings.HasPrefix(part.name, "GuaranteedUpdate") || strings.HasPrefix(part.name, "Create")
	return (part.name == "" || writes == host.isWrite()) && part.start-host.handler.start <= storageLead &&
		(len(host.absorbed) == 0 || part.isList()) && isKindOf(part.kind, host.resource)
}

// isKindOf reports whether a Go type such as *core.Pod can be that of a resource.
func isKindOf(kind, resource string) bool {
	kind = strings.ToLower(kind[strings.LastIndexByte(kind, '.')+1:])
	return kind == "" || kind == "unstructured" || strings.HasPrefix(resource, kind[:len(kind)-1])
}

func (op *operation) merge(guest *operation) {
	for _, s := range guest.timeline {
		switch {
		case s.class == "":
		case s.cause == CauseWebhook:
			op.paint(s, func(stretch) bool { return true })
		default:
			op.paint(s, func(old stretch) bool { return old.class == "" || old.class == spans.ClassMixed })
		}
	}
	op.absorbed = append(append(op.absorbed, guest.spanKey), guest.absorbed...)
	op.calls = append(op.calls, guest.calls...)
	op.items, op.size = max(op.items, guest.items), max(op.size, guest.size)
	op.err, op.priorityLevel = cmp.Or(op.err, guest.err), cmp.Or(op.priorityLevel, guest.priorityLevel)
	op.failed = op.failed || op.status == 0 && guest.failed
	if len(op.latencies) == 0 {
		op.latencies = guest.latencies
	}
	if guest.role == roleRequest && guest.hasBlock() {
		op.setHandler(guest.handler)
		op.stepless, op.incomplete = guest.stepless, guest.incomplete
		op.process, op.file, op.line = guest.process, guest.file, guest.line
	}
}
