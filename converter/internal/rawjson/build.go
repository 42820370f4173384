package rawjson

// AppendMember adds a string member to an object that is being built, which is
// how rows of other forms come to be read as JSON records.
func AppendMember[T string | []byte](object []byte, key string, value T) []byte {
	return AppendQuoted(AppendKey(object, key), value)
}

// AppendKey begins a member. The first also opens the object, which the caller closes.
func AppendKey(object []byte, key string) []byte {
	separator := byte(',')
	if len(object) == 0 {
		separator = '{'
	}
	return append(AppendQuoted(append(object, separator), key), ':')
}

var needsEscape = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\'
	}
	return table
}()

// AppendQuoted appends text as a string.
func AppendQuoted[T string | []byte](dst []byte, text T) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i := range len(text) {
		c := text[i]
		if !needsEscape[c] {
			continue
		}
		dst, copied = append(dst, text[copied:i]...), i+1
		if c < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, '\\', c)
		}
	}
	return append(append(dst, text[copied:]...), '"')
}
