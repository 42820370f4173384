package request

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// Audit events that passed through a query tool have their numbers and times
// spelt that tool's way.

// looseNumber also reads 200.0 and "200".
type looseNumber int

func (n *looseNumber) UnmarshalJSON(text []byte) error {
	whole, _, _ := strings.Cut(strings.Trim(string(text), `"`), ".")
	if whole == "null" || whole == "" {
		return nil
	}
	value, err := strconv.Atoi(whole)
	*n = looseNumber(value)
	return err
}

// looseTime also reads a space for the T, an offset with no colon, epoch
// milliseconds, and no zone at all: audit times are in UTC.
type looseTime struct{ time.Time }

func (t *looseTime) UnmarshalJSON(text []byte) error {
	plain := strings.Replace(strings.Trim(string(text), `"`), " ", "T", 1)
	if t.Time = klog.ParseTimestamp(plain); t.IsZero() {
		t.Time = klog.ParseTimestamp(plain + "Z")
	}
	if t.IsZero() && plain != "null" {
		return errors.New("one of its times is not in RFC 3339 form")
	}
	return nil
}
