package report

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
)

// A packer compresses waterfalls while they wait to be written. The traces of a
// full page would take about ten times the memory.
//
// One waterfall is too short to compress well alone, but most are much alike.
// So the first serves as the dictionary for the rest.
type packer struct {
	dictionary *s2.Dict
	scratch    []byte
}

// packed is a waterfall's JSON, compressed.
type packed struct {
	dictionary *s2.Dict
	data       []byte
}

func (p *packer) pack(w *waterfall) (packed, error) {
	text, err := json.Marshal(w)
	if err != nil {
		return packed{}, err
	}
	if p.dictionary == nil {
		p.dictionary = s2.MakeDict(text, nil)
	}
	p.scratch = p.dictionary.Encode(p.scratch[:cap(p.scratch)], text)
	return packed{p.dictionary, bytes.Clone(p.scratch)}, nil
}

// chunkSize is the number of waterfalls that the page holds together: enough to
// compress well, and few enough to unpack between two frames.
const chunkSize = 250

// takeChunks moves the traces' waterfalls into the form in which the page holds
// them: gzipped JSON arrays of chunkSize each.
func takeChunks(ctx context.Context, traces []*keptTrace) ([][]byte, error) {
	var chunks [][]byte
	var list []byte
	zipper := gzip.NewWriter(nil)
	for some := range slices.Chunk(traces, chunkSize) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		list = append(list[:0], '[')
		for _, t := range some {
			text, err := t.waterfall.dictionary.Decode(nil, t.waterfall.data)
			if err != nil {
				return nil, err
			}
			list = append(append(list, text...), ',')
			t.waterfall = packed{}
		}
		list[len(list)-1] = ']'
		chunk, err := gzipped(zipper, list)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
	}
	return chunks, nil
}

func gzipped(zipper *gzip.Writer, text []byte) ([]byte, error) {
	var out bytes.Buffer
	zipper.Reset(&out)
	_, err := zipper.Write(text)
	err = errors.Join(err, zipper.Close())
	return bytes.Clone(out.Bytes()), err
}
