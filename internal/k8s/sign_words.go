package k8s

import "regexp"

var (
	placeholder = regexp.MustCompile(`\{([a-z_]+)(?:\|([^{}]*))?\}`)
	// shellWord is a value that means only itself to a shell, inside quotes or
	// out, and that no program takes for an option.
	shellWord = regexp.MustCompile(`^[A-Za-z0-9/_][A-Za-z0-9/_.:@+=,-]*$`)
)

// IsShellWord reports whether a value from a log is safe in a command.
func IsShellWord(value string) bool { return shellWord.MatchString(value) }

// Words returns a sign's Title, Next and Command with the fields filled in.
//
// A value that a shell could take for more than a word is never put into the
// command. Without it, and without words to use instead, there is no command.
func (s *Sign) Words(fields map[string]string) (title, next, command string) {
	title, _ = fill(s.Title, func(name string) string { return fields[name] })
	next, _ = fill(s.Next, func(name string) string { return fields[name] })
	command, complete := fill(s.Command, func(name string) string { return shellWord.FindString(fields[name]) })
	if !complete {
		command = ""
	}
	return title, next, command
}

func fill(text string, valueOf func(name string) string) (filled string, complete bool) {
	complete = true
	filled = placeholder.ReplaceAllStringFunc(text, func(found string) string {
		parts := placeholder.FindStringSubmatch(found)
		name, instead := parts[1], parts[2]
		if value := valueOf(name); value != "" {
			return value
		}
		complete = complete && instead != ""
		return instead
	})
	return filled, complete
}
