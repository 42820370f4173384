package envelope

// physicalLine takes a line of the input, of at most maxRecord bytes.
func (d *Decoder) physicalLine(line []byte, c *context) {
	if d.entry != nil && d.entryLine(line) {
		return
	}
	for hasSuffix(line, "\r") || hasSuffix(line, "\n") {
		line = line[:len(line)-1]
	}
	switch {
	case d.state.CarriageReturns && d.table == nil && contains(line, "\n"):
		d.record(line, c) // The input has both kinds of line end.
	case d.state.WrapWidth > 0:
		d.unwrap(line, c)
	default:
		d.wholeLine(line, c)
	}
}

// wholeLine gives a line to the form that is open, or opens one, or peels it.
func (d *Decoder) wholeLine(line []byte, c *context) {
	if d.continueForm(line, c) || len(line) == 0 {
		return
	}
	if isUsualLine(line) {
		d.peel(line, c)
		return
	}
	if d.openForm(line, c) {
		return
	}
	if d.section != nil && d.section.starred {
		line = trimPrefix(trimPrefix(line, "*"), " ")
	}
	d.peel(line, c)
}

// isUsualLine is a quick test for the lines of klog, CRI and Docker, which open no form.
func isUsualLine(line []byte) bool {
	if len(line) > 1 && isDigit(line[1]) {
		return true
	}
	return hasPrefix(line, `{"log":"`) && hasSuffix(line, `"}`)
}

// continueForm reports whether an open document or table took the line.
func (d *Decoder) continueForm(line []byte, c *context) bool {
	if d.doc != nil && d.documentLine(line, c) {
		return true
	}
	return d.table != nil && d.tableLine(line, c)
}

// openForm reports whether the line began a form that spans lines.
func (d *Decoder) openForm(line []byte, c *context) bool {
	return d.openDocument(line, c) || d.openSection(line) || d.openEntry(line, c) || d.openTable(line)
}
