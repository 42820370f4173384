//go:build !unix

package source

import "io/fs"

// An identity is the same for a file and the symbolic links to it.
type identity string

func identify(path string, _ fs.FileInfo) identity { return identity(realPath(path)) }
