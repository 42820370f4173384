package envelope

import (
	"bytes"
	"encoding/csv"
	"strings"
)

// A table is CSV with a header row, parted by commas, semicolons or tabs.
type table struct {
	columns   []string
	delimiter byte
	// reader is given one whole row at a time, through source.
	reader *csv.Reader
	source bytes.Reader

	row      []byte
	c        context
	inQuotes bool
	refused  bool
	object   []byte
}

// openTable starts a table if the line is a header row with a column of messages.
func (d *Decoder) openTable(line []byte) bool {
	const longestHeader = 8 << 10
	if len(line) > longestHeader || line[0] == '{' || line[0] == '[' || line[0] == '\t' || !mayBeHeader(line) {
		return false
	}
	for _, delimiter := range []byte(",;\t") {
		t := &table{delimiter: delimiter}
		t.reader = csv.NewReader(&t.source)
		t.reader.Comma, t.reader.FieldsPerRecord, t.reader.LazyQuotes = rune(delimiter), -1, true
		t.columns = t.cells(line)
		messages, others := 0, 0
		for i, column := range t.columns {
			t.columns[i] = knownColumn(column)
			if r := roleOf([]byte(t.columns[i])); isMessageColumn(r) {
				messages++
			} else if r != noRole {
				others++
			}
		}
		if messages > 0 && (others > 0 || d.fresh && strings.Contains(string(line), "essage")) {
			t.reader.ReuseRecord = true
			d.table = t
			return true
		}
	}
	return false
}

// mayBeHeader is a cheap test, since it meets every line that has no anchor.
func mayBeHeader(line []byte) bool {
	if bytes.ContainsAny(line, ":=") {
		return false
	}
	for word := range bytes.FieldsFuncSeq(line, isColumnBreak) {
		if isMessageColumn(roleOf(word)) {
			return true
		}
	}
	return false
}

func isMessageColumn(r role) bool {
	return r == roleMessage || r == roleLiveLine || r == roleRenamedAuditID
}

// knownColumn mends the spaces and capitals that a spreadsheet's user may have changed.
func knownColumn(name string) string {
	name = strings.TrimSpace(name)
	if lower := strings.ToLower(name); roleOf([]byte(name)) == noRole && auditKeys[name] == "" && roleOf([]byte(lower)) != noRole {
		return lower
	}
	return name
}

func (t *table) cells(row []byte) []string {
	t.source.Reset(row)
	cells, _ := t.reader.Read() // With lazy quotes, only an empty row is an error.
	return cells
}

// tableLine adds a line to the row, and reads the row once its quotes are closed.
func (d *Decoder) tableLine(line []byte, c *context) bool {
	t := d.table
	if !t.inQuotes {
		if len(line) == 0 || d.openTable(line) {
			return true
		}
		if isAnchor(line) && !isMessageColumn(roleOf([]byte(t.columns[0]))) {
			return false // A block goes on below its row, in a table without quotes.
		}
		t.c = *c
		t.c.stamp, t.c.suspect = c.stamp.clone(), false
	}
	if len(t.row)+len(line) > maxRecord && !t.refused {
		t.refused = true
		d.refuse(t.c.number, causeTooLong)
	}
	if !t.refused {
		t.row = append(append(t.row, line...), '\n')
	}
	if t.followQuotes(line); !t.inQuotes {
		d.endRow()
	}
	return true
}

// followQuotes finds whether a line ends inside a quoted cell.
func (t *table) followQuotes(line []byte) {
	for i := 0; ; i++ {
		n := bytes.IndexByte(line[i:], '"')
		if n < 0 {
			return
		}
		switch i += n; {
		case !t.inQuotes:
			t.inQuotes = i == 0 || line[i-1] == t.delimiter
		case i+1 == len(line) || line[i+1] == t.delimiter:
			t.inQuotes = false
		case line[i+1] == '"':
			i++
		}
	}
}

func (d *Decoder) endRow() {
	t := d.table
	row, refused := t.row, t.refused
	if t.row, t.refused = t.row[:0], false; refused || len(row) == 0 {
		return
	}
	cells := t.cells(row)
	t.object = t.object[:0]
	for i, cell := range cells[:min(len(cells), len(t.columns))] {
		t.object = appendMember(t.object, t.columns[i], cell)
	}
	t.object = append(t.object, '}')
	c := t.c
	c.writer = d.writer(c.writer, &names{unordered: true})
	if len(cells) > len(t.columns) && strings.Join(cells[len(t.columns):], "") != "" {
		d.record(row, &c) // The message has delimiters in it, and no quotes around it.
	} else if _, ok := d.jsonRecord(t.object, nil, &c); !ok && nextAnchor(row, 0) >= 0 {
		d.record(row, &c)
	}
}

func (d *Decoder) closeTable() {
	if d.table != nil {
		d.endRow()
		d.table = nil
	}
}
