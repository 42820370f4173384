package source

import (
	"path"
	"strings"
	"time"
)

// member returns an item for an entry in an archive, or nil if its name says that
// it is a folder or no log.
func (r *reader) member(archive *item, name string, modified time.Time) *item {
	archive.file.out.Add(memberCost)
	if strings.HasSuffix(name, "/") {
		return nil
	}
	// The name is only ever shown. Nothing is unpacked to it.
	name = archive.name + path.Clean("/"+strings.ReplaceAll(name, `\`, "/"))
	if namedLikeDocument(name) {
		r.sink.Skip(name, "")
		return nil
	}
	if modified.Year() <= 1980 { // the epoch of tar or of zip: no time was recorded
		modified = archive.modified
	}
	return &item{name: name, modified: modified, depth: archive.depth + 1, window: archive.window, file: archive.file}
}

// stopped returns why no more of an archive's members should be read, if so.
func (r *reader) stopped(archive *item) error {
	if archive.file.isBomb() {
		return errFileIsBomb
	}
	return r.ctx.Err()
}
