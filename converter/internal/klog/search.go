package klog

import "bytes"

// After returns what follows the first needle in line, or nil. With a needle
// such as `"msg":"` it looks into JSON without parsing it: inside a string the
// quotes would be escaped, so a client cannot imitate a key.
func After(line []byte, needle string) []byte {
	// bytes.Index stops at every copy of the needle's first byte, which here is
	// often a quote or a space. A rare byte lets the search run at full speed.
	rare := rareByte(needle)
	for from := rare; from < len(line); from++ {
		i := bytes.IndexByte(line[from:], needle[rare])
		if i < 0 {
			break
		}
		from += i
		if end := from - rare + len(needle); end <= len(line) && string(line[from-rare:end]) == needle {
			return line[end:]
		}
	}
	return nil
}

var isRare = func() (rare [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZgjkqwxyz()" {
		rare[c] = true
	}
	return rare
}()

// rareByte returns the index of a byte of needle that logs have few of.
func rareByte(needle string) int {
	for i := range len(needle) {
		if isRare[needle[i]] {
			return i
		}
	}
	return min(1, len(needle)-1)
}

// UpTo returns the start of text, before the first end byte.
func UpTo(text []byte, end byte) []byte {
	if i := bytes.IndexByte(text, end); i >= 0 {
		return text[:i]
	}
	return text
}
