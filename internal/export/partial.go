package export

// SpareEarlier is for a run that could not read all of its input. If Commit
// would replace an earlier output, it writes beside it instead, and String names
// the new place.
func (e *Exporter) SpareEarlier() (spared bool) {
	f, ok := e.sink.(*replaced)
	if !ok {
		return false
	}
	partial := f.file.SpareEarlier()
	if partial != "" {
		f.path = partial
	}
	return partial != ""
}
