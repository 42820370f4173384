package tail

import (
	"errors"
	"fmt"
	"io/fs"
)

// problems reports each problem once for as long as it lasts.
type problems struct {
	report    func(string)
	now, last map[string]bool
}

func (p *problems) add(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if !p.now[message] && !p.last[message] {
		p.report(message)
	}
	p.now[message] = true
}

func (p *problems) turn() { p.last, p.now = p.now, map[string]bool{} }

// addReadError reports a failure to read, unless the file is merely not there.
func (p *problems) addReadError(err error) {
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, fs.ErrPermission):
		p.add("%v: run klogspan as a user who may read it", err)
	default:
		p.add("%v: will keep trying", err)
	}
}
