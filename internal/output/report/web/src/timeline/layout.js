// Places each row in its server's lane, and each lane under its node. Rows that overlap in time are stacked,
// so that requests which waited together make a wall.

import { placeName } from "../format.js";

/** Place and failed repeat the row's, which is slow to reach 50,000 times. @typedef {{row: Row, place: number, failed: boolean, left: number, right: number, level: number, top: number, height: number}} Box */
/** @typedef {{server: number, top: number, height: number, marks: Box[], bars: Box[], hasStrip: boolean}} Lane */

export const HEADING_HEIGHT = 20; // of a node, as in styles/timeline.css
export const STRIP_HEIGHT = 20; // for a lane's marks and rate
const MARK_HEIGHT = 14;
const PADDING = 3;
const LEAST_LANE = 20;
const MOST_PITCH = 22;
const LEAST_BAR = 2;
const POINT_RADIUS = 5;
const QUICK = 100; // milliseconds

/** Quick failures share pixels without having waited together, so they are drawn small and do not pile up. @param {Box} bar */
const isSpeck = (bar) => bar.right - bar.left <= LEAST_BAR && bar.row.length < QUICK;

/** Gives each bar the first level that is free, and returns the number of levels. @param {Box[]} bars in order of left */
function stack(bars) {
  /** @type {number[]} */
  const freeFrom = [];
  let column = -Infinity;
  let level = 0;
  /** @type {Box | undefined} */
  let quick;
  for (const bar of bars) {
    if (isSpeck(bar)) {
      const last = quick;
      quick = bar;
      const touchesLast = last !== undefined && bar.left < last.right + 2;
      if (touchesLast && freeFrom[last.level] === last.right + 1) {
        bar.level = last.level;
        freeFrom[bar.level] = bar.right + 1;
        continue;
      }
    }
    // Levels that were taken for the last bar in this column are taken for this one too.
    if (bar.left !== column) {
      column = bar.left;
      level = 0;
    }
    while (freeFrom[level] > column) level++;
    bar.level = level;
    freeFrom[level] = bar.right + 1;
  }
  return freeFrom.length;
}

/** Whether a row is drawn as a point, at its start. @param {Row} row */
export const isPoint = (row) => row.kind === "incident" || row.mark !== undefined;

/** A whole pixel, at most just out of sight. Boxes of integers take a third of the memory. @param {import("./scale.js").Scale} scale @param {number} time */
const pixelOf = (scale, time) => Math.round(Math.max(-LEAST_BAR, Math.min(scale.width + LEAST_BAR, scale.x(time)))) | 0;

/** @param {Row} row @param {import("./scale.js").Scale} scale @returns {Box} */
function boxOf(row, scale) {
  const start = pixelOf(scale, row.start);
  const point = isPoint(row);
  const left = point ? Math.max(0, start - POINT_RADIUS) : start;
  const right = point ? left + 2 * POINT_RADIUS : Math.max(left + LEAST_BAR, pixelOf(scale, row.start + row.length));
  return { row, place: row.place, failed: row.error !== undefined, left, right, level: 0, top: 0, height: 0 };
}

/** Whether a server is the first of its node. Index.servers is in order of node. @param {Server[]} servers @param {number} place */
export const startsNode = (servers, place) =>
  place === 0 || placeName(servers[place]) !== placeName(servers[place - 1]);

/** @param {Server[]} servers */
const headingsHeight = (servers) => HEADING_HEIGHT * servers.filter((_, place) => startsNode(servers, place)).length;

/** Room for the bars of each lane that has any, within limits for all of them together. */
const BARS_ROOM = { each: 44, least: 120, most: 260 };

/** The height of all the lanes. It does not change with the zoom, so the page below stays still. @param {Index} index */
export function heightOfLanes({ servers, rows }) {
  const withBars = new Set(rows.filter((row) => row.bar).map((row) => row.server)).size;
  const forBars = withBars > 0 ? Math.min(BARS_ROOM.most, Math.max(BARS_ROOM.least, withBars * BARS_ROOM.each)) : 0;
  return headingsHeight(servers) + servers.length * (STRIP_HEIGHT + 2 * PADDING) + forBars;
}

/** The next smaller distance from one level of bars to the next. @param {number} pitch */
function tighter(pitch) {
  if (pitch > 4) return pitch - 2;
  return pitch > 1 ? pitch - 1 : pitch * 0.9;
}

/**
 * @param {Server[]} servers
 * @param {Row[]} rows in order of start
 * @param {import("./scale.js").Scale} scale
 * @param {{top: number, height: number}} area where the lanes and their headings go
 * @returns {Lane[]} one for each server
 */
export function layOut(servers, rows, scale, area) {
  /** @type {Lane[]} */
  const lanes = servers.map(({ counted = false }, server) => {
    return { server, top: 0, height: 0, marks: [], bars: [], hasStrip: counted };
  });
  for (const row of rows) {
    const lane = lanes[row.server];
    (row.bar ? lane.bars : lane.marks).push(boxOf(row, scale));
    lane.hasStrip ||= !row.bar;
  }
  const levels = lanes.map((lane) => stack(lane.bars));

  /** @param {Lane} lane */
  const barsTop = (lane) => (lane.hasStrip ? STRIP_HEIGHT : 0) + PADDING;
  /** @param {number} pitch */
  const heights = (pitch) => lanes.map((lane, i) => Math.max(LEAST_LANE, barsTop(lane) + levels[i] * pitch + PADDING));
  /** @param {number} pitch */
  const total = (pitch) => heights(pitch).reduce((sum, height) => sum + height, 0);

  // Lanes share one pitch, so that the heights of their walls can be compared.
  const room = Math.max(area.height - headingsHeight(servers), total(0) + 1);
  let pitch = MOST_PITCH;
  while (total(pitch) > room) pitch = tighter(pitch);
  const spare = (room - total(pitch)) / lanes.length;

  let top = area.top;
  heights(pitch).forEach((needed, i) => {
    if (startsNode(servers, i)) top += HEADING_HEIGHT;
    const lane = lanes[i];
    lane.top = Math.round(top);
    top += needed + spare;
    lane.height = Math.round(top) - lane.top;
    placeBoxes(lane, lane.top + barsTop(lane), pitch);
  });
  return lanes;
}

/** @param {Lane} lane @param {number} barsTop @param {number} pitch */
function placeBoxes(lane, barsTop, pitch) {
  for (const mark of lane.marks) {
    mark.top = lane.top + PADDING + 1;
    mark.height = MARK_HEIGHT;
  }
  const space = pitch > 14 ? 2 : Number(pitch > 2);
  const height = Math.max(1, pitch - space);
  for (const bar of lane.bars) {
    bar.top = Math.floor(barsTop + bar.level * pitch);
    bar.height = isSpeck(bar) ? Math.min(height, 4) : height;
  }
}

/** The box at a point, or failing that one close by. @param {Lane[]} lanes @param {number} x @param {number} y */
export function boxAt(lanes, x, y) {
  const lane = lanes.find((l) => y >= l.top && y < l.top + l.height);
  if (!lane) return undefined;
  // Points are drawn over the startups around them.
  const boxes = [...lane.marks.filter((box) => isPoint(box.row)), ...lane.marks].concat(lane.bars);
  /** @param {number} slack */
  const within = (slack) =>
    boxes.find(
      (b) => x >= b.left - slack && x <= b.right + slack && y >= b.top - slack && y <= b.top + b.height + slack,
    );
  return within(0) ?? within(3);
}
