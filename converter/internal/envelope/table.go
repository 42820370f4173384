package envelope

import (
	"bytes"
	"encoding/csv"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
)

const delimiters = ",;\t"

// A table is CSV with a header row, parted by commas, semicolons or tabs.
type table struct {
	columns   []string
	isMessage []bool // for each column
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
	isJSONOrValue := line[0] == '{' || line[0] == '[' || line[0] == '\t'
	if len(line) > longestHeader || isJSONOrValue || !mayBeHeader(line) {
		return false
	}
	for _, delimiter := range []byte(delimiters) {
		t := newTable(line, delimiter)
		messages, others := t.knownColumns()
		// A lone column of messages is too like a word of prose, but at the top.
		isLoneColumn := d.atStart && contains(bytes.ToLower(line), "message")
		if messages > 0 && (others > 0 || isLoneColumn) {
			d.table = t
			return true
		}
	}
	return false
}

func newTable(header []byte, delimiter byte) *table {
	t := &table{delimiter: delimiter}
	t.reader = csv.NewReader(&t.source)
	t.reader.Comma = rune(delimiter)
	t.reader.FieldsPerRecord = -1
	t.reader.LazyQuotes = true
	t.reader.TrimLeadingSpace = delimiter != '\t' // It would take an empty cell's tab for a space.
	t.reader.ReuseRecord = true
	for _, name := range t.cells(header) {
		column := knownColumn(name)
		t.columns = append(t.columns, column)
		t.isMessage = append(t.isMessage, isMessageColumn(roleOf([]byte(column))))
	}
	return t
}

func (t *table) knownColumns() (messages, others int) {
	for _, column := range t.columns {
		r := roleOf([]byte(column))
		if isMessageColumn(r) {
			messages++
		} else if r != noRole {
			others++
		}
	}
	return messages, others
}

// mayBeHeader is a cheap test, since it meets every line that has no anchor.
func mayBeHeader(line []byte) bool {
	if bytes.ContainsAny(line, ":=") {
		return false
	}
	endsCell := func(r rune) bool { return strings.ContainsRune(delimiters+`"`, r) }
	for cell := range bytes.FieldsFuncSeq(line, endsCell) {
		if isMessageColumn(roleOf([]byte(knownColumn(string(cell))))) {
			return true
		}
	}
	return false
}

func isMessageColumn(r role) bool {
	return r == roleMessage || r == roleLiveLine || r == roleRenamedAuditID
}

// spellings maps each known column, folded, to its usual spelling.
var spellings = func() map[string]string {
	byFolded := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(roles)) {
		byFolded[fold(key)] = key
	}
	// These come last, since only AKSAudit has an audit ID as a column.
	for key := range auditKeys {
		byFolded[fold(key)] = key
		byFolded[fold(key+utcSuffix)] = key + utcSuffix
	}
	return byFolded
}()

// fold makes "Pod Name", "POD_NAME" and "podName" the same.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// knownColumn mends the spaces and capitals that a spreadsheet's user may have changed.
func knownColumn(name string) string {
	if roles[name] != noRole {
		return name
	}
	folded := fold(name)
	if usual, ok := spellings[folded]; ok {
		return usual
	}
	lastPart := folded[strings.LastIndexByte(folded, '.')+1:] // as in roleOf
	if usual := spellings[lastPart]; roles[usual] != noRole {
		return usual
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
		if len(line) == 0 {
			return true
		}
		if d.openTable(line) { // It is the header of a file that was joined on.
			return true
		}
		if isAnchor(line) && !t.isMessage[0] {
			return false // A block goes on below its row, in a table without quotes.
		}
		t.c = *c
		t.c.stamp, t.c.onlyLine = c.stamp.clone(), false
	}
	if len(t.row)+len(line) > maxRecord && !t.refused {
		t.refused = true
		d.refuse(t.c.number, causeTooLong)
	}
	if !t.refused {
		t.row = append(append(t.row, line...), '\n')
	}
	t.followQuotes(line)
	if !t.inQuotes {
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
		i += n
		switch {
		case !t.inQuotes:
			before := bytes.TrimRight(line[:i], " ")
			t.inQuotes = len(before) == 0 || before[len(before)-1] == t.delimiter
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
	t.row, t.refused = t.row[:0], false
	if refused || len(row) == 0 {
		return
	}
	cells := t.cells(row)
	t.object = t.object[:0]
	for i, cell := range cells[:min(len(cells), len(t.columns))] {
		if !t.isMessage[i] {
			cell = strings.TrimSpace(cell)
		}
		t.object = rawjson.AppendMember(t.object, t.columns[i], cell)
	}
	t.object = append(t.object, '}')
	c := t.c
	c.writer = d.writer(c.writer, &names{unordered: true})
	if len(cells) > len(t.columns) && strings.Join(cells[len(t.columns):], "") != "" {
		d.record(row, &c) // The message has delimiters in it, and no quotes around it.
		return
	}
	_, hasMessage := d.jsonRecord(t.object, nil, &c)
	if !hasMessage && nextAnchor(row, 0) >= 0 {
		d.record(row, &c)
	}
}

func (d *Decoder) closeTable() {
	if d.table != nil {
		d.endRow()
		d.table = nil
	}
}
