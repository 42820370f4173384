package report

import (
	"strings"
	"testing"
	"testing/fstest"
)

func linkPair(main, other string) (string, error) {
	return linkModules(fstest.MapFS{"src/main.js": {Data: []byte(main)}, "src/sub/other.js": {Data: []byte(other)}}, "src/main.js")
}

func TestModulesRunOnceAndAfterTheirImports(t *testing.T) {
	got, err := linkPair(
		"import { a } from \"./sub/other.js\";\nimport {\n  b as c,\n} from \"./sub/other.js\";\na(c);",
		"export function a() {}\nconst $ = 1;export{$ as b};",
	)
	want := `const modules = {};
modules["src/sub/other.js"] = (() => {
function a() {}
const $ = 1;
return {a, b: $};
})();
modules["src/main.js"] = (() => {
const { a } = modules["src/sub/other.js"];
const {
  b: c,
} = modules["src/sub/other.js"];
a(c);
return {};
})();
`
	if err != nil || got != want {
		t.Errorf("got %v and:\n%s", err, got)
	}
}

func TestModulesThatCannotBeLinked(t *testing.T) {
	for other, want := range map[string]string{
		`import { x } from "../main.js";`:  "imports itself",
		`import { x } from "./absent.js";`: "absent.js",
		`import * as x from "preact";`:     "import * as x",
		`export default 1;`:                "export default",
		`export let x = 1;`:                "export let",
		`const x = "</SCRIPT>";`:           "</SCRIPT",
	} {
		if _, err := linkPair(`import { a } from "./sub/other.js";`, other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %s", other, err, want)
		}
	}
}
