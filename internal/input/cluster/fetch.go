// Package cluster fetches a control plane's logs through a kubeconfig.
//
// That cluster may be in trouble, so it only sends GET requests: one at a time to
// each node, to a few nodes at once, and with a limit on every wait and size.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/model"
)

// What is fetched unless the user says otherwise.
const (
	DefaultPeriod  = time.Hour
	DefaultTimeout = 15 * time.Second
	DefaultMaxSize = 256_000_000
)

const (
	nodesAtOnce = 3
	// After this many requests to a node in a row have met silence, the rest are not sent.
	silencesPerNode = 2
)

// A Request says what to fetch, and from where.
type Request struct {
	// Kubeconfig and Context are empty for kubectl's defaults.
	Kubeconfig, Context string
	Since               time.Time
	// Timeout is how long a request may go without a byte of its answer.
	Timeout time.Duration
	// MaxSize bounds each container's log, and each node's audit log.
	MaxSize   int64
	UserAgent string
}

// Progress counts what Fetch has done so far. It may be read while Fetch runs.
type Progress struct{ Logs, Done, Bytes atomic.Int64 }

// Fetch returns an error only if it got no log at all, or cannot store what it
// got. The Bundle lists what is missing, and must be closed.
func Fetch(ctx context.Context, req Request, progress *Progress) (*Bundle, error) {
	c, err := connect(req)
	if err != nil {
		return nil, err
	}
	defer c.http.CloseIdleConnections()
	f := &fetcher{Request: req, client: c, progress: progress}
	f.bundle = &Bundle{Context: c.target.context, manifest: source.NewManifest(req.Since)}

	pods, err := f.findPods(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if err := f.fetchAll(ctx, pods); err != nil {
		f.bundle.Close()
		return nil, err
	}
	return f.bundle, nil
}

type fetcher struct {
	Request
	client   *client
	progress *Progress

	mu         sync.Mutex // guards what follows
	bundle     *Bundle
	firstError error
}

// A task gets one log.
type task struct {
	// log says which, for the case that it cannot be had.
	log model.Unseen
	run func(context.Context) error
}

func (f *fetcher) fetchAll(ctx context.Context, pods []pod) error {
	byNode := map[string][]task{}
	for _, p := range pods {
		byNode[p.Spec.NodeName] = append(byNode[p.Spec.NodeName], f.containerTasks(p)...)
	}
	for _, p := range pods { // last, as they are the largest
		byNode[p.Spec.NodeName] = append(byNode[p.Spec.NodeName], f.auditTasks(p)...)
	}
	for _, tasks := range byNode {
		f.progress.Logs.Add(int64(len(tasks)))
	}
	f.bundle.nodes = len(byNode)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(nodesAtOnce)
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		group.Go(func() error { return f.fetchNode(ctx, byNode[node]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if len(f.bundle.logs) == 0 {
		return f.noLogs(f.firstError)
	}
	return f.bundle.seal()
}

func (f *fetcher) fetchNode(ctx context.Context, tasks []task) error {
	silences := 0
	for _, t := range tasks {
		err := errNotAsked
		if silences < silencesPerNode {
			err = t.run(ctx)
			silences++
			if !errors.As(err, new(silence)) {
				silences = 0
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.As(err, new(storageError)) {
			return err
		}
		f.finish(t.log, err)
	}
	return nil
}

var errNotAsked = errors.New("not asked for, as its node does not answer")

// finish notes how the fetching of a log ended.
func (f *fetcher) finish(log model.Unseen, err error) {
	f.progress.Done.Add(1)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err == nil:
		return
	case !log.Audit: // which many users may not read
		f.bundle.Failed++
		f.firstError = cmp.Or(f.firstError, fmt.Errorf("%s: %w", log.Name, err))
	}
	log.Why, log.Reason = model.Unfetched, reasonFor(err, log.Audit)
	f.bundle.manifest.Unfetched = append(f.bundle.manifest.Unfetched, log)
}
