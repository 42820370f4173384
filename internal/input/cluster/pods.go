package cluster

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
)

// maxPods is five components on twenty nodes. Each log holds a file open.
const maxPods = 100

// A pod holds the few fields of a v1.Pod that are needed.
type pod struct {
	Metadata struct{ Namespace, Name, UID string }
	Spec     struct {
		NodeName   string
		Containers []container
		Volumes    []struct {
			Name     string
			HostPath struct{ Path string }
		}
	}
	Status struct{ ContainerStatuses []containerStatus }
}

type container struct {
	Name, Image   string
	Command, Args []string
	VolumeMounts  []struct{ Name, MountPath, SubPath string }
}

type containerStatus struct {
	Name             string
	RestartCount     int
	State, LastState struct {
		Waiting    *struct{}
		Terminated *struct{ FinishedAt time.Time }
	}
}

// A place is a namespace in which a control plane's pods may be, with their labels.
type place struct{ namespace, selector string }

// layouts are tried in order, until one has pods. A selector keeps the list
// short where a namespace also has a pod for every node.
var layouts = [][]place{
	{{"kube-system", "component in (" + componentNames() + ")"}}, // kubeadm, kind, minikube and RKE2
	{{"kube-system", "k8s-app in (" + componentNames() + ")"}},   // kOps and Talos
	{{"openshift-kube-apiserver", ""}, {"openshift-etcd", ""}, {"openshift-kube-scheduler", ""}, {"openshift-kube-controller-manager", ""}},
}

func componentNames() string {
	var names []string
	for _, c := range k8s.Components {
		if c.ControlPlane && !c.Shared {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, ",")
}

// findPods returns the control plane's pods, each with only its main containers.
func (f *fetcher) findPods(ctx context.Context) ([]pod, error) {
	var version struct{ GitVersion string }
	err := f.client.getJSON(ctx, query{path: "/version"}, &version)
	if err != nil && statusOf(err) != http.StatusForbidden {
		return nil, f.noAPI(err)
	}
	f.client.target.version = version.GitVersion

	var forbidden error
	for i, layout := range layouts {
		pods, failures := f.listLayout(ctx, layout)
		if slices.ContainsFunc(pods, pod.isCore) {
			return f.accept(pods, layout, failures), nil
		}
		for _, at := range layout {
			err := failures[at]
			switch {
			case err == nil:
			case statusOf(err) != http.StatusForbidden:
				return nil, f.noAPI(err)
			case i == 0: // Other layouts' namespaces are forbidden wherever they do not exist.
				forbidden = err
			}
		}
	}
	return nil, f.noPods(forbidden)
}

// listLayout stops at the first failure that shows the apiserver to be in trouble,
// unless it has found pods by then.
func (f *fetcher) listLayout(ctx context.Context, layout []place) (pods []pod, failures map[place]error) {
	failures = map[place]error{}
	for _, at := range layout {
		found, err := f.list(ctx, at)
		pods, failures[at] = append(pods, found...), err
		if err != nil && statusOf(err) != http.StatusForbidden && len(pods) == 0 {
			break
		}
	}
	return pods, failures
}

func (f *fetcher) list(ctx context.Context, at place) ([]pod, error) {
	// Resource version 0 is served from the apiserver's cache, and costs etcd nothing.
	params := url.Values{"resourceVersion": {"0"}}
	if at.selector != "" {
		params.Set("labelSelector", at.selector)
	}
	var list struct{ Items []pod }
	if err := f.client.getJSON(ctx, query{path: "/api/v1/namespaces/" + at.namespace + "/pods", params: params}, &list); err != nil {
		return nil, err
	}
	var pods []pod
	for _, p := range list.Items {
		p.Spec.Containers = slices.DeleteFunc(p.Spec.Containers, func(c container) bool { return !k8s.IsControlPlane(c.Name) })
		if len(p.Spec.Containers) > 0 && p.hasValidNames() {
			pods = append(pods, p)
		}
	}
	return pods, nil
}

// accept returns the pods that will be read, and notes the places that could not be listed.
func (f *fetcher) accept(pods []pod, layout []place, failures map[place]error) []pod {
	missing := func(name string, err error) {
		f.progress.Logs.Add(1)
		f.finish(model.Unseen{Name: name}, err)
	}
	for _, at := range layout {
		if failures[at] != nil {
			missing("the pods in "+at.namespace, failures[at])
		}
	}
	// The apiservers come first, and are the last to be left out.
	slices.SortStableFunc(pods, func(a, b pod) int { return a.rank() - b.rank() })
	if len(pods) > maxPods {
		missing(fmt.Sprintf("%d more pods", len(pods)-maxPods), fmt.Errorf("only %d are read", maxPods))
		pods = pods[:maxPods]
	}
	return pods
}

func (p pod) rank() int {
	return slices.IndexFunc(k8s.Components, func(c k8s.Component) bool { return c.Name == p.Spec.Containers[0].Name })
}

// isCore is false of a cloud controller manager, which hosted clusters run as a pod too.
func (p pod) isCore() bool {
	return slices.ContainsFunc(p.Spec.Containers, func(c container) bool { return c.Name != k8s.ServiceCloudControllerManager })
}

var objectName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

// hasValidNames is false of a pod that is on no node yet. The names go into URLs and a bundle's paths.
func (p pod) hasValidNames() bool {
	names := []string{p.Metadata.Namespace, p.Metadata.Name, p.Metadata.UID, p.Spec.NodeName}
	return !slices.ContainsFunc(names, func(name string) bool { return !objectName.MatchString(name) })
}

// folder is where a container's logs go in a bundle: as on the node, below its name.
func (p pod) folder(container string) string {
	return path.Join("nodes", p.Spec.NodeName, "pods", p.Metadata.Namespace+"_"+p.Metadata.Name+"_"+p.Metadata.UID, container)
}

func (p pod) statusOf(container string) containerStatus {
	for _, status := range p.Status.ContainerStatuses {
		if status.Name == container {
			return status
		}
	}
	return containerStatus{}
}
