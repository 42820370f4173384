package cluster

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// fetchFile reports whether the file reaches back to Since.
func (a *auditFetch) fetchFile(ctx context.Context, name string) (reached bool, err error) {
	if k8s.TrimCompression(name) != name {
		return false, a.fetchCompressed(ctx, name)
	}
	start, err := a.findStart(ctx, name)
	if err != nil || start.size == 0 {
		return false, err
	}
	response, err := a.client.get(ctx, query{path: a.from + name, byteRange: fmt.Sprintf("bytes=%d-", start.offset)})
	if err != nil {
		return false, err
	}
	defer response.Body.Close()

	ranged := response.StatusCode == http.StatusPartialContent // A proxy may drop the Range header.
	if !ranged {
		start = auditStart{size: a.room}
	}
	// The file grows meanwhile, so the size that it had bounds what is read.
	rest := &io.LimitedReader{R: response.Body, N: start.size - start.offset}
	lines := bufio.NewReaderSize(rest, probeSize)
	skipped, err := skipOlder(lines, a.Since, start.offset > 0)
	if err != nil {
		return false, err
	}
	size, err := a.store(path.Join(a.to, name), lines)
	a.room -= size
	switch {
	case err != nil:
		return false, err
	case !ranged && rest.N == 0:
		return false, tooLarge("only its oldest %s were read", term.Bytes(a.MaxSize))
	case start.cut && !skipped:
		return false, tooLarge("only its newest %s were fetched", term.Bytes(a.MaxSize))
	}
	return skipped || start.offset > 0, nil
}

// fetchCompressed gets a whole file, since no part of it can be read alone.
func (a *auditFetch) fetchCompressed(ctx context.Context, name string) error {
	response, err := a.client.get(ctx, query{path: a.from + name})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.ContentLength > a.room {
		return tooLarge("%s and older files were left out", name)
	}
	size, err := a.store(path.Join(a.to, name), io.LimitReader(response.Body, a.room))
	a.room -= size
	if err == nil && a.room == 0 && response.ContentLength < 0 { // A proxy may drop the length.
		return tooLarge("%s was cut short, and older files were left out", name)
	}
	return err
}

// An auditStart says which part of a file to fetch.
type auditStart struct {
	offset, size int64
	// cut is true if the offset was set by the size limit.
	cut bool
}

const (
	// probeSize holds an event's end, unless the event has large bodies.
	probeSize = 64 << 10
	firstStep = 1 << 20
)

// findStart looks at a few places, ever further from the file's end, for one that
// is older than Since. So at most about twice what is needed crosses the network.
func (a *auditFetch) findStart(ctx context.Context, name string) (auditStart, error) {
	_, size, err := a.probe(ctx, name, 0)
	if err != nil {
		return auditStart{}, err
	}
	for back := int64(firstStep); back < min(size, a.room); back *= 2 {
		at, _, err := a.probe(ctx, name, size-back)
		if err != nil {
			return auditStart{}, err
		}
		if !at.IsZero() && at.Before(a.Since) {
			return auditStart{offset: size - back, size: size}, nil
		}
	}
	offset := max(0, size-max(a.room, 1))
	return auditStart{offset: offset, size: size, cut: offset > 0}, nil
}

// probe returns the time of the first event after an offset, if it finds one, and the file's size.
func (a *auditFetch) probe(ctx context.Context, name string, offset int64) (at time.Time, size int64, err error) {
	response, err := a.client.get(ctx, query{path: a.from + name, byteRange: fmt.Sprintf("bytes=%d-%d", offset, offset+probeSize-1)})
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable { // The file is empty, or has just been rotated.
		return at, 0, nil
	}
	if err != nil {
		return at, 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, probeSize))
	if response.StatusCode != http.StatusPartialContent {
		return at, int64(len(text)), err
	}
	_, total, _ := strings.Cut(response.Header.Get("Content-Range"), "/")
	size, sizeErr := strconv.ParseInt(total, 10, 64)
	if sizeErr != nil || size < 0 {
		return at, 0, errors.New("the answer does not give the file's size")
	}
	_, wholeLines, _ := bytes.Cut(text, []byte("\n"))
	return eventTime(wholeLines), size, err
}

// eventTime returns the first stageTimestamp in some text, or the zero time.
func eventTime(text []byte) time.Time {
	_, text, _ = bytes.Cut(text, []byte(`"stageTimestamp":"`))
	text, _, _ = bytes.Cut(text, []byte(`"`))
	at, _ := time.Parse(time.RFC3339, string(text))
	return at
}

// skipOlder reads up to the first event that is not older than since, and reports
// whether there was an older one. If midLine, it starts inside a line.
func skipOlder(lines *bufio.Reader, since time.Time, midLine bool) (skipped bool, err error) {
	if midLine {
		err = skipLine(lines)
	}
	for err == nil {
		var at time.Time
		at, err = peekEventTime(lines)
		if err != nil || at.IsZero() || !at.Before(since) { // An event too long to date is kept.
			break
		}
		skipped, err = true, skipLine(lines)
	}
	return skipped, ignoreEOF(err)
}

// peekEventTime returns the time of the next event that ends within the reader's buffer.
func peekEventTime(lines *bufio.Reader) (time.Time, error) {
	buffered, _ := lines.Peek(lines.Buffered())
	if at := eventTime(buffered); !at.IsZero() {
		return at, nil
	}
	buffered, err := lines.Peek(lines.Size())
	if len(buffered) > 0 {
		err = ignoreEOF(err)
	}
	return eventTime(buffered), err
}

func skipLine(lines *bufio.Reader) error {
	for {
		if _, err := lines.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
