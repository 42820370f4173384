package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/klogspan/klogspan/internal/term"
)

const (
	// longestRequest ends an answer that trickles, and the waits after a 429.
	longestRequest = 5 * time.Minute
	triesAfter429  = 5
	// maxAnswer bounds what is held in memory: a list of pods, or of files.
	maxAnswer = 32 << 20
)

// A client sends GET requests to an apiserver. It uses client-go's transport and
// not its rest.Request, which hides the headers that a range of a file needs.
type client struct {
	http    *http.Client
	server  *url.URL
	timeout time.Duration
	target  target
}

func connect(req Request) (*client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = req.Kubeconfig
	rules.MigrationRules = nil // They would write to ~/.kube.
	rules.WarnIfAllMissing = false
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: req.Context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a cluster: give one with --kubeconfig or KUBECONFIG, and choose its context with --context")
	}
	if err != nil {
		return nil, badKubeconfig(err)
	}
	config.UserAgent = req.UserAgent

	c := &client{timeout: req.Timeout}
	c.server, _, err = rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, badKubeconfig(err)
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, badKubeconfig(err)
	}
	// The transport would send the user's token wherever a redirect pointed.
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

	kubeconfig, _ := loader.RawConfig() // ClientConfig has loaded it
	c.target = target{context: cmp.Or(req.Context, kubeconfig.CurrentContext), host: c.server.Hostname()}
	if chosen := kubeconfig.Contexts[c.target.context]; chosen != nil {
		c.target.cluster = chosen.Cluster
	}
	return c, nil
}

func badKubeconfig(err error) error {
	return fmt.Errorf("cannot use the kubeconfig: %w; check --kubeconfig and --context, as you would for kubectl", err)
}

// A query is one GET request.
type query struct {
	path   string
	params url.Values
	// byteRange is the value of a Range header, or "".
	byteRange string
}

// get returns an answer with a status of 2xx, whose Body must be closed. After a
// 429 it waits as long as the server asks, and longer each time.
func (c *client) get(ctx context.Context, q query) (*http.Response, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.Multiplier = 2
	deadline := time.Now().Add(longestRequest)
	for try := 1; ; try++ {
		response, err := c.getOnce(ctx, q)
		refused, _ := errors.AsType[*refusal](err)
		if refused == nil || refused.code != http.StatusTooManyRequests || try == triesAfter429 {
			return response, err
		}
		pause := max(pauses.NextBackOff(), refused.retryAfter)
		if pause > time.Until(deadline) {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (c *client) getOnce(ctx context.Context, q query) (*http.Response, error) {
	body := watch(ctx, c.timeout)
	address := c.server.JoinPath(q.path)
	address.RawQuery = q.params.Encode()
	request, err := http.NewRequestWithContext(body.ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, body.fail(err)
	}
	request.Header.Set("Accept", "application/json, */*")
	if q.byteRange != "" {
		request.Header.Set("Range", q.byteRange)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, body.fail(errors.Unwrap(err)) // without the URL
	}
	body.body, response.Body = response.Body, body
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	return nil, refusalOf(response)
}

// getAll returns a whole answer that is small enough to hold.
func (c *client) getAll(ctx context.Context, q query) ([]byte, error) {
	response, err := c.get(ctx, q)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if len(text) > maxAnswer {
		return nil, fmt.Errorf("the answer is longer than %s", term.Bytes(maxAnswer))
	}
	return text, err
}

func (c *client) getJSON(ctx context.Context, q query, value any) error {
	text, err := c.getAll(ctx, q)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("the answer is not an apiserver's: %w", err)
	}
	return nil
}

// A watchedBody ends a request that has been silent too long, or has lasted too long.
type watchedBody struct {
	body          io.ReadCloser
	ctx           context.Context
	cancel        context.CancelCauseFunc
	timeout       time.Duration
	silent, total *time.Timer
}

func watch(ctx context.Context, timeout time.Duration) *watchedBody {
	w := &watchedBody{timeout: timeout}
	ctx, w.cancel = context.WithCancelCause(ctx)
	w.total = time.AfterFunc(longestRequest, func() { w.cancel(fmt.Errorf("still not done after %s", term.Duration(longestRequest))) })
	w.silent = time.AfterFunc(longestRequest, func() { w.cancel(silence(timeout)) })
	// Silence counts only from here: before it, a credential plugin may be waiting for a login.
	w.ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { w.silent.Reset(timeout) }})
	return w
}

func (w *watchedBody) Read(p []byte) (int, error) {
	w.silent.Reset(w.timeout)
	n, err := w.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(w.ctx), err)
	}
	return n, err
}

func (w *watchedBody) Close() error {
	w.stop()
	return w.body.Close()
}

// fail ends a request that got no answer, and returns why it got none.
func (w *watchedBody) fail(err error) error {
	defer w.stop()
	return cmp.Or(context.Cause(w.ctx), err)
}

func (w *watchedBody) stop() {
	w.silent.Stop()
	w.total.Stop()
	w.cancel(nil)
}

// A silence is a request that got no byte for so long.
type silence time.Duration

func (s silence) Error() string { return "no answer for " + time.Duration(s).String() }

// A refusal is an answer whose status is not 2xx.
type refusal struct {
	code       int
	message    string
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.code, http.StatusText(r.code), r.message), ": ")
}

// statusOf returns the status with which a request was refused, or 0.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.code
	}
	return 0
}

func refusalOf(response *http.Response) *refusal {
	const longestStatus, longestMessage = 16 << 10, 300
	text, _ := io.ReadAll(io.LimitReader(response.Body, longestStatus)) // The code is enough.
	var status struct{ Message string }
	if json.Unmarshal(text, &status) != nil { // the kubelet's, or a proxy's
		status.Message = string(text)
	}
	seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
	return &refusal{
		code:       response.StatusCode,
		message:    term.Fit(term.Safe(strings.TrimSpace(status.Message)), longestMessage),
		retryAfter: time.Duration(seconds) * time.Second,
	}
}
