// Package tail reads growing log files through rotation. It knows a file by its
// text, so that a rename, a copy or compression does not make it a new one.
//
// # Words
//
//   - A file is one run of text, under whatever names it has had.
//   - A log is a series of files: one that is being written, and its rotations.
//   - A Fingerprint identifies the text that a file had when it was last seen.
//   - A snapshot is a path on disk, with the Fingerprint of what it holds just now.
//   - A Sink takes one file's bytes, and says from where they are needed again.
//
// # Steps
//
// Scan works out where each file is:
//
//  1. List the paths that the globs match, the rotations beside them, and the
//     paths at which files were last seen (list.go).
//  2. Take a snapshot of each path that has changed (snapshot.go).
//  3. Give each known file the snapshot that starts with its text (locate.go).
//  4. Of the snapshots left over, drop the copies. The rest are newcomers (admit.go).
//  5. If there is a newcomer or a missing file, list again. A rotation in the
//     middle of steps 1 to 4 can hide a file or show it twice, so on any change
//     forget the result and start over (scan.go).
//  6. Give up a file that has been missing three times, and report what was lost
//     with it. Put each newcomer in its place among the files of its log.
//
// Feed then writes new bytes to the Sinks, one file of a log after another
// (feed.go). A file's Sink is closed only once the next has been opened, so
// that a block which rotation has cut in two is joined again.
//
// Advance collects the Sinks' checkpoints in a Position, from which New goes on
// after a restart.
package tail
