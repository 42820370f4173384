package anonymize

import (
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/klogspan/klogspan/internal/k8s"
)

// address takes a host with or without a port, and keeps the port.
func (a *Anonymizer) address(text string) string {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		return a.host(text)
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return a.pseudonym(kindAddress, text)
	}
	return net.JoinHostPort(a.host(host), port)
}

// ownHosts has etcd's default name for a member too.
var ownHosts = []string{"", "localhost", "default", "kubernetes", "kubernetes.default", "kubernetes.default.svc"}

// host takes an IP address, or the name of a node, an etcd member or a pod. They
// are one kind, since explain ties them together by equal names.
func (a *Anonymizer) host(text string) string {
	if ip, err := netip.ParseAddr(text); err == nil {
		return a.ip(ip)
	}
	if slices.Contains(ownHosts, text) || isComponent(text) {
		return text
	}
	if node := k8s.NodeOfPod(text); node != "" && len(text) <= maxNameLength {
		return strings.TrimSuffix(text, node) + a.host(node)
	}
	first, domain, _ := strings.Cut(text, ".")
	namespace, rest, _ := strings.Cut(domain, ".")
	switch {
	case domain == "":
		return a.pseudonym(kindHost, text)
	case rest == "svc" || strings.HasPrefix(rest, "svc."):
		return a.pseudonym(kindService, first) + "." + a.namespace(namespace) + ".svc"
	}
	// A node is often known by its first label alone too.
	return a.host(first) + "." + a.pseudonym(kindDomain, domain)
}

func (a *Anonymizer) ip(ip netip.Addr) string {
	ip = ip.WithZone("").Unmap()
	if ip.IsLoopback() || ip.IsUnspecified() {
		return ip.String()
	}
	return a.pseudonym(kindAddress, ip.String())
}

// instance takes a pod, a host, an address, or a file's stem with its folders.
func (a *Anonymizer) instance(text string) string {
	parts := strings.Split(text, "/")
	for i, part := range parts {
		isUsualStem := part == "audit" || part == "stdin" || isComponent(k8s.WithKubePrefix(part))
		if !isUsualStem {
			parts[i] = a.address(part)
		}
	}
	return strings.Join(parts, "/")
}

func isComponent(name string) bool { return k8s.ComponentNamed(name).Name != "" }

// service takes the name of a program, a container or a systemd unit.
func (a *Anonymizer) service(text string) string {
	if text == k8s.ServiceUnknown {
		return text
	}
	if usual := k8s.ServiceOfProgram(text); isComponent(usual) {
		return usual
	}
	return a.pseudonym(kindService, text)
}

// release is a version with the suffix of a public distribution. A private build's is cut off.
var release = regexp.MustCompile(`^v?\d{1,2}\.\d{1,3}(?:\.\d{1,3})?(?:-eks-[0-9a-f]{7}\b|-gke\.\d{1,8}\b|[+-]k3s\d\b|[+-]rke2r\d\b)?`)

func (a *Anonymizer) version(text string) string {
	version := release.FindString(text)
	if version == "" || strings.HasPrefix(text[len(version):], ".") { // Four numbers are an address.
		return a.text(text)
	}
	return version
}

// File returns the pseudonym of an input's name.
func (a *Anonymizer) File(name string) string {
	if a == nil || name == "stdin" {
		return name
	}
	return a.pseudonym(kindFile, name)
}

// path takes a file on a node.
func (a *Anonymizer) path(text string) string { return a.unlessOwn(k8s.OwnFiles, kindFile, text) }

func (a *Anonymizer) id(text string) string { return a.pseudonym(kindID, text) }

func (a *Anonymizer) unlessOwn(own k8s.NameSet, k kind, text string) string {
	if own[text] {
		return text
	}
	return a.pseudonym(k, text)
}
