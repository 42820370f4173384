package once

// Before 1.22 an httplog line has no audit ID. But an audit policy chooses
// requests by their kind, so a line is left to the audit log if that has a
// request of the same kind in the window, from what may be the same server.

// A likeness is what both kinds of log say about a request.
type likeness struct {
	server                                               int
	agent, verb, group, resource, subresource, namespace string
}

// likenesses counts the kinds in the window's audit batches. It is nil until a
// line needs it.
type likenesses map[likeness]int

func (k *kind) likeness(server int) likeness {
	return likeness{server, k.Agent, k.Verb, k.Group, k.Resource, k.Subresource, k.Namespace}
}

func (l likenesses) add(b *heldBatch)    { l.change(b, 1) }
func (l likenesses) remove(b *heldBatch) { l.change(b, -1) }

func (l likenesses) change(b *heldBatch, by int) {
	if l == nil || b.Log.side() != inAudit {
		return
	}
	for i := range b.kinds {
		key := b.kinds[i].likeness(b.Log.Server)
		l[key] += by
		if l[key] == 0 {
			delete(l, key)
		}
	}
}

// isAudited reports whether an audit log has requests like those of an httplog kind.
func (w *Window) isAudited(k *kind) bool {
	if w.alike == nil {
		w.alike = likenesses{}
		for _, b := range w.batches {
			w.alike.add(b)
		}
	}
	const unknownServer = 0
	return len(w.alike) > 0 && w.alike[k.likeness(k.log.Process)]+w.alike[k.likeness(unknownServer)] > 0
}
