// Package converter turns Kubernetes control-plane logs into traces.
//
// Open an Input for each log of a cluster, write its bytes, and Close the
// Converter. Formats and wrappers are recognised by content. For live logs, call
// Flush as lines arrive, and store each Input's Checkpoint to go on later.
//
// That is all a caller needs. The rest of this page is for a reader of the code.
//
// # Glossary
//
// What comes in:
//
//   - An input is one file or stream.
//   - A log is a series of inputs, such as a file and its rotations. Source.Part
//     is an input's rank in it.
//   - A writer is a process whose lines are in an input, as its wrappers name it.
//     A plain file has one, and a cloud's export may have hundreds.
//   - A family is a kind of line: klog, audit or etcd.
//   - A lane carries one writer's lines of one family through all the inputs of a
//     log. A caller sees it as a spans.Log.
//   - A part is a lane's share of one input, with a queue of the lines that wait.
//     A feed is a part's second queue, of requests that are only counted.
//   - A process stands at the end of a lane, and holds its readers.
//
// What a line becomes:
//
//   - A record is a line of interest. A tick is a record that stands for lines of
//     no interest, and only shows that time has passed.
//   - An entry is a record whose year and zone have been worked out.
//   - A piece is a tree of spans that a reader made from the entries of one lane.
//   - A trace is what goes out: a piece, or several that share an audit ID.
//
// Where a line is:
//
//   - A position is a byte offset and a line count from which an input can be read again.
//   - A place is a position, and an index among the lines that share it.
//   - A mark is a place, with its lane and its part. Whatever is unfinished keeps
//     the mark of its first line.
//
// # The merge
//
// Inputs are written in any order and on any goroutines, but the joiner needs all
// their lines in order of time, so that it can wait for seconds and not for ever.
//
//  1. Write takes the wrappers off each line, and queues those of interest in
//     their part. No lane is touched, so inputs do not wait for each other.
//  2. A merge begins at Flush or Close, or when the queues outgrow memoryBudget.
//     With Options.ReadAhead they go to scratch space instead.
//  3. prepare puts each new part in its lane, and sorts the queues that are out
//     of order. It pairs audit logs with their apiservers, and gives each lane a
//     year and a zone. So a line can be dated by one that comes after it.
//  4. The lane with the oldest entry passes it to its process, whose readers pass
//     each finished piece to the joiner. Feeds take their turns in the same
//     order. This repeats until no entry waits. The pieces of audit events need
//     no order, so where many wait they are made ahead, on another core.
//  5. Before each entry, the joiner is told what time every lane has reached,
//     and hands out the traces that have waited long enough by it. A lane with
//     an unfinished block holds that time back.
//  6. The merge stops early if an open input runs dry that has not said CaughtUp:
//     its next line could be older than the others'.
//  7. tidy lets go of the inputs, parts and lanes that are done. After a Flush
//     that left nothing waiting, the clock stands in for the time of quiet logs.
//
// # The checkpoint
//
// A checkpoint holds no span. It says which lines to read again, and what to make
// of them, so that a second run hands out exactly what the first had not.
//
//  1. Every reader, and the joiner, reports the marks of what it has not handed
//     out. The lines that are still queued count too.
//  2. The checkpoint's Offset is the position of the earliest of those.
//  3. Reading on from there also meets lines whose traces did go out. So for each
//     lane the checkpoint stores the last place that was converted, Through, and
//     the places of the marks, Open. It also stores Counted, the last place whose
//     request went out in a tally; package once says how requests are counted once.
//  4. In the next run, a line up to Through that is not in Open is replayed. It
//     may add to something that is open, and it starts nothing.
//  5. What a process learnt from the lines before Offset, such as its zone and
//     its version, is stored as process.State. That includes an outline of an
//     open startup or shutdown, in case the file with its first line has gone.
//
// So a reader must decide from the lines and their times alone, report a mark for
// all that it holds, and keep in its State whatever it needs from before a checkpoint.
package converter
