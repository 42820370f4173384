package export

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Forever is the Config.RetryFor that tries a request until the context ends.
// It also waits out faults that someone must fix, such as an expired token or
// a full disk, since giving up would lose every later span as well.
const Forever time.Duration = math.MaxInt64

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
	// longestThrottle bounds the pause that a back end can ask for.
	longestThrottle = 5 * time.Minute
)

// A verdict says what can be done about a failed attempt.
type verdict int

const (
	// fatal: nothing can be done.
	fatal verdict = iota
	// tryAgain: the same request may succeed later.
	tryAgain
	// needsOperator: no request will succeed until someone changes something.
	needsOperator
	// tooLarge: smaller requests may succeed.
	tooLarge
	// refused: this request will never succeed, but others may.
	refused
	// partlyRefused: the request was taken, less some spans or with a warning.
	partlyRefused
)

// A failure is an attempt's error, with what can be done about it.
type failure struct {
	error
	verdict verdict
	// throttle is the pause that the back end asked for.
	throttle time.Duration
	// rejected counts the spans left out of a partlyRefused request.
	rejected int
}

func (f *failure) Unwrap() error { return f.error }

func (f *failure) worthRetrying(patience time.Duration) bool {
	if f.verdict == needsOperator {
		return patience == Forever
	}
	return f.verdict == tryAgain
}

func fail(v verdict, err error) *failure { return &failure{error: err, verdict: v} }

func verdictOn(err error) verdict {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.verdict
	}
	return fatal
}

// retry calls attempt until it succeeds, fails for good, or patience is spent.
func (e *Exporter) retry(ctx context.Context, patience time.Duration, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = firstPause, longestPause
	start := time.Now()
	var announced *failure
	for {
		err := attempt()
		if err == nil {
			if announced != nil {
				e.cfg.Notify(fmt.Sprintf("%s is working, after %s", e, time.Since(start).Round(firstPause)))
			}
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		f, ok := errors.AsType[*failure](err)
		if !ok || !f.worthRetrying(patience) {
			return err
		}
		left, throttle := patience-time.Since(start), min(f.throttle, longestThrottle)
		if left <= 0 || throttle > left {
			return err
		}
		if announced == nil || f.verdict != announced.verdict {
			announced = f
			e.cfg.Notify(retryNotice(err, patience))
		}
		e.cfg.OnRetry(err)
		select {
		case <-time.After(max(throttle, min(pauses.NextBackOff(), left))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func retryNotice(err error, patience time.Duration) string {
	if patience == Forever {
		return fmt.Sprintf("%v; trying again until it works", err)
	}
	return fmt.Sprintf("%v; trying again for up to %s", err, patience)
}
