// Maps time to pixels. Long stretches with no slow request and no traffic are squeezed, and the
// rest is drawn at one speed throughout, so that lengths can still be compared.

/** A stretch of time, and its pixels. @typedef {Period & {left: number, right: number}} Stretch */
/** A fixed point of the map, which is straight between one and the next. @typedef {{time: number, x: number}} Knot */

/** What the scale needs to know of a row. @typedef {Pick<Row, "kind" | "start" | "length" | "bar" | "error">} Drawn */

const MARGIN = 6; // pixels on each side of a stretch that is drawn to scale
const LEAST_GAP = 14; // pixels of a squeezed stretch
const PER_MARK = 11; // more for each startup, shutdown or incident in it
const MOST_MARKS = 8;
const PIXELS_PER_GAP = 55; // at least, so that the gaps do not take over
const WORTH_SQUEEZING = 110; // pixels that a gap would take at the speed of the rest
const LEAST_GAIN = 3; // if squeezing would enlarge the rest by less, an even scale is better
const LEAST_QUIET = 1000;
const LONG_LIFECYCLE = 15_000;

/** The time from the first row's start to the last end. @param {Drawn[]} rows in order of start */
export function extent(rows) {
  const start = rows[0]?.start ?? 0;
  return { start, end: rows.reduce((end, row) => Math.max(end, row.start + row.length), start + 1) };
}

/** An incident is drawn as a mark at its start, however long it goes on. @param {Drawn} row */
const drawnEnd = (row) => row.start + (row.kind === "incident" ? 0 : row.length);

/** Whether a row's length is part of the story. @param {Drawn} row */
function needsScale(row) {
  const isFailedStart = row.kind === "startup" && row.error !== undefined;
  return row.bar !== undefined || isFailedStart || drawnEnd(row) - row.start > LONG_LIFECYCLE;
}

/**
 * Joins the rows that are drawn to scale, and overlap, into one. The scale
 * comes out the same, and each step of a zoom has far fewer to go through.
 * @param {Drawn[]} rows in order of start
 */
export function joinBusy(rows) {
  /** @type {Drawn[]} */
  const joined = [];
  /** @type {Drawn | undefined} */
  let busy;
  for (const row of rows) {
    if (!needsScale(row)) {
      joined.push(row);
    } else if (busy && row.start <= busy.start + busy.length) {
      busy.length = Math.max(busy.length, row.start + row.length - busy.start);
    } else {
      busy = { kind: row.kind, start: row.start, length: row.length, bar: [] };
      joined.push(busy);
    }
  }
  return joined;
}

/** The stretches of range in which no row is under way, the longest first. @param {Drawn[]} rows @param {Period} range */
function quietStretches(rows, range) {
  /** @type {Period[]} */
  const quiet = [];
  let busyUntil = range.start;
  for (const row of rows) {
    if (row.start > busyUntil + LEAST_QUIET) quiet.push({ start: busyUntil, end: row.start });
    busyUntil = Math.max(busyUntil, drawnEnd(row), row.start + 1);
  }
  if (rows.length > 0) quiet.push({ start: busyUntil, end: range.end });
  return quiet.filter((q) => q.end - q.start > LEAST_QUIET).sort((a, b) => b.end - b.start - (a.end - a.start));
}

/**
 * As many of the longest stretches as are each worth squeezing, given the room that squeezing them all gains.
 * @param {Period[]} quiet @param {Period} range @param {number} width
 */
function chooseGaps(quiet, range, width) {
  const all = range.end - range.start;
  let [rest, chosen] = [all, 0];
  quiet.slice(0, Math.floor(width / PIXELS_PER_GAP)).forEach(({ start, end }, i) => {
    rest -= end - start;
    const isWide = (end - start) * width > WORTH_SQUEEZING * rest;
    const gainsEnough = all > LEAST_GAIN * rest;
    if (rest > 0 && isWide && gainsEnough) chosen = i + 1;
  });
  return quiet.slice(0, chosen).sort((a, b) => a.start - b.start);
}

/** The times in a gap that are to be kept apart. @param {Drawn[]} marks @param {Period} gap */
function timesIn(marks, gap) {
  const times = new Set(marks.flatMap((row) => [row.start, drawnEnd(row)]).filter((t) => t > gap.start && t < gap.end));
  const every = Math.ceil(times.size / MOST_MARKS);
  return [...times].sort((a, b) => a - b).filter((_, i) => i % every === 0);
}

/**
 * @param {Drawn[]} rows those that overlap range, in order of start
 * @param {Period} range
 * @param {number} width
 */
export function makeScale(rows, range, width) {
  const scaled = rows.filter(needsScale);
  const marks = rows.filter((row) => !needsScale(row));
  const chosen = chooseGaps(quietStretches(scaled.length > 0 ? scaled : rows, range), range, width);
  const times = chosen.map((gap) => timesIn(marks, gap));

  const room = width - 2 * MARGIN - chosen.length * (LEAST_GAP + 2 * MARGIN);
  const markCount = times.flat().length;
  const perMark = Math.min(PER_MARK, room / 2 / markCount);
  const speed =
    (room - perMark * markCount) / chosen.reduce((ms, gap) => ms - (gap.end - gap.start), range.end - range.start);

  /** @type {Knot[]} */
  const knots = [{ time: range.start, x: MARGIN }];
  /** Those drawn to scale. @type {Stretch[]} */
  const segments = [];
  /** @param {number} end */
  const advance = (end) => {
    const { time: start, x: left } = knots[knots.length - 1];
    const right = left + Math.max(0, end - start) * speed;
    if (end > start) {
      segments.push({ start, end, left, right });
      knots.push({ time: end, x: right });
    }
    return right;
  };
  /** @type {Stretch[]} */
  const gaps = chosen.map((gap, i) => {
    const left = advance(gap.start) + MARGIN;
    const right = left + LEAST_GAP + times[i].length * perMark;
    knots.push(...times[i].map((time, n) => ({ time, x: left + LEAST_GAP / 2 + (n + 0.5) * perMark })));
    knots.push({ time: gap.end, x: right + MARGIN });
    return { ...gap, left: gap.start === range.start ? 0 : left, right: gap.end === range.end ? width : right };
  });
  advance(range.end);
  const [knotTimes, knotXs] = [knots.map((knot) => knot.time), knots.map((knot) => knot.x)];

  return {
    width,
    speed,
    segments,
    gaps,
    /** @param {number} time */
    x: (time) => convert(knotTimes, knotXs, time, speed),
    /** @param {number} x */
    time: (x) => convert(knotXs, knotTimes, x, 1 / speed),
  };
}

/** @typedef {ReturnType<typeof makeScale>} Scale */

/**
 * Follows the straight lines from knot to knot, and outerSlope beyond them.
 * @param {number[]} from @param {number[]} to @param {number} value @param {number} outerSlope
 */
function convert(from, to, value, outerSlope) {
  let i = 0;
  while (i + 1 < from.length && from[i + 1] <= value) i++;
  const isOutside = value < from[0] || i + 1 === from.length;
  const slope = isOutside ? outerSlope : (to[i + 1] - to[i]) / (from[i + 1] - from[i]);
  return to[i] + (value - from[i]) * slope;
}

const LEAST_RANGE = 10;

/**
 * Zooms by a factor about a time, then pans by a share of the width. It works in
 * the pixels of the whole report, so that a gap of months takes one step to cross.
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
