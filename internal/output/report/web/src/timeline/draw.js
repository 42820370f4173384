// Draws the timeline's canvas, from the back to the front.

import { drawBars } from "./bars.js";
import { drawCharts, drawStack } from "./charts.js";
import { STRIP_HEIGHT } from "./layout.js";
import { drawMarks } from "./marks.js";

/**
 * @typedef {object} Scene
 * @property {import("./scale.js").Scale} scale
 * @property {number} height
 * @property {import("./layout.js").Lane[]} lanes
 * @property {import("../traffic/columns.js").Charts | undefined} charts
 * @property {import("./bands.js").Band[]} bands
 * @property {import("./axis.js").Tick[]} ticks
 * @property {import("../search.js").Mask} mask the rows that are not faded
 */

/** @param {HTMLCanvasElement} canvas @param {Scene} scene @param {import("./palette.js").Look} look */
export function draw(canvas, scene, { palette, font }) {
  const { scale, height, lanes, charts } = scene;
  const size = { width: Math.round(scale.width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
  // Setting a size makes a new buffer, even if it is the same.
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  pen.font = font;

  drawBackground(pen, palette, scene);
  if (charts) {
    drawCharts(pen, palette, charts, scale.width);
    for (const lane of lanes) drawServerRate(pen, palette, charts, lane);
  }
  drawBars(pen, palette, scene);
  for (const lane of lanes) drawMarks(pen, palette, lane.marks, scene);
}

/** @param {CanvasRenderingContext2D} pen @param {import("./palette.js").Palette} palette @param {Scene} scene */
function drawBackground(pen, palette, { scale, height, lanes, bands, ticks }) {
  pen.fillStyle = palette.line;
  pen.globalAlpha = 0.6;
  for (const lane of lanes) pen.fillRect(0, lane.top, scale.width, 1);
  if (scale.gaps.length === 0) for (const { x } of ticks) pen.fillRect(Math.round(x), 0, 1, height);
  for (const { hue, left, right, faded } of bands) {
    pen.globalAlpha = faded ? 0.03 : 0.08;
    pen.fillStyle = palette[hue];
    pen.fillRect(left, 0, right - left, height);
  }
  pen.globalAlpha = 1;
}

/**
 * A server's own rate, behind its marks, shows when it fell silent. All servers share one scale.
 * @param {CanvasRenderingContext2D} pen @param {import("./palette.js").Palette} palette
 * @param {import("../traffic/columns.js").Charts} charts @param {import("./layout.js").Lane} lane
 */
function drawServerRate(pen, palette, { totals, peaks }, lane) {
  const rates = totals.serverRates.get(lane.server);
  if (!rates) return;
  // By the square root, so that a flood on one server does not flatten the rest into silence.
  const layer = { colour: palette["user-rest"], values: rates.map(Math.sqrt) };
  drawStack(pen, { top: lane.top, height: STRIP_HEIGHT }, totals.columns, Math.sqrt(peaks.serverRate), [layer]);
}
