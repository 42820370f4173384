package redact

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var examples = map[string]string{
	`Post "https://w/m?timeout=10s": refused`:                       `Post "https://w/m?timeout=10s": refused`,
	`Post https://w/m?token=abc&timeout=2s: refused`:                `Post https://w/m?timeout=2s: refused`,
	`URI="/exec?command=a\u0026container=c\u0026command=b" x`:       `URI="/exec?container=c" x`,
	`err="Get \"https://n/exec?command=ls\": EOF"`:                  `err="Get \"https://n/exec\": EOF"`,
	`/exec?stdin&command=ls`:                                        `/exec`,
	`?command=ls`:                                                   ``,
	`on POST /exec?container=c&command=echo+"x" failed`:             `on POST /exec?container=c" failed`,
	`Pod "p" is invalid: spec: Value: "x"`:                          `Pod "p" is invalid: (the rest is withheld)`,
	`.data: expected string, got &value.valueUnstructured{Value:1}`: `.data: expected string, got & (the rest is withheld)`,
	`ExecSync cmd failed cmd=[mysql -px]`:                           `ExecSync (the rest is withheld)`,
	`exec: "mysql -px": executable file not found in $PATH`:         `exec: " (the rest is withheld): executable file not found in $PATH`,
	`https://user:pass@host/path`:                                   `https://host/path`,
	`open mysql://k3s:p@ss@tcp(db:3306)/k3s: refused`:               `open mysql://tcp(db:3306)/k3s: refused`,
	`postgres://k3s:12/34@db/k3s`:                                   `postgres://db/k3s`,
	`proxy http://bob:1234/ab@proxy:3128 refused`:                   `proxy http://proxy:3128 refused`,
	`dsn="k3s:pass@tcp(db)/k3s"`:                                    `dsn="tcp(db)/k3s"`,
	`limit:500,continue:abc 612ms`:                                  `limit:500,continue:… 612ms`,
	`container &Container{Name:db,Env:[{A b}]} start failed: oom`:   `container &Container{Name:…} start failed: oom`,
	`error in txn success:{put:{key:"/a" value:"b"}}: locked`:       `error in txn success:{put:{key:"/a" value:"…}: locked`,
	`patch {"a":{},"password":"cut sho`:                             `patch {" (the rest is withheld)`,
}

// Text that holds no secret, and that a reader needs whole.
var harmlessTexts = []string{
	`did you mean a=b? or mail a@example.com`,
	`Get "https://10.0.0.1:6443/apis/user.openshift.io/v1/users/bob@example.com": EOF`,
	`Get "https://[::1]:6443/apis/v1/users/bob@example.com": EOF`,
	`Get "https://api.example.com:6443/apis/user.openshift.io/v1/users/bob@example.com": EOF`,
	`pull https://registry:5000/v2/etcd@sha256:0a1b failed`,
	`pull https://quay.io/coreos/etcd@sha256:0a1b failed`,
	`limit:0,continue: 612ms (09:26:53.202)]`,
	`invalid bearer token, service account token has expired`,
	`rpctypes.EtcdError{code:0x8, desc:"etcdserver: mvcc: database space exceeded"}`,
	`failed to connect to {Addr: "127.0.0.1:2379", ServerName: "127.0.0.1", }. Err: connection refused`,
	`unknown flag: --token-auth-file=/etc/tokens.csv`,
}

func TestText(t *testing.T) {
	for text, want := range examples {
		if got := Text(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	for _, text := range harmlessTexts {
		if got := Text(text); got != text {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

// Each of these is how some program quotes a value, with %s for the value.
var (
	quotingAnything = []string{
		`Secret "s" is invalid: data[a]: Invalid value: "%s": must be base64`,
		`spec.type: Unsupported value: "%s": supported values: "a"`,
		`illegal base64 data, error found in #10 byte of ...|%[1]s|..., bigger context ...|%[1]s|...`,
		`Object 'Kind' is missing in '%s'`,
		"yaml: unmarshal errors: line 1: cannot unmarshal !!str `%s` into int",
		`failed to patch status {"metadata":{"annotations":{"a":"%s"}}} for pod a/b: timeout`,
		`Server rejected event &v1.Event{TypeMeta:v1.TypeMeta{}, Message:"%s"}: forbidden`,
		`container &Container{Name:db,Env:[]EnvVar{EnvVar{Name:A,Value:%s,},},} start failed`,
		`map: map[value:%s] does not contain declared merge key: name`,
		`error in txn compare:{key:"/a"} success:{request_put:{key:"/a" value:"%s"}}: database is locked`,
		`error in txn: success:<request_put:<key:"/a" value:"%s" > >: database is locked`,
		`unable to start container process: exec: "%[1]s": stat %[1]s: no such file or directory`,
		`PostStart hook failed: command '%s' exited with 1`,
		`Exec lifecycle hook ([%s]) for Container "a" failed`,
	}
	quotingAWord = []string{
		`building kine: mysql://k3s:%s@tcp(db:3306)/k3s`,
		`building kine: postgres://k3s:%s@db/k3s?sslmode=disable`,
		`proxy https://bob:%s@proxy:3128 refused`,
		`Get "https://a/api/v1/pods?continue=%s&limit=5": EOF`,
		`host=db password=%s dbname=k3s`,
		`initial-cluster-token="%s" name="a"`,
		`Authorization: Bearer %s`,
		`Authorization: Basic %s`,
		`AWS_SECRET_ACCESS_KEY=%s`,
		`dsn=k3s:%s@/k3s`,
		`token K10abc::server:%s is not valid`,
	}
)

func TestNoQuotedValueGetsOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		formats, filler := quotingAWord, `[a-z0-9@/:?#%+=.-]{0,6}`
		if rapid.Bool().Draw(t, "any text") {
			formats, filler = quotingAnything, `[ -~]{0,6}`
		}
		value := rapid.StringMatching(filler+"PLANTED"+filler).Draw(t, "value")
		text := fmt.Sprintf(rapid.SampledFrom(formats).Draw(t, "format"), value)
		for _, printed := range []string{text, "err=" + strconv.Quote(text)} {
			if got := Text(printed); strings.Contains(got, "PLANTED") {
				t.Fatalf("%s: got %s", printed, got)
			}
		}
	})
}

func FuzzText(f *testing.F) {
	for text := range examples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const planted = "PLANTED"
		got := Text(text + ` Secret "s" is invalid: ` + planted)
		// A quote that the text leaves open can take the words that introduce the value.
		if !strings.ContainsAny(text, `"'`) && strings.Count(got, planted) > strings.Count(text, planted) {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzPassword(f *testing.F) {
	f.Add("12/", "@3")
	f.Fuzz(func(t *testing.T, before, after string) {
		password := before + "PLANTED" + after
		if strings.Contains(password, " ") || strings.Contains(password, "/api") || strings.Contains(":"+password, "://") {
			t.Skip("a space ends a URL, /api makes a host of the user, and :// begins another")
		}
		for _, format := range []string{"https://bob:%s@proxy:3128/a", "postgres://k3s:%s@db/k3s", "k3s:%s@tcp(db)/k3s"} {
			if got := Text(fmt.Sprintf(format, password)); strings.Contains(got, "PLANTED") {
				t.Fatalf("got %q", got)
			}
		}
	})
}
