package sift

// A Counter counts the requests of one input.
type Counter struct{}

// Requests holds the requests that were counted in a Part.
type Requests struct{}
