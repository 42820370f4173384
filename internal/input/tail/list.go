package tail

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/input/source"
)

// A listing holds, by path, the entries that a Scan must look at.
type listing map[string]entry

// list finds what the globs match, the rotations beside those files, and the
// places where known files may be.
func (t *Tailer) list(known []file) listing {
	t.names.turn()
	found := listing{}
	folders := map[string]map[string]string{} // for each folder, the log of each series
	lookBeside := func(path, series, log string) {
		dir := filepath.Dir(path)
		if folders[dir] == nil {
			folders[dir] = map[string]string{}
		}
		if folders[dir][series] == "" {
			folders[dir][series] = log
		}
	}
	for _, glob := range t.cfg.Globs {
		for _, name := range t.expand(glob) {
			e, ok := t.resolve(name)
			if ok && t.add(found, e) {
				lookBeside(e.path, e.series, e.log)
			}
		}
	}
	if t.globsChanged {
		known = nil
	}
	searchWhole := map[string]bool{} // folders in which a file may have been given any name
	for _, f := range known {
		if f.wanted() && f.Log != "" {
			lookBeside(f.Name, f.Log, f.Log)
		}
		if f.wanted() && f.Path != "" && f.misses == 1 {
			lookBeside(f.Path, f.Log, f.Log)
			searchWhole[filepath.Dir(f.Path)] = true
		}
	}
	for dir, logs := range folders {
		for _, path := range t.readDir(dir) {
			if log := logs[t.names.describe(path).Log]; log != "" || searchWhole[dir] {
				t.add(found, entry{path: path, name: path, log: log})
			}
			if series, part, ok := t.rotationOf(path, logs); ok {
				t.add(found, entry{path: path, name: path})
				if e, listed := found[path]; listed {
					e.log, e.series, e.part = logs[series], series, part
					found[path] = e
				}
			}
		}
	}
	for _, f := range known {
		if f.Path != "" {
			t.add(found, entry{path: f.Path, name: f.Path})
		}
	}
	return found
}

// rotationOf reports whether path is a followed file's name and a rotator's
// suffix. source.Describe trusts such a suffix only after an extension like .log.
func (t *Tailer) rotationOf(path string, followed map[string]string) (series string, part int, ok bool) {
	const model = "/model.log"
	path = filepath.ToSlash(path)
	for i := strings.LastIndexByte(path, '/') + 1; i < len(path); i++ {
		if strings.IndexByte(".-_", path[i]) >= 0 && followed[path[:i]] != "" {
			if described := t.names.describe(model + path[i:]); described.Log == t.names.describe(model).Log {
				return path[:i], described.Part, true
			}
		}
	}
	return "", 0, false
}

// expand returns the files that a glob names. A folder stands for all in it.
func (t *Tailer) expand(glob string) []string {
	matches := []string{glob}
	if _, err := os.Lstat(glob); err != nil {
		matches, err = doublestar.FilepathGlob(glob, doublestar.WithFailOnIOErrors())
		if err != nil {
			t.problems.addReadError(err)
			matches, _ = doublestar.FilepathGlob(glob)
		}
	}
	var files []string
	for _, match := range matches {
		match = absolute(match)
		if info, err := os.Stat(match); err != nil || !info.IsDir() {
			if err == nil && match == absolute(glob) && !info.Mode().IsRegular() {
				t.problems.add("%s is not a regular file: to read a pipe, use `klogspan follow - < %[1]s`", glob)
			}
			files = append(files, match)
			continue
		}
		// The separator makes the walk enter a folder that is a symbolic link.
		_ = filepath.WalkDir(match+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
			if err != nil {
				t.problems.addReadError(err)
			} else if !d.IsDir() {
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}

// resolve follows a matched name to its file. The files that one link points at
// in turn are one log, unless their own paths say whose log they are.
func (t *Tailer) resolve(name string) (entry, bool) {
	info, err := os.Lstat(name)
	e := entry{path: name, name: name, matched: true, info: info}
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		e.info = nil
		e.path, err = filepath.EvalSymlinks(name)
		if err != nil {
			err = &fs.PathError{Op: "resolve", Path: name, Err: err}
		}
	}
	if err != nil {
		t.problems.addReadError(err)
		return e, false
	}
	target := t.names.describe(e.path)
	e.series, e.log = target.Log, target.Log
	if len(target.Resource) == 0 {
		e.log = t.names.describe(name).Log
	}
	return e, true
}

// add lists e if it is a file that may be a log, and is not listed yet.
func (t *Tailer) add(found listing, e entry) bool {
	if _, listed := found[e.path]; listed || t.ignored(e.path) {
		return false
	}
	if e.info == nil {
		info, err := os.Lstat(e.path)
		if err != nil {
			t.problems.addReadError(err)
			return false
		}
		e.info = info
	}
	if !e.info.Mode().IsRegular() {
		return false
	}
	described := t.names.describe(e.path)
	e.series, e.part = described.Log, described.Part
	found[e.path] = e
	return true
}

func (t *Tailer) ignored(path string) bool {
	// The kubelet compresses a rotated file into NAME.tmp, and our own state is
	// written to .tmp-NAME. Both are then renamed.
	temporary := strings.HasSuffix(path, ".tmp") || strings.HasPrefix(filepath.Base(path), ".tmp-")
	return temporary || slices.ContainsFunc(t.cfg.Ignore, func(own string) bool {
		rest, inside := strings.CutPrefix(path, own)
		return inside && (rest == "" || os.IsPathSeparator(rest[0]))
	})
}

func (t *Tailer) readDir(dir string) []string {
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.problems.addReadError(err)
	}
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = filepath.Join(dir, e.Name())
	}
	return paths
}

// sameFiles reports whether nothing was created, renamed or removed between two listings.
func (l listing) sameFiles(other listing) bool {
	return maps.EqualFunc(l, other, func(a, b entry) bool { return a.log == b.log && os.SameFile(a.info, b.info) })
}

// A nameCache remembers what paths say, for as long as they are asked about.
type nameCache struct{ now, last map[string]*converter.Source }

func (c *nameCache) describe(path string) *converter.Source {
	if described := c.now[path]; described != nil {
		return described
	}
	described := c.last[path]
	if described == nil {
		described = new(source.Describe(path))
	}
	c.now[path] = described
	return described
}

func (c *nameCache) turn() {
	c.now, c.last = c.last, c.now
	clear(c.now)
}
