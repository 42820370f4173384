// Maps time to pixels. Long quiet stretches are cut out, and what is left is
// drawn at one speed throughout, so that lengths can still be compared.

/** A stretch of time that is drawn, and its pixels. @typedef {Period & {left: number, right: number}} Segment */

/** The width in pixels of a cut. */
export const CUT = 13;

const MARGIN = 7; // pixels of quiet on each side of a segment
const LEAST_SEGMENT = 22;
const WORTH_CUTTING = 110; // pixels that a quiet stretch would take if it were drawn
const PIXELS_PER_CUT = 55; // at least, so that the cuts do not take over

/** The time from the first row's start to the last end. @param {Row[]} rows in order of start */
export function extent(rows) {
  const start = rows[0]?.start ?? 0;
  return { start, end: rows.reduce((end, row) => Math.max(end, row.start + row.length), start + 1) };
}

/** The stretches of range in which no row is under way, the longest first. @param {Row[]} rows @param {Period} range */
function quietStretches(rows, range) {
  /** @type {Period[]} */
  const quiet = [];
  let busyUntil = Infinity;
  rows.forEach((row, i) => {
    if (row.start > busyUntil && row.start < range.end)
      quiet.push({ start: Math.max(range.start, busyUntil), end: row.start });
    // An incident is drawn as a mark at its start, however long it goes on.
    const end = row.start + (row.kind === "incident" ? 0 : row.length);
    busyUntil = i === 0 ? end : Math.max(busyUntil, end);
  });
  return quiet.filter((q) => q.end > q.start).sort((a, b) => b.end - b.start - (a.end - a.start));
}

/** As many of the longest stretches as are each worth cutting, given the zoom that cutting them all gains. @param {Period[]} quiet @param {Period} range @param {number} width */
function chooseCuts(quiet, range, width) {
  let drawn = range.end - range.start;
  let cuts = 0;
  quiet.slice(0, Math.floor(width / PIXELS_PER_CUT)).forEach(({ start, end }, i) => {
    drawn -= end - start;
    const room = width - (i + 1) * (CUT + LEAST_SEGMENT);
    if ((end - start) * room > WORTH_CUTTING * drawn && end - start > 1000) cuts = i + 1;
  });
  return quiet.slice(0, cuts).sort((a, b) => a.start - b.start);
}

/**
 * @param {Row[]} rows those that overlap range, in order of start
 * @param {Period} range
 * @param {number} width
 */
export function makeScale(rows, range, width) {
  const cuts = chooseCuts(quietStretches(rows, range), range, width);
  const busy = [range.start, ...cuts.map((cut) => cut.end)].map((start, i) => ({
    start,
    end: cuts[i]?.start ?? range.end,
  }));

  /** @param {Period} period @param {number} speed in pixels a millisecond */
  const pixels = ({ start, end }, speed) => Math.max(LEAST_SEGMENT, Math.max(1, end - start) * speed + 2 * MARGIN);
  const room = width - cuts.length * CUT;
  let [speed, tooFast] = [0, width];
  for (let i = 0; i < 80; i++) {
    const middle = (speed + tooFast) / 2;
    if (busy.reduce((sum, period) => sum + pixels(period, middle), 0) > room) tooFast = middle;
    else speed = middle;
  }

  let left = 0;
  /** @type {Segment[]} */
  const segments = busy.map((period) => {
    const size = pixels(period, speed);
    const margin = (size / speed - (period.end - period.start)) / 2;
    const segment = { start: period.start - margin, end: period.end + margin, left, right: left + size };
    left += size + CUT;
    return segment;
  });

  return {
    width,
    speed,
    segments,
    busy,
    cuts,
    /** @param {number} time */
    x: (time) => convert(segments, time, ["start", "end"], ["left", "right"]),
    /** @param {number} x */
    time: (x) => convert(segments, x, ["left", "right"], ["start", "end"]),
  };
}

/** @typedef {ReturnType<typeof makeScale>} Scale */

/**
 * Interpolates within a segment or across a cut, and extrapolates beyond the ends.
 * @param {Segment[]} segments @param {number} value @param {(keyof Segment)[]} from @param {(keyof Segment)[]} to
 */
function convert(segments, value, from, to) {
  let i = 0;
  while (i < segments.length - 1 && value > segments[i][from[1]]) i++;
  const inCut = i > 0 && value < segments[i][from[0]];
  const low = inCut ? segments[i - 1] : segments[i];
  const [a, b] = inCut ? [1, 0] : [0, 1];
  const share = (value - low[from[a]]) / (segments[i][from[b]] - low[from[a]]);
  return low[to[a]] + share * (segments[i][to[b]] - low[to[a]]);
}

/** Moves the ends of range that lie in one of scale's cuts inwards, to what is drawn. @param {Scale} scale @param {Period} range */
export function withoutCutEnds({ segments }, range) {
  const touched = segments.filter((s) => s.start < range.end && s.end > range.start);
  if (touched.length === 0) return range;
  const [first, last] = [touched[0], touched[touched.length - 1]];
  return {
    start: first === segments[0] ? range.start : Math.max(range.start, first.start),
    end: last === segments.at(-1) ? range.end : Math.min(range.end, last.end),
  };
}

const LEAST_RANGE = 10;

/**
 * Zooms by a factor about a time, then pans by a share of the width. It works in
 * the pixels of the whole report, so that a cut of months takes one step to cross.
 * @param {Scale} whole @param {Period | null} range
 * @param {{factor?: number, about?: number, pan?: number}} move
 * @returns {Period | null} null for the whole report
 */
export function moveRange(whole, range, { factor = 1, about, pan = 0 }) {
  const [left, right] = range ? [whole.x(range.start), whole.x(range.end)] : [0, whole.width];
  const size = (right - left) / factor;
  if (size >= whole.width - 0.5) return null;
  const pivot = about === undefined ? (left + right) / 2 : whole.x(about);
  const from = Math.max(0, Math.min(whole.width - size, pivot - (pivot - left) / factor + pan * size));
  const moved = { start: whole.time(from), end: whole.time(from + size) };
  return moved.end - moved.start < LEAST_RANGE ? range : moved;
}
