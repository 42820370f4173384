package envelope

// The limits that docs/reference/inputs.md states.
const (
	// maxRecord bounds a line, a JSON record or a CSV row. It is four times the
	// largest event that CloudWatch takes, which leaves room for escapes.
	maxRecord = 4 << 20
	// maxLayers bounds the wrappers around a line.
	maxLayers = 12
	// maxNesting bounds the brackets that are open in JSON, as encoding/json does.
	maxNesting = 10_000
	// maxWriters bounds the writers that are told apart in an input.
	maxWriters = 4096
	// maxSplitLines bounds the lines that wait for their next fragment, and
	// maxFragmentGap the lines of input for which each waits.
	maxSplitLines  = 8
	maxFragmentGap = 1000
	// maxGapLines bounds the lines that one line of a block may be broken into.
	maxGapLines = 64
)

// The causes that Stats gives.
const (
	causeTooLong  = "a record is longer than 4 MiB; check that the file is a log, and that it has kept its line ends"
	causeTooDeep  = "JSON is nested more than 10,000 deep; check that the file is a log"
	causeLayers   = "a line is inside more than 12 wrappers; export the log from nearer its source"
	causeCutJSON  = "a JSON record is cut short; fetch the log again"
	causeWriters  = "more than 4,096 processes are named, so later ones are not told apart; split the file"
	causeUncut    = "a long line seems to hold further log lines, which were not read; if they lost their line ends, save that line as a file of its own"
	causeWithheld = "journalctl left out a long message; run it again with --all"
)
