package etcd

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestBothFormatsGiveTheKeyAndNeverTheValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := "/registry/" + rapid.StringMatching(`[a-z:/.-]{1,30}`).Draw(t, "key")
		took := time.Duration(rapid.Int64Range(1, int64(time.Hour)).Draw(t, "took"))
		value := "SECRET" + rapid.SampledFrom([]string{"", ` key:"/other"`, `" with result "`}).Draw(t, "value")
		request := strconv.Quote(fmt.Sprintf(`header:<ID:1 > put:<key:%q value:%q >`, key, value))

		fromJSON, _ := ParseJSON(fmt.Appendf(nil, `{"ts":"2025-03-14T09:00:00.000Z","msg":"apply request took too long","took":"%v","request":%s}`, took, request))
		fromText, _ := ParseText(fmt.Sprintf(`2025-03-14 09:00:00.000000 W | etcdserver: request %s with result "size:5" took too long (%v) to execute`, request, took))
		for _, l := range []Line{fromJSON, fromText} {
			if l.Name != "etcd put" || l.Key != key || l.Took != took || l.At.Hour() != 9 || strings.Contains(string(l.Marshal()), "SECRET") {
				t.Fatalf("got %+v", l)
			}
		}
	})
}

func FuzzLines(f *testing.F) {
	f.Add(`{"ts":"2025-03-14T09:00:00Z","msg":"trace[1] range","detail":"{range_begin:/a; response_count:1; }","duration":"1s","steps":["trace[1] 'a'  (duration: 1s)"]}`)
	f.Add(`2020-03-14 09:00:03.000000 W | wal: sync duration of 2.5s, expected less than 1s`)
	f.Add(`raft2020/03/14 09:00:07 INFO: raft.node: 69b3 elected leader 69b3 at term 5`)
	f.Add(`time="x" level=info msg="Slow SQL (started: 2025-03-14 09:00:01 +0000 UTC) (total time: 1s): SELECT 1 : [[/registry/a 1]]"`)
	f.Fuzz(func(t *testing.T, text string) {
		fromJSON, _ := ParseJSON([]byte(text))
		fromSQL, _ := ParseSlowSQL(text)
		lines := []Line{fromJSON, fromSQL}
		if IsText([]byte(text)) {
			fromText, _ := ParseText(text)
			lines = append(lines, fromText)
		}
		for _, l := range lines {
			if l.Took < 0 || len(l.Marshal()) == 0 {
				t.Fatalf("got %+v", l)
			}
		}
	})
}
