package report

import (
	"bytes"
	"encoding/json"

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

func (p packed) unpack() ([]byte, error) { return p.dictionary.Decode(nil, p.data) }
