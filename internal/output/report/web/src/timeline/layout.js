// Places each row in its server's lane. Rows that overlap in time are stacked,
// so that requests which waited together make a wall.

/** @typedef {{row: Row, left: number, right: number, level: number, top: number, height: number}} Box */
/** @typedef {{server: number, top: number, height: number, requests: number, marks: Box[], bars: Box[]}} Lane */

const MARKS_HEIGHT = 19; // the strip for startups, shutdowns and incidents
const PADDING = 6;
const LEAST_LANE = 38;
const MOST_PITCH = 22;
const MOST_HEIGHT = 8000; // browsers limit the size of a canvas
const LEAST_BAR = 2;
const INCIDENT_RADIUS = 5;
const QUICK = 100; // milliseconds

/** Quick failures share pixels without having waited together, so they are drawn small and do not pile up. @param {Box} bar */
const isSpeck = (bar) => bar.row.length < QUICK && bar.right - bar.left < LEAST_BAR + 1;

/** Gives each bar the first level that is free, and returns the number of levels. @param {Box[]} bars in order of left */
function stack(bars) {
  /** @type {number[]} */
  const freeFrom = [];
  let [column, level] = [-Infinity, 0];
  /** @type {Box | undefined} */
  let quick;
  for (const bar of bars) {
    if (isSpeck(bar)) {
      const last = quick;
      quick = bar;
      if (last && bar.left < last.right + 2 && freeFrom[last.level] === last.right + 1) {
        bar.level = last.level;
        freeFrom[bar.level] = bar.right + 1;
        continue;
      }
    }
    // Levels that were taken for the last bar in this column are taken for this one too.
    if (Math.floor(bar.left) !== column) [column, level] = [Math.floor(bar.left), 0];
    while (freeFrom[level] > column) level++;
    bar.level = level;
    freeFrom[level] = bar.right + 1;
  }
  return freeFrom.length;
}

/**
 * @param {Row[]} rows in order of start
 * @param {import("./scale.js").Scale} scale
 * @param {number} room the height to fill; only a great many lanes need more
 * @returns {Lane[]} the lanes that have rows
 */
export function layOut(rows, scale, room) {
  /** @type {Lane[]} */
  const byServer = [];
  for (const row of rows) {
    byServer[row.server] ??= { server: row.server, top: 0, height: 0, requests: 0, marks: [], bars: [] };
    const lane = byServer[row.server];
    const left = Math.max(-LEAST_BAR, scale.x(row.start));
    const right = Math.max(left + LEAST_BAR, Math.min(scale.width + LEAST_BAR, scale.x(row.start + row.length)));
    const box = { row, left, right, level: 0, top: 0, height: 0 };
    if (row.kind === "incident") {
      box.left = Math.max(0, left - INCIDENT_RADIUS);
      box.right = box.left + 2 * INCIDENT_RADIUS;
    }
    (row.bar ? lane.bars : lane.marks).push(box);
    if (row.kind === "request") lane.requests++;
  }
  /** @param {Lane} lane */
  const isDatastore = (lane) => Number(lane.bars[0]?.row.kind === "etcd" && lane.requests === 0);
  const lanes = byServer.filter(Boolean).sort((a, b) => isDatastore(a) - isDatastore(b));
  const levels = lanes.map((lane) => stack(lane.bars));

  const least = Math.min(LEAST_LANE, MOST_HEIGHT / lanes.length);
  /** @param {Lane} lane */
  const barsTop = (lane) => PADDING + (lane.marks.length > 0 ? MARKS_HEIGHT : 0);
  // The requests are the story, so the lanes of etcd and others give them room.
  const anyRequests = lanes.some((lane) => lane.requests > 0);
  /** @param {Lane} lane @param {number} pitch */
  const pitchOf = (lane, pitch) => (anyRequests && lane.requests === 0 && pitch < MOST_PITCH ? pitch / 2 : pitch);
  /** @param {number} pitch */
  const heights = (pitch) =>
    lanes.map((lane, i) => Math.max(least, barsTop(lane) + levels[i] * pitchOf(lane, pitch) + PADDING));
  /** @param {number} pitch */
  const total = (pitch) => heights(pitch).reduce((sum, height) => sum + height, 0);

  // Lanes share one pitch, so that the heights of their walls can be compared.
  const height = Math.max(room, total(0) + 40);
  let pitch = MOST_PITCH;
  while (total(pitch) > height) pitch = pitch > 2 ? pitch - 2 : pitch > 1 ? 1 : pitch * 0.95;
  const spare = (height - total(pitch)) / lanes.length;

  let top = 0;
  heights(pitch).forEach((needed, i) => {
    const lane = lanes[i];
    [lane.top, lane.height] = [Math.round(top), Math.round(top + needed + spare) - Math.round(top)];
    for (const mark of lane.marks) [mark.top, mark.height] = [lane.top + PADDING, MARKS_HEIGHT - 5];
    const step = pitchOf(lane, pitch);
    for (const bar of lane.bars) {
      bar.top = Math.floor(lane.top + barsTop(lane) + bar.level * step);
      bar.height = Math.max(1, step - (step > 14 ? 2 : step > 2 ? 1 : 0));
      if (isSpeck(bar)) bar.height = Math.min(bar.height, 4);
    }
    top += needed + spare;
  });
  return lanes;
}

/** The box at a point, or failing that one close by. @param {Lane[]} lanes @param {number} x @param {number} y */
export function boxAt(lanes, x, y) {
  const lane = lanes.find((l) => y >= l.top && y < l.top + l.height);
  if (!lane) return undefined;
  // Incidents are drawn over the startups around them.
  const boxes = [...lane.marks.filter((box) => box.row.kind === "incident"), ...lane.marks].concat(lane.bars);
  /** @param {number} slack */
  const within = (slack) =>
    boxes.find(
      (b) => x >= b.left - slack && x <= b.right + slack && y >= b.top - slack && y <= b.top + b.height + slack,
    );
  return within(0) ?? within(3);
}
