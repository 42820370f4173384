package k8s

import (
	"regexp"
	"slices"
)

// Signs is the table of signs. The first row that matches a line wins.
var Signs = slices.Concat(
	firstSigns,
	[]Sign{{
		ID: SignOther, Program: Kubernetes | Etcd | Kine | Systemd, Role: Symptom, Harm: Minor,
		Title:   "an error that klogspan does not know was logged",
		Next:    "Read the lines around the first one.",
		Example: `E0312 09:14:07.120455       1 tally.go:88] could not balance the tally sheet`,
	}},
)

type texts = []string

func patterns(expressions ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(expressions))
	for i, expression := range expressions {
		compiled[i] = regexp.MustCompile(expression)
	}
	return compiled
}
