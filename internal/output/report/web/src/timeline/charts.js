// The charts of all traffic, above the lanes: the rate by user, p99, and errors.

import { h } from "preact";
import { between, count, latency, number, rate, shortClient } from "../format.js";
import { swatch } from "../parts.js";
import { HEADING_HEIGHT } from "./layout.js";

/** @typedef {import("../traffic/columns.js").Charts} Charts */
/** @typedef {import("../traffic/columns.js").Column} Column */
/** @typedef {import("./palette.js").Palette} Palette */
/** @typedef {CanvasRenderingContext2D} Pen */

const RATE = { top: HEADING_HEIGHT, height: 56 };
const P99 = { top: RATE.top + RATE.height, height: 36 };
const ERROR_RATE = { top: P99.top + P99.height, height: 36 };
export const CHARTS_HEIGHT = ERROR_RATE.top + ERROR_RATE.height;

const HEADROOM = 4;

/** The least values at the tops of the charts, so that a p99 of 20 ms or a lone 403 does not fill one. */
const LEAST_TOP = { p99: 1000, errors: 8 };

/** The hue of each kind of error, from the bottom of the stack. */
const ERRORS = /** @type {const} */ ([
  ["failed", "failed", "5xx"],
  ["throttled", "queue", "429"],
  ["denied", "unattributed", "401/403"],
]);

/**
 * Draws values on top of each other. The least value above 0 is still seen.
 * @param {Pen} pen @param {{top: number, height: number}} area @param {Column[]} columns @param {number} peak
 * @param {{colour: string, values: number[]}[]} layers
 */
export function drawStack(pen, area, columns, peak, layers) {
  const bottom = area.top + area.height;
  const pixelsEach = (area.height - HEADROOM) / peak;
  const reached = columns.map(() => 0);
  for (const { colour, values } of layers) {
    pen.fillStyle = colour;
    columns.forEach(({ left, right }, i) => {
      if (values[i] === 0) return;
      const from = Math.round(reached[i] * pixelsEach);
      reached[i] += values[i];
      const to = Math.max(1, Math.round(reached[i] * pixelsEach));
      const space = right - left > 5 ? 1 : 0;
      pen.fillRect(left, bottom - to, right - left - space, to - from);
    });
  }
}

/** @param {Pen} pen @param {Palette} palette @param {Charts} charts @param {number} width */
export function drawCharts(pen, palette, { users, totals, peaks }, width) {
  pen.fillStyle = palette.line;
  for (const { top } of [P99, ERROR_RATE]) pen.fillRect(0, top, width, 1);

  const byUser = users.layers.map(({ hue, rates }) => ({ colour: palette[hue], values: rates }));
  drawStack(pen, RATE, users.columns, peaks.rate, byUser);
  drawStack(pen, P99, totals.columns, Math.max(peaks.p99, LEAST_TOP.p99), [
    { colour: palette.lifecycle, values: totals.p99s },
  ]);
  const byStatus = ERRORS.map(([figure, hue]) => ({
    colour: palette[hue],
    values: totals.sums.map((sum, i) => sum[figure] / totals.columns[i].seconds),
  }));
  drawStack(pen, ERROR_RATE, totals.columns, Math.max(peaks.errors, LEAST_TOP.errors), byStatus);
}

/** The names of the charts, and the value at the top of each. @param {Charts} charts */
export function chartLabels(charts) {
  const { peaks } = charts;
  /** @param {{top: number, height: number}} area @param {string} name @param {string} peak @param {import("preact").ComponentChildren} [key] */
  const label = ({ top, height }, name, peak, key) =>
    h(
      "div",
      { class: "chart-label", style: { top: `${top}px`, height: `${height}px` } },
      h("span", null, name),
      h("small", null, peak),
      key && h("small", { class: "key" }, key),
    );
  return [
    label(RATE, "Requests", `peak ${rate(peaks.rate)}/s`),
    label(P99, "p99", `peak ${latency(peaks.p99)}`),
    label(ERROR_RATE, "Errors", peaks.errors > 0 ? `peak ${rate(peaks.errors)}/s` : "none", errorLegend(charts)),
  ];
}

/** Names the users' colours. @param {Charts} charts */
export function usersHeading({ users }) {
  const names = users.layers.map(({ name, hue }) => h("span", { title: name }, swatch(hue), shortClient(name)));
  return h("div", { class: "heading users", style: { top: 0 } }, h("b", null, "All traffic"), names);
}

/** Names the colours of the errors that are in sight. @param {Charts} charts */
function errorLegend({ totals }) {
  const seen = ERRORS.filter(([figure]) => totals.sums.some((sum) => sum[figure] > 0));
  return seen.map(([, hue, label]) => h("span", null, swatch(hue), label));
}

/** What the tooltip says at a point of the charts. @param {Charts} charts @param {number} x @param {number} y @param {import("../format.js").Zone} zone */
export function describeCharts({ users, totals }, x, y, zone) {
  if (y < RATE.top || y >= CHARTS_HEIGHT) return null;
  const { columns } = y < P99.top ? users : totals;
  const place = columns.findIndex(({ left, right }) => x >= left && x < right);
  if (place < 0) return null;
  const time = h("p", { class: "quiet" }, between(columns[place], zone));
  if (y < P99.top) {
    const layers = users.layers.filter(({ rates }) => rates[place] > 0);
    return [
      h("p", null, h("b", null, `${rate(users.rates[place])} requests a second`)),
      time,
      layers.map(({ name, hue, rates }) => h("p", null, swatch(hue), `${rate(rates[place])}  ${name}`)),
    ];
  }
  const sum = totals.sums[place];
  const refused = ERRORS.filter(([figure]) => sum[figure] > 0);
  return [
    h("p", null, h("b", null, `p99 ${latency(totals.p99s[place])}`), ` of ${count(sum.timed, "timed request")}`),
    time,
    refused.map(([figure, , label]) => h("p", null, `${number(sum[figure])} answered ${label}`)),
  ];
}
