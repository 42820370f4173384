package cluster

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// imageVersion finds the release in a tag such as v1.34.3 or v1.30.4-rke2r1-build20240815.
var imageVersion = regexp.MustCompile(`:(v1\.\d+\.\d+(?:-rke2r\d+)?)(?:$|[-@])`)

// containerTasks returns a task for each run of the pod's containers that the kubelet still has.
func (f *fetcher) containerTasks(p pod) []task {
	var tasks []task
	for _, c := range p.Spec.Containers {
		if m := imageVersion.FindStringSubmatch(c.Image); m != nil && c.Name == k8s.ServiceAPIServer {
			f.bundle.manifest.Versions[p.Metadata.Name] = m[1]
		}
		status := p.statusOf(c.Name)
		tasks = append(tasks, f.containerTask(p, c.Name, status.RestartCount, false))
		if status.hasPreviousRun(f.Since) {
			tasks = append(tasks, f.containerTask(p, c.Name, status.RestartCount-1, true))
		}
	}
	return tasks
}

func (s containerStatus) hasPreviousRun(since time.Time) bool {
	if s.State.Waiting != nil {
		return false // Between the runs of a crash loop, the kubelet gives the last one as current and as previous.
	}
	last := s.LastState.Terminated
	if last == nil {
		return s.RestartCount > 0
	}
	return last.FinishedAt.IsZero() || !last.FinishedAt.Before(since)
}

func (f *fetcher) containerTask(p pod, container string, run int, previous bool) task {
	q := query{
		path: path.Join("/api/v1/namespaces", p.Metadata.Namespace, "pods", p.Metadata.Name, "log"),
		params: url.Values{
			"container":  {container},
			"timestamps": {"true"}, // They give the year and the zone.
			"sinceTime":  {f.Since.UTC().Format(time.RFC3339)},
			"limitBytes": {strconv.FormatInt(f.MaxSize+1, 10)},
		},
	}
	log := model.Unseen{Name: path.Join(p.Metadata.Namespace, p.Metadata.Name), Service: container, Node: p.Spec.NodeName}
	if previous {
		q.params.Set("previous", "true")
		log.Name += " (previous run)"
	} else if p.statusOf(container).hasPreviousRun(f.Since) {
		run = max(run, 1) // The count of restarts starts again when a node does.
	}
	file := path.Join(p.folder(container), fmt.Sprintf("%d.log", max(run, 0)))
	return task{log: log, run: func(ctx context.Context) error { return f.fetchContainer(ctx, q, file) }}
}

func (f *fetcher) fetchContainer(ctx context.Context, q query, file string) error {
	response, err := f.client.get(ctx, q)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body := bufio.NewReader(response.Body)
	// The kubelet has sent its status before it finds that the runtime has removed a container.
	const removed = "unable to retrieve container logs"
	head, err := body.Peek(len(removed))
	if bytes.HasPrefix(head, []byte(removed)) {
		return errors.New("the container has been removed")
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if _, err := f.store(file, io.LimitReader(body, f.MaxSize)); err != nil {
		return err
	}
	if _, err := body.ReadByte(); err == nil {
		return tooLarge("only its oldest %s were fetched", term.Bytes(f.MaxSize))
	}
	return nil
}
