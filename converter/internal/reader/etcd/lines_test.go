package etcd

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter/internal/shape"
)

func lineOfJSON(text string) Line {
	j, _ := JSONLine{}.ParseJSON([]byte(text))
	return j.Line(j.Time())
}

func TestBothFormatsGiveTheKeyAndNeverTheValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := "/registry/" + rapid.StringMatching(`[a-z:/.-]{1,30}`).Draw(t, "key")
		took := time.Duration(rapid.Int64Range(1, int64(time.Hour)).Draw(t, "took"))
		value := "SECRET" + rapid.SampledFrom([]string{"", ` key:"/other"`, `" with result "`, ` took too long (9s)`}).Draw(t, "value")
		request := strconv.Quote(fmt.Sprintf(`header:<ID:1 > put:<key:%q value:%q >`, key, value))

		fromJSON := lineOfJSON(fmt.Sprintf(`{"ts":"2025-03-14T09:00:00.000Z","msg":"apply request took too long","took":"%v","request":%s}`, took, request))
		text, _ := ParseText(fmt.Sprintf(`2025-03-14 09:00:00.000000 W | etcdserver: request %s with result "size:5" took too long (%v) to execute`, request, took))
		for _, l := range []Line{fromJSON, LineOfText(text.Message)} {
			if l.Operation != "etcd put" || l.Key != key || l.Took != took || strings.Contains(string(l.AppendTo(nil)), "SECRET") {
				t.Fatalf("got %+v", l)
			}
		}
		if got := WithoutRequest("failed to apply request " + request + " err is no space"); got != "failed to apply request err is no space" {
			t.Fatalf("got %s", got)
		}
	})
}

func FuzzLines(f *testing.F) {
	f.Add(`{"ts":"2025-03-14T09:00:00Z","msg":"trace[1] range","detail":"{range_begin:/a; response_count:1; }","duration":"1s","steps":["trace[1] 'a'  (duration: 1s)"]}`)
	f.Add(`{"ts":"2025-03-14T09:00:00Z","msg":"apply request took too long","took":"1s","request":"header:<ID:1 > put:<key:\"/a\" value_size:5 >"}`)
	f.Add(`2020-03-14 09:00:03.000000 W | wal: sync duration of 2.5s, expected less than 1s`)
	f.Add(`raft2020/03/14 09:00:07 INFO: raft.node: 69b3 elected leader 69b3 at term 5`)
	f.Add(`"Slow SQL (started: 2025-03-14 09:00:01 +0000 UTC) (total time: 1s): SELECT 1 : [[/registry/a 1]]"`)
	f.Fuzz(func(t *testing.T, text string) {
		fromSQL, _ := ParseSlowSQL(text)
		lines := []Line{lineOfJSON(text), fromSQL, LineOfText(WithoutRequest(text))}
		if shape.IsEtcdText([]byte(text)) {
			fromText, _ := ParseText(text)
			lines = append(lines, LineOfText(fromText.Message))
		}
		for _, l := range lines {
			if queued := decode(string(l.AppendTo(nil))); l.Took < 0 || !reflect.DeepEqual(queued, l) {
				t.Fatalf("%+v came out of the queue as %+v", l, queued)
			}
		}
	})
}
