package converter

// A directory has an entry for each process's log.
type directory struct{}
