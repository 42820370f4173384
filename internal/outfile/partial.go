package outfile

import "os"

// PartialSuffix ends the name of an output that lacks some of its input.
const PartialSuffix = ".partial"

// SpareEarlier makes Commit leave an earlier file alone, and write beside it
// under PartialSuffix. It returns that name, or "" if there is no earlier file.
func (f *File) SpareEarlier() string {
	if earlier, err := os.Stat(f.target); err != nil || earlier.Size() == 0 {
		return ""
	}
	f.target += PartialSuffix
	return f.target
}
