package outfile

// CreatePrivate is Create for an output that only its owner may read.
func CreatePrivate(path string) (*File, error) {
	f, err := Create(path)
	if err != nil || f.target == "" {
		return f, err
	}
	if err := f.file.Chmod(0o600); err != nil {
		f.Discard()
		return nil, Error(path, err)
	}
	return f, nil
}
