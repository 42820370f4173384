package cluster

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
)

const (
	// servedFolder is all that the kubelet serves of its node's files.
	servedFolder = "/var/log/"
	// openShiftAuditLog is set in a file there, and not by a flag.
	openShiftAuditLog = "/var/log/kube-apiserver/audit.log"
	// maxRotations bounds the requests and the open files for one node.
	maxRotations = 10
)

// auditTasks returns a task if the pod is an apiserver that writes an audit log to a file.
func (f *fetcher) auditTasks(p pod) []task {
	i := slices.IndexFunc(p.Spec.Containers, func(c container) bool { return c.Name == k8s.ServiceAPIServer })
	if i < 0 {
		return nil
	}
	inContainer := auditLogPath(p, p.Spec.Containers[i])
	if inContainer == "" {
		return nil
	}
	onNode, mounted := p.pathOnNode(p.Spec.Containers[i], inContainer)
	run := func(ctx context.Context) error {
		switch {
		case !mounted:
			return outOfReach("it is written inside the container; mount a hostPath below /var/log there")
		case !strings.HasPrefix(onNode, servedFolder) || !plainPath.MatchString(onNode):
			return outOfReach("the kubelet serves only /var/log; copy the file from the node, and name it beside a bundle from klogspan collect")
		}
		return f.fetchAudit(ctx, p, onNode)
	}
	log := model.Unseen{Name: p.Spec.NodeName + ":" + onNode, Service: k8s.ServiceAPIServer, Node: p.Spec.NodeName, Audit: true}
	return []task{{log: log, run: run}}
}

var (
	auditFlag = regexp.MustCompile(`--audit-log-path[= ]["']?([^\s"']+)`)
	plainPath = regexp.MustCompile(`^[\w./@+-]+$`)
)

// auditLogPath returns "" if there is no audit log, or it is among the container's own lines.
func auditLogPath(p pod, c container) string {
	// Some distributions wrap the command in a shell's.
	flags := auditFlag.FindAllStringSubmatch(strings.Join(slices.Concat(c.Command, c.Args), " "), -1)
	if len(flags) == 0 {
		if p.Metadata.Namespace == "openshift-kube-apiserver" {
			return openShiftAuditLog
		}
		return ""
	}
	file := flags[len(flags)-1][1]
	if file == "-" || strings.HasPrefix(file, "/dev/") {
		return ""
	}
	return path.Join("/", file)
}

// pathOnNode follows a container's path through its deepest mount. It returns the
// path as it is, and false, if that mount is not of the node's disk.
func (p pod) pathOnNode(c container, file string) (string, bool) {
	onNode, mounted, deepest := file, false, -1
	for _, mount := range c.VolumeMounts {
		folder := strings.TrimSuffix(path.Clean(mount.MountPath), "/")
		below, inside := strings.CutPrefix(file+"/", folder+"/")
		if !inside || len(folder) <= deepest {
			continue
		}
		onNode, mounted, deepest = file, false, len(folder)
		for _, volume := range p.Spec.Volumes {
			if volume.Name == mount.Name && volume.HostPath.Path != "" {
				onNode, mounted = path.Join(volume.HostPath.Path, mount.SubPath, below), true
			}
		}
	}
	return onNode, mounted
}

// fetchAudit gets the live file and then its rotations, newest first, until it
// has reached Since or MaxSize.
func (f *fetcher) fetchAudit(ctx context.Context, p pod, onNode string) error {
	folder, live := path.Split(strings.TrimPrefix(onNode, servedFolder))
	folder = path.Join("/api/v1/nodes", p.Spec.NodeName, "proxy/logs", folder) + "/"
	a := auditFetch{fetcher: f, from: folder, to: path.Join(p.folder(k8s.ServiceAPIServer), "audit"), room: f.MaxSize}

	reached, err := a.fetchFile(ctx, live)
	if reached || err != nil {
		return err
	}
	rotations, err := a.rotationsOf(ctx, live)
	if err != nil {
		return fmt.Errorf("its rotated files could not be listed: %w", err)
	}
	for i, name := range rotations {
		if i == maxRotations {
			return outOfReach(fmt.Sprintf("only its newest %d rotated files were fetched; give a later --since", maxRotations))
		}
		reached, err := a.fetchFile(ctx, name)
		if reached || err != nil {
			return err
		}
	}
	return nil
}

// An auditFetch gets the files of one node's audit log.
type auditFetch struct {
	*fetcher
	from, to string // a folder of the API, and one of the bundle
	room     int64  // what is left of MaxSize
}

// fileLink is an entry in the index that Go's file server makes of a folder.
var fileLink = regexp.MustCompile(`href="(?:[^"]*/)?([\w.@+-]+)"`)

// rotationsOf lists the files that were rotated after Since, newest first.
func (a *auditFetch) rotationsOf(ctx context.Context, live string) ([]string, error) {
	index, err := a.client.getAll(ctx, query{path: a.from})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, link := range fileLink.FindAllSubmatch(index, -1) {
		name := string(link[1])
		// For the apiserver's own rotation, the part is its time.
		was, part := k8s.Unrotate(name)
		if was == live && int64(part) >= a.Since.UnixMilli() && k8s.TrimCompression(name) != live {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		_, partA := k8s.Unrotate(a)
		_, partB := k8s.Unrotate(b)
		return partB - partA
	})
	return slices.Compact(names), nil
}
