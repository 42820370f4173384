package anonymize

import (
	"regexp"
	"strings"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/model"
)

// seeWhy stands for a message that may quote a log, a path or a server.
const seeWhy = "; run without --anonymize to see why"

// Message replaces a message for standard error with gist, which must name nothing.
// The table of pseudonyms gets the message itself.
func (a *Anonymizer) Message(gist, message string) string {
	if a == nil {
		return message
	}
	return gist + " (" + a.text(message) + ")" + seeWhy
}

var unseenReasons = map[model.UnseenWhy]string{
	model.Skipped:    "was passed over" + seeWhy,
	model.Unreadable: "could not be read in full" + seeWhy,
	model.Unfetched:  "could not be fetched in full" + seeWhy,
}

// Unseen returns an anonymous copy of a log that was not read.
func (a *Anonymizer) Unseen(u model.Unseen) model.Unseen {
	if a == nil {
		return u
	}
	return model.Unseen{Why: u.Why, Name: a.File(u.Name), Service: a.service(u.Service), Node: a.host(u.Node), Audit: u.Audit, Reason: unseenReasons[u.Why]}
}

const guessedYear = `\d{4} from (?:the other inputs|the file's name|the file's date|an earlier guess)`

// harmlessNote matches the messages that are known to quote nothing.
var harmlessNote = regexp.MustCompile(`^(?:` +
	`the log shows no year: took ` + guessedYear + `; --year sets another|` +
	`the log shows no time zone: took UTC; --timezone sets another|` +
	`the log shows no time zone and no year: took UTC, and ` + guessedYear + `; --timezone and --year set others|` +
	`no klog, audit or etcd lines found|is empty)$`)

// Diagnostic returns an anonymous copy of a guess or a warning.
func (a *Anonymizer) Diagnostic(d converter.Diagnostic) converter.Diagnostic {
	if a == nil {
		return d
	}
	message := "something was guessed or left out" + seeWhy
	switch {
	case harmlessNote.MatchString(d.Message):
		message = d.Message
	case strings.HasPrefix(d.Message, "the log shows no time zone"): // A zone says where the cluster is.
		message = "the log shows no time zone: took one from other evidence; --timezone sets another"
	}
	return converter.Diagnostic{File: a.File(d.File), Line: d.Line, Message: message}
}
