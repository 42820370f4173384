package rawjson

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// FuzzJSON holds the package to what encoding/json makes of valid input.
func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"kind":"Event","user":{"groups":["a","b"]},"n":1` + "\n}"))
	f.Add([]byte(` { "a" : "\u00e9\ud83d\ude00\\\"\n" , "b":[1, {"c":"]"}], "d":null }`))
	f.Fuzz(func(t *testing.T, input []byte) {
		if again := Unquote(AppendQuoted(nil, input)); !bytes.Equal(again, input) {
			t.Fatalf("quoted, it reads as %q", again)
		}
		got := map[string][]byte{}
		for key, value := range Members(skipSpace(input)) {
			got[string(Unescape(key))] = value
		}
		var want map[string]json.RawMessage
		if json.Unmarshal(input, &want) != nil || !utf8.Valid(input) {
			return
		}
		for key, value := range want {
			if !bytes.Equal(got[key], value) {
				t.Fatalf("%q is %s, want %s", key, got[key], value)
			}
			var text string
			if json.Unmarshal(value, &text) == nil && string(Plain(value)) != text {
				t.Fatalf("%s reads as %q, want %q", value, Plain(value), text)
			}
		}
	})
}
