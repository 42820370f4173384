// Package rules turns the facts about one cluster into findings: episodes of
// symptoms, with who was hit. It does not say what is to blame for them;
// package causes does.
//
// It works in three steps. NewScene follows the engine's links, works out where
// each slow request's time went, and tells each program's lives apart. Then the
// operations that are nobody's victims are set aside. Then each rule reads the
// scene and returns findings. No rule changes the scene or sees another's
// findings, except where Find passes them.
package rules

import (
	"slices"

	"github.com/klogspan/klogspan/internal/explain/internal/list"
)

// waitRules look at the slow operations of the whole cluster, since one stall
// holds requests on every server.
var waitRules = []func(*Scene, []*Op) []*Finding{
	findStalls, findSlowWebhooks, findSlowConversions, findSlowAggregated, findSlowResponses,
	findQueueing, findSlowAuth, findSlowEncryption, findSlowUploads, findUnready,
}

// programRules make findings that are each about one program.
var programRules = []func(*Scene) []*Finding{
	findLoops, findFailedStarts, findSlowStarts, findKills, findStops, findDowntime,
	findErrors, findFailedRequests, findRefusals, findSilences,
}

// Find runs every rule.
func Find(s *Scene) []*Finding {
	findings, ops := setAside(s)

	var slow []*Finding
	for _, find := range waitRules {
		slow = append(slow, find(s, ops)...)
	}
	// These two take what the rules before them did not account for.
	slow = append(slow, findOtherBlocks(s, ops)...)
	slow = append(slow, findUnexplained(s, ops, slow)...)
	for _, f := range slow {
		noteFailures(s, f)
		noteLeases(f)
	}

	// What etcd's log shows outside the stalls.
	findings = slices.Concat(findings, slow, findStoreWarnings(s, slow))
	for _, find := range programRules {
		findings = append(findings, find(s)...)
	}
	for _, f := range findings {
		f.finish(s.Name)
	}
	return findings
}

// setAside reports the operations that are nobody's victims, and returns the others.
func setAside(s *Scene) (findings []*Finding, rest []*Op) {
	warmUps, rest := list.Split(s.Ops, s.isWarmUp)
	firsts, rest := list.Split(rest, isFirstCreate)
	blips, rest := s.splitBlips(rest)
	own, rest := list.Split(rest, s.isFlooding)
	return slices.Concat(reportStreams(s.Streams), reportWarmUps(warmUps), reportFirstCreates(firsts),
		reportBlips(blips), reportFloods(s, own, rest)), rest
}
