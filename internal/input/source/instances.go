package source

import (
	"path"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
)

// A namer describes the files of one run, and gives different logs different
// instances: a/apiserver and b/apiserver rather than apiserver twice.
type namer struct {
	// owners maps an instance to the log that may have it, or to "" if several want it.
	owners map[string]string
}

// newNamer returns a namer for the paths that are known in advance. One that turns
// up later, as in an archive, takes the shortest name that is still free.
func newNamer(paths []string) *namer {
	n := &namer{owners: map[string]string{}}
	for _, name := range paths {
		src := Describe(name)
		for _, instance := range instancesFor(src) {
			if owner, wanted := n.owners[instance]; !wanted {
				n.owners[instance] = src.Log
			} else if owner != src.Log {
				n.owners[instance] = ""
			}
		}
	}
	return n
}

// describe is Describe, with an Instance that no other log has.
func (n *namer) describe(name string) converter.Source {
	src := Describe(name)
	for _, instance := range instancesFor(src) {
		src.Instance = instance
		if owner, wanted := n.owners[instance]; !wanted || owner == src.Log {
			n.owners[instance] = src.Log
			break
		}
	}
	return src
}

// instancesFor lists the names that a log could go by, shortest first. A pod or
// node has one already, which its logs are meant to share.
func instancesFor(src converter.Source) []string {
	set := attribute.NewSet(src.Resource...)
	if set.HasValue(semconv.K8SPodNameKey) || set.HasValue(semconv.K8SNodeNameKey) {
		return nil
	}
	names := []string{src.Instance}
	folders := strings.FieldsFunc(path.Dir(src.Log), func(r rune) bool { return r == '/' })
	for i := len(folders) - 1; i >= 0; i-- {
		names = append(names, folders[i]+"/"+names[len(names)-1])
	}
	return append(names, path.Base(src.Log), src.Log) // x.log beside x.txt
}
