package follow

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	// queueBytes bounds the queue, so that a long outage cannot fill a
	// control-plane node's disk.
	queueBytes = 256 << 20
	// diskBlock is the least room that a file takes.
	diskBlock = 4 << 10
	// queueName holds a file's place in the queue and its number of spans.
	queueName = "%016d-%d.otlp.gz"
)

// A queue is the folder in which spans wait for a back end that is down. Each
// file is one OTLP request, as protobuf, gzipped. Later releases must read them.
type queue struct {
	dir  string
	last int64
	// zipper is kept because it takes a megabyte to make.
	zipper *gzip.Writer
}

// A queueFile is a request that is safe on disk.
type queueFile struct {
	path  string
	spans int
	bytes int64
}

// list returns what earlier runs left in the queue, oldest first.
func (q *queue) list() (files []queueFile, err error) {
	entries, err := os.ReadDir(q.dir)
	if os.IsNotExist(err) {
		return nil, nil
	}
	for _, entry := range entries {
		file := queueFile{path: filepath.Join(q.dir, entry.Name())}
		var place int64
		if _, err := fmt.Sscanf(entry.Name(), queueName, &place, &file.spans); err != nil {
			continue // It is a draft, or was set aside as damaged.
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		file.bytes, q.last = max(diskBlock, info.Size()), place
		files = append(files, file)
	}
	return files, err
}

func (q *queue) write(request ptrace.Traces) (queueFile, error) {
	data, err := new(ptrace.ProtoMarshaler).MarshalTraces(request)
	if err != nil {
		return queueFile{}, err
	}
	var zipped bytes.Buffer
	if q.zipper == nil {
		q.zipper, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // it fails only for a bad level
	}
	q.zipper.Reset(&zipped)
	// Writes to a Buffer cannot fail.
	_, _ = q.zipper.Write(data)
	_ = q.zipper.Close()

	q.last++
	file := queueFile{spans: request.SpanCount(), bytes: max(diskBlock, int64(zipped.Len()))}
	file.path = filepath.Join(q.dir, fmt.Sprintf(queueName, q.last, file.spans))
	if err := os.MkdirAll(q.dir, 0o700); err != nil {
		return queueFile{}, err
	}
	if err := atomicwriter.WriteFile(file.path, zipped.Bytes(), 0o600); err != nil {
		return queueFile{}, err
	}
	// The checkpoint will pass these spans, so a power cut must not undo the
	// rename. Some systems cannot sync a folder.
	if dir, err := os.Open(q.dir); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return file, nil
}

func (f queueFile) read() (ptrace.Traces, error) {
	zipped, err := os.ReadFile(f.path)
	if err != nil {
		return ptrace.Traces{}, err
	}
	unzipper, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return ptrace.Traces{}, err
	}
	data, err := io.ReadAll(unzipper)
	if err != nil {
		return ptrace.Traces{}, err
	}
	return new(ptrace.ProtoUnmarshaler).UnmarshalTraces(data)
}
