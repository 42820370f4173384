package block

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// The keys of a request's block, in each version's order.
var requestKeys = []string{
	"url,user-agent,client",
	"url,user-agent,client,accept,protocol",
	"url,user-agent,audit-id,client,accept,protocol",
	"accept,audit-id,client,protocol,resource,scope,url,user-agent,verb",
	"accept,audit-id,client,api-group,api-version,name,subresource,namespace,protocol,resource,scope,url,user-agent,verb",
}

func TestUserAgentsCannotImitateFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := strings.Split(rapid.SampledFrom(requestKeys).Draw(t, "keys"), ",")
		var want []klog.Pair
		var printed []string
		for _, key := range keys {
			value := rapid.SampledFrom([]string{"", "a", "2001:db8::1", "application/json, */*", "/a:b"}).Draw(t, key)
			if key == "user-agent" {
				for _, imitated := range rapid.SliceOf(rapid.SampledFrom(keys)).Draw(t, "imitated") {
					value += "," + imitated + ":false"
				}
			}
			want, printed = append(want, klog.Pair{Key: key, Value: value}), append(printed, key+":"+value)
		}
		if got := splitFields(nil, strings.Join(printed, ",")); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestMicrosecondsInAnotherEncoding(t *testing.T) {
	for _, mu := range []string{"µ", "u", "\xb5", "Âµ", "?", "\ufffd"} {
		if l, ok := parseLine("[1s] [29.5" + mu + "s] Conversion done"); !ok || l.length != 29500*time.Nanosecond {
			t.Errorf("%q: got %v, %v", mu, l.length, ok)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add(`"Get" accept:a,audit-id:b,client:c,url:/d,user-agent:e,verb:GET (14-Mar-2025 09:26:53.200) (total time: 612ms):`)
	f.Add(`"Get" url:/d (started: 2020-03-14 09:26:53.2001 +0000 UTC m=+8114.5) (total time: 741.1ms):`)
	f.Add(` ---"Txn call failed" len:3,err:x, y -203ms (09:26:54.110)]]`)
	f.Add(`[741.09ms] [230.69µs] Writing http response done count:912`)
	f.Fuzz(func(t *testing.T, text string) {
		l, ok := parseLine(text)
		if !ok {
			return
		}
		// No field is lost: but for keys and separators, all of the text is in the values.
		size := 0
		for _, p := range splitFields(nil, l.fields) {
			size += len(p.Key) + len(":") + len(p.Value) + len(",")
		}
		if size < len(l.fields) {
			t.Fatalf("the fields of %q hold only %d bytes", l.fields, size)
		}
	})
}
