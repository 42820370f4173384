// Package source finds the logs in files, folders and archives, and reads them as streams.
package source

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// A File is a file on disk, a pipe, or Stdin.
type File struct {
	Path string
	// Info is nil for a standard input that is no file.
	Info fs.FileInfo
	// Named is true if the user named the file itself, rather than its folder.
	Named bool
	// Copy, if set, holds the content, and Path is only a name. Info is the copy's.
	Copy *Temp
}

// Size returns the file's length, and false if it is a stream that has none.
func (f File) Size() (int64, bool) {
	if f.Info == nil || !f.Info.Mode().IsRegular() {
		return 0, false
	}
	return f.Info.Size(), true
}

// A Listing is what some paths hold.
type Listing struct {
	// Files are in a fixed order, and each is there once, however many names it has.
	Files []File
	// Skipped counts what cannot be a log: documents, sockets, devices, dead links.
	Skipped int
	// Errors holds one for each path or folder that could not be read.
	Errors []*Failure
}

// Find lists the files in paths, without opening them. If ctx ends, it stops early.
func Find(ctx context.Context, paths []string, stdin io.Reader) Listing {
	f := finder{ctx: ctx, files: map[identity]int{}, folders: map[identity]bool{}}
	for _, path := range paths {
		if path == Stdin {
			f.addStdin(stdin)
		} else {
			f.addNamed(path)
		}
	}
	// Links come last, so that a file is known by its own name: the kubelet's
	// pods folder has the rotated files that its containers folder lacks.
	for i := 0; i < len(f.links); i++ {
		f.follow(f.links[i])
	}
	return f.Listing
}

type finder struct {
	Listing
	ctx      context.Context
	files    map[identity]int // index in Files
	folders  map[identity]bool
	links    []string
	hasStdin bool
}

func (f *finder) addStdin(stdin io.Reader) {
	if f.hasStdin {
		return
	}
	f.hasStdin = true
	file := File{Path: Stdin, Named: true}
	if redirected, ok := stdin.(*os.File); ok {
		file.Info, _ = redirected.Stat()
	}
	f.add(file)
}

func (f *finder) addNamed(path string) {
	info, err := os.Stat(path)
	if err != nil {
		// Windows shells leave patterns to the program.
		matches, _ := filepath.Glob(path)
		if len(matches) == 0 {
			f.Errors = append(f.Errors, failure(path, err))
		}
		for _, match := range matches {
			info, err := os.Stat(match)
			f.visit(match, info, err)
		}
		return
	}
	if info.IsDir() {
		f.walk(path, info)
	} else {
		f.add(File{Path: path, Info: info, Named: true})
	}
}

func (f *finder) add(file File) {
	if file.Info != nil {
		id := identify(file.Path, file.Info)
		if i, seen := f.files[id]; seen {
			f.Files[i].Named = f.Files[i].Named || file.Named
			return
		}
		f.files[id] = len(f.Files)
	}
	f.Files = append(f.Files, file)
}

func (f *finder) walk(dir string, info fs.FileInfo) {
	id := identify(dir, info)
	if f.folders[id] || f.ctx.Err() != nil {
		return
	}
	f.folders[id] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.Errors = append(f.Errors, failure(dir, err))
	}
	for _, entry := range entries {
		info, err := entry.Info()
		f.visit(filepath.Join(dir, entry.Name()), info, err)
	}
}

// visit takes something that was found rather than named.
func (f *finder) visit(path string, info fs.FileInfo, err error) {
	switch {
	case err != nil:
		f.Errors = append(f.Errors, failure(path, err))
	case info.Mode()&fs.ModeSymlink != 0:
		f.links = append(f.links, path)
	case info.IsDir() && info.Name() != ".git":
		f.walk(path, info)
	case info.Mode().IsRegular() && isWorthOpening(path, info.Size()):
		f.add(File{Path: path, Info: info})
	case !strings.HasPrefix(info.Name(), ".klogspan-"): // an output in the making
		f.Skipped++
	}
}

func isWorthOpening(path string, size int64) bool {
	if size == 0 {
		return namedLikeLog(filepath.ToSlash(path))
	}
	return !namedLikeDocument(path)
}

func (f *finder) follow(link string) {
	info, err := os.Stat(link)
	switch {
	case os.IsPermission(err):
		f.Errors = append(f.Errors, failure(link, err))
	case err != nil, info.IsDir() && leadsUp(link):
		f.Skipped++
	default:
		f.visit(link, info, nil)
	}
}

// leadsUp reports whether a link points at a folder that holds it, such as .. or /.
// Following it would take in everything around the folder that the user named.
func leadsUp(link string) bool {
	separator := string(filepath.Separator)
	target := strings.TrimSuffix(realPath(link), separator) + separator
	return strings.HasPrefix(realPath(filepath.Dir(link))+separator, target)
}

func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}
