package redact

import "testing"

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		`Post "https://w/m?timeout=10s": refused`:                       `Post "https://w/m?timeout=10s": refused`,
		`Post https://w/m?token=abc&timeout=2s: refused`:                `Post https://w/m?timeout=2s: refused`,
		`URI="/exec?command=a\u0026container=c\u0026command=b" x`:       `URI="/exec?container=c" x`,
		`err="Get \"https://n/exec?command=ls\": EOF"`:                  `err="Get \"https://n/exec\": EOF"`,
		`/exec?stdin&command=ls`:                                        `/exec`,
		`on POST /exec?container=c&command=echo+"x" failed`:             `on POST /exec?container=c" failed`,
		`Pod "p" is invalid: spec: Value: "x"`:                          `Pod "p" is invalid: (the rest is withheld)`,
		`.data: expected string, got &value.valueUnstructured{Value:1}`: `.data: expected string, got & (the rest is withheld)`,
		`ExecSync cmd failed cmd=[mysql -px]`:                           `ExecSync (the rest is withheld)`,
		`https://user:pass@host/path`:                                   `https://host/path`,
		`did you mean a=b? or mail a@example.com`:                       `did you mean a=b? or mail a@example.com`,
	} {
		if got := Text(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
