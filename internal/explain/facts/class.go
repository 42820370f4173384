package facts

import (
	"slices"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A Class is a spans.Class in one byte, since a storm has a million stretches.
// The zero Class is that of time which no span accounts for.
type Class uint8

var classes = append([]spans.Class{""}, model.Classes...)

// ClassOf returns the Class of a name. A name that it does not know is spans.ClassOther.
func ClassOf(name spans.Class) Class {
	i := slices.Index(classes, name)
	if i >= 0 {
		return Class(i)
	}
	return ClassOf(spans.ClassOther)
}

// Name returns the class as spans name it.
func (c Class) Name() spans.Class { return classes[c] }
