package cluster

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// topFolder holds all of a bundle's files.
const topFolder = "cluster"

// A Bundle is what was fetched. It is held in temporary files until Close.
type Bundle struct {
	// Context is the kubeconfig's context that was used.
	Context string
	// Failed counts the containers' logs that are missing in whole or in part.
	Failed int

	nodes        int
	manifest     source.Manifest
	manifestFile source.File
	logs         []source.File
}

// Files returns the manifest, and then the logs.
func (b *Bundle) Files() []source.File { return append([]source.File{b.manifestFile}, b.logs...) }

// Unfetched lists what is missing, with the reason for each.
func (b *Bundle) Unfetched() []model.Unseen { return b.manifest.Unfetched }

// String sums the bundle up, as in "12 logs (3.1 MB) from 3 nodes of prod".
func (b *Bundle) String() string {
	var total int64
	for _, file := range b.logs {
		total += file.Info.Size()
	}
	return fmt.Sprintf("%s (%s) from %s of %s", term.Count(len(b.logs), "log"), term.Bytes(total), term.Count(b.nodes, "node"), cmp.Or(b.Context, "the cluster"))
}

// Close frees the bundle's space.
func (b *Bundle) Close() {
	for _, file := range b.Files() {
		if file.Copy != nil {
			_ = file.Copy.Close() // Nothing in it is needed any more.
		}
	}
}

// seal puts what arrived in a fixed order, and writes the manifest.
func (b *Bundle) seal() error {
	slices.SortFunc(b.logs, func(x, y source.File) int { return cmp.Compare(x.Path, y.Path) })
	slices.SortFunc(b.manifest.Unfetched, func(x, y model.Unseen) int { return cmp.Or(cmp.Compare(x.Node, y.Node), cmp.Compare(x.Name, y.Name)) })
	text, err := json.MarshalIndent(b.manifest, "", "  ")
	if err != nil {
		return err
	}
	b.manifestFile, err = spool(source.ManifestName, bytes.NewReader(append(text, '\n')), new(atomic.Int64))
	return err
}

// Write writes the bundle as a .tar.gz.
func (b *Bundle) Write(ctx context.Context, w io.Writer) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, file := range b.Files() {
		header := &tar.Header{Name: file.Path, Size: file.Info.Size(), Mode: 0o600, ModTime: b.manifest.Collected}
		if err := cmp.Or(ctx.Err(), archive.WriteHeader(header)); err != nil {
			return err
		}
		if _, err := io.Copy(archive, io.NewSectionReader(file.Copy, 0, header.Size)); err != nil {
			return err
		}
	}
	return cmp.Or(archive.Close(), compressed.Close())
}

// store adds a log to the bundle, and returns its size. What came before an error is kept.
func (f *fetcher) store(name string, from io.Reader) (int64, error) {
	file, err := spool(name, from, &f.progress.Bytes)
	if file.Copy == nil {
		return 0, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.bundle.logs = append(f.bundle.logs, file)
	if err != nil {
		err = fmt.Errorf("cut off after %s: %w", term.Bytes(file.Info.Size()), err)
	}
	return file.Info.Size(), err
}

// A storageError is a fault of this machine, which ends the whole fetch.
type storageError struct{ error }

// spool copies a stream to a temporary file. After an error of reading it also
// returns the File, if that holds anything.
func spool(name string, from io.Reader, progress *atomic.Int64) (source.File, error) {
	temp, err := source.NewTemp()
	if err != nil {
		return source.File{}, storageError{err}
	}
	size, copyErr := io.Copy(spoolWriter{temp, progress}, from)
	file, err := temp.AsFile(path.Join(topFolder, name))
	if err != nil {
		size, copyErr = 0, storageError{err}
	}
	if size == 0 && copyErr != nil { // An empty log would pass for a quiet one.
		_ = temp.Close()
		return source.File{}, copyErr
	}
	return file, copyErr
}

type spoolWriter struct {
	temp     *source.Temp
	progress *atomic.Int64
}

func (w spoolWriter) Write(p []byte) (int, error) {
	n, err := w.temp.Write(p)
	w.progress.Add(int64(n))
	if err != nil {
		return n, storageError{err}
	}
	return n, nil
}
