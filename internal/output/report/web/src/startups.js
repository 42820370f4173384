// The table that sets startups side by side.

import { h } from "preact";
import { duration, number, placeName } from "./format.js";
import { cardHeader, cssShare, plainTable, sorting, when } from "./parts.js";
import { chosenFindings, parseSort, rowOverlaps, sortBy } from "./select.js";

/** @typedef {import("./view.js").Page} Page */
/** @typedef {{name: string, key: (startup: Startup) => string | number, isLength?: boolean}} Column */

const MOST_DRAWN = 200;

/** @param {Cell} cell @param {number} longest */
function phaseCell({ length, unfinished, outlier }, longest) {
  if (length === 0) return h("td", { class: "phase quiet", title: "The log does not show this phase" }, "–");
  return h(
    "td",
    { class: outlier ? "phase outlier" : "phase" },
    `${unfinished ? "≥ " : ""}${duration(length)}`,
    outlier && h("em", { class: "tag" }, "outlier"),
    h("i", { style: { width: cssShare(length / longest) } }),
  );
}

/** @param {Index} index @returns {Column[]} */
function columnsOf({ rows, servers, startups: { phases = [] } }) {
  return [
    { name: "server", key: (startup) => placeName(servers[rows[startup.row].server]) },
    { name: "start", key: (startup) => rows[startup.row].start },
    { name: "outcome", key: (startup) => startup.outcome },
    { name: "total", key: (startup) => startup.total.length, isLength: true },
    ...phases.map((name, i) => /** @type {Column} */ ({ name, key: (s) => s.phases[i].length, isLength: true })),
    { name: "slowest part", key: (startup) => startup.slowest },
  ];
}

/** @param {Page} page @param {Column} column */
function heading({ view, update }, { name, isLength = false }) {
  const { order, next } = sorting(view.startups, name, isLength);
  const button = h("button", { value: name, onClick: () => update({ startups: next }) }, name);
  return h("th", { scope: "col", "aria-sort": order }, button);
}

/** @param {Page} page @param {Startup[]} all */
function inView({ index, view }, all) {
  // A slow startup is slow only beside the others, so its finding keeps them all.
  if (chosenFindings(index, view).some((finding) => finding.cause === "startup")) return all;
  return all.filter((startup) => {
    const row = index.rows[startup.row];
    const onServer = !view.server || view.server === String(row.server + 1);
    return onServer && rowOverlaps(row, view.range);
  });
}

/** @param {Page} page */
export function Startups(page) {
  const { index, view, update } = page;
  const all = index.startups.rows;
  if (!all) return null;
  const columns = columnsOf(index);
  const { column, descending } = parseSort(view.startups);
  const { key } = columns.find(({ name }) => name === column) ?? columns[1];
  const selected = sortBy(inView(page, all), key, descending);
  const drawn = selected.slice(0, MOST_DRAWN);
  const longest = Math.max(...drawn.map((startup) => startup.total.length));
  const longestPhase = Math.max(...drawn.flatMap((startup) => startup.phases.map((cell) => cell.length)));

  const lines = drawn.map((startup) => {
    const row = index.rows[startup.row];
    const server = placeName(index.servers[row.server]);
    return h(
      "tr",
      { key: row.id, class: row.id === view.trace ? "chosen" : "" },
      h(
        "th",
        { scope: "row" },
        h("button", { class: "link", onClick: () => update({ trace: row.id }) }, server),
        " ",
        h("small", null, startup.version),
      ),
      h("td", null, when(row.start, view.zone)),
      h("td", { class: startup.outcome === "ready" ? "" : "failed" }, startup.outcome),
      phaseCell(startup.total, longest),
      startup.phases.map((cell) => phaseCell(cell, longestPhase)),
      h("td", null, startup.slowest),
    );
  });
  const shown = drawn.length < all.length ? `${number(drawn.length)} of ${number(all.length)}` : number(all.length);
  const advice = drawn.length < selected.length ? ". Sort, or select a range on the timeline, to see the rest." : "";
  const headings = columns.map((column) => heading(page, column));
  return h(
    "section",
    { class: "card startups" },
    cardHeader("Startups", shown + advice),
    drawn.length > 0 && plainTable(headings, lines),
  );
}
