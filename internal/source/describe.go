// Package source finds the logs in files, folders and archives.
package source

import (
	"path/filepath"
	"strings"

	"github.com/klogspan/klogspan/converter"
)

// Describe returns what a file's path says about the log in it: Name, Log, Part,
// Resource and Instance. It does not touch the file.
func Describe(path string) converter.Source {
	stem, _, _ := strings.Cut(filepath.Base(path), ".log")
	return converter.Source{Name: path, Instance: stem}
}
