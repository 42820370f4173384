package k8s

// IsLastWords reports whether a program exits after a warning or an error with
// this message, although it does not log it as fatal.
func IsLastWords(message string) bool { return hasAnyPrefix(message, lastWords) }
