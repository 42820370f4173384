package report

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// A browser cannot import one inline module from another, and a bundler would
// make building need more than Go. So the page's modules keep to named imports
// and exports, which a few patterns can turn into plain functions.
var (
	importList   = regexp.MustCompile(`(?m)^import\s*\{([^}]*)\}\s*from\s*"([^"]+)";`)
	exportList   = regexp.MustCompile(`\bexport\{([^}]*)\};`)
	exportPrefix = regexp.MustCompile(`(?m)^export ((?:async function|function|const) (\w+))`)
	renaming     = regexp.MustCompile(`([\w$]+) as ([\w$]+)`)
	unsupported  = regexp.MustCompile(`(?m)^(?:import|export)\b.*|(?i:</script|<!--)`)
	sourceMap    = regexp.MustCompile(`(?m)^//# sourceMappingURL=.*`)
)

// packages says where the modules are that are imported by a bare name.
var packages = map[string]string{
	"preact":       "web/preact/preact.mjs",
	"preact/hooks": "web/preact/hooks.mjs",
}

// linkModules returns one script that runs entry, after the modules that it imports.
func linkModules(files fs.FS, entry string) (string, error) {
	l := linker{files: files, finished: map[string]bool{}}
	l.script.WriteString("const modules = {};\n")
	err := l.add(entry)
	return l.script.String(), err
}

type linker struct {
	files fs.FS
	// finished is false for a module whose imports are still being added.
	finished map[string]bool
	script   strings.Builder
}

func (l *linker) add(name string) error {
	if finished, seen := l.finished[name]; finished {
		return nil
	} else if seen {
		return fmt.Errorf("%s imports itself", name)
	}
	l.finished[name] = false
	source, err := fs.ReadFile(l.files, name)
	if err != nil {
		return err
	}
	code := sourceMap.ReplaceAllString(string(source), "")

	for _, m := range importList.FindAllStringSubmatch(code, -1) {
		from := cmp.Or(packages[m[2]], path.Join(path.Dir(name), m[2]))
		if err := l.add(from); err != nil {
			return err
		}
		code = strings.Replace(code, m[0], fmt.Sprintf("const {%s} = modules[%q];", renaming.ReplaceAllString(m[1], "$1: $2"), from), 1)
	}
	var exports []string
	for _, m := range exportPrefix.FindAllStringSubmatch(code, -1) {
		exports = append(exports, m[2])
	}
	for _, m := range exportList.FindAllStringSubmatch(code, -1) {
		exports = append(exports, renaming.ReplaceAllString(m[1], "$2: $1"))
	}
	code = exportList.ReplaceAllString(exportPrefix.ReplaceAllString(code, "$1"), "")
	if text := unsupported.FindString(code); text != "" {
		return fmt.Errorf("%s: cannot put %q in the page", name, text)
	}

	fmt.Fprintf(&l.script, "modules[%q] = (() => {\n%s\nreturn {%s};\n})();\n", name, code, strings.Join(exports, ", "))
	l.finished[name] = true
	return nil
}
