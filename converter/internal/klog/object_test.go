package klog

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// agreesWithTheLibrary checks AppendMembers against encoding/json, on a valid object.
func agreesWithTheLibrary(object string) bool {
	var want map[string]json.RawMessage
	if json.Unmarshal([]byte(object), &want) != nil || !strings.HasPrefix(object, "{") || strings.ToValidUTF8(object, "") != object {
		return true
	}
	members, whole := AppendMembers(nil, []byte(object))
	got := map[string]string{}
	for _, m := range members {
		got[m.Key] = Plain(m.Value)
	}
	for key, raw := range want {
		text := string(raw)
		if raw[0] == '"' && json.Unmarshal(raw, &text) != nil || got[key] != text {
			return false
		}
	}
	return whole && len(got) == len(want)
}

func TestMembersAreTheLibrarysAndACutObjectFails(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`["\\{}\[\], :a]{0,8}`))
	value := rapid.OneOf(text.AsAny(), rapid.Int().AsAny(), rapid.SliceOf(text).AsAny(), rapid.MapOf(text, text).AsAny())
	rapid.Check(t, func(t *rapid.T) {
		object, _ := json.MarshalIndent(rapid.MapOf(text, value).Draw(t, "object"), "", " ")
		if !agreesWithTheLibrary(string(object)) {
			t.Fatalf("%s is read wrongly", object)
		}
		cut := object[:rapid.IntRange(0, len(object)-1).Draw(t, "cut")]
		if _, whole := AppendMembers(nil, cut); whole {
			t.Fatalf("%s is taken to be whole", cut)
		}
		list := rapid.SliceOfN(text, 1, 4).Draw(t, "list")
		if array, _ := json.Marshal(list); !slices.Equal(Elements(string(array)), list) {
			t.Fatalf("%s gives %q", array, Elements(string(array)))
		}
	})
}

func FuzzObjectsAndLogrus(f *testing.F) {
	f.Add(`{"ts":1.5,"msg":"a \"b\" \\","steps":["c",{"d":null}]}`)
	f.Add(`time="2025-03-14T09:26:54Z" level=error msg="a" error="b"`)
	f.Add(`ERRO[0012] a`)
	f.Fuzz(func(t *testing.T, line string) {
		ParseJSON([]byte(line))
		Elements(line)
		if l, ok := ParseLogrus([]byte(line)); ok {
			_ = ParseMessage(l.Text()).Sentence()
		}
		if !agreesWithTheLibrary(line) {
			t.Fatalf("%q is read wrongly", line)
		}
	})
}
