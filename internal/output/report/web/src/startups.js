import { h } from "preact";
import { clock, day, duration, number, serverName } from "./format.js";
import { percent } from "./parts.js";
import { chosenFindings, rowOverlaps } from "./select.js";

/** @typedef {import("./view.js").Page} Page */

const MOST_DRAWN = 200;

/** @param {Cell} cell @param {number} longest */
function phaseCell({ length, unfinished, outlier }, longest) {
  if (length === 0) return h("td", { class: "phase quiet", title: "The log does not show this phase" }, "–");
  return h(
    "td",
    { class: outlier ? "phase outlier" : "phase" },
    `${unfinished ? "≥ " : ""}${duration(length)}`,
    outlier && h("em", { class: "tag" }, "outlier"),
    h("i", { style: { width: percent(length / longest) } }),
  );
}

/** @param {Page} page */
export function Startups({ index, view, update }) {
  const { phases = [], rows: all = [] } = index.startups;
  if (all.length === 0) return null;
  // A slow startup is slow only beside the others, so its finding keeps them all.
  const comparing = chosenFindings(index, view).some((finding) => finding.cause === "startup");
  const selected = all.filter(({ row: place }) => {
    const row = index.rows[place];
    return comparing || (rowOverlaps(row, view.range) && (!view.server || view.server === String(row.server + 1)));
  });
  const drawn = selected.slice(0, MOST_DRAWN);
  const longest = Math.max(...drawn.map((startup) => startup.total.length));
  const longestPhase = Math.max(...drawn.flatMap((startup) => startup.phases.map((cell) => cell.length)));

  const lines = drawn.map((startup) => {
    const row = index.rows[startup.row];
    return h(
      "tr",
      { key: row.id, class: row.id === view.trace ? "chosen" : "" },
      h(
        "th",
        { scope: "row" },
        h("button", { class: "link", onClick: () => update({ trace: row.id }) }, serverName(index.servers[row.server])),
        " ",
        h("small", null, startup.version),
      ),
      h("td", null, h("small", null, day(row.start, view.zone)), " ", clock(row.start, view.zone, 8)),
      h("td", { class: startup.outcome === "ready" ? "" : "failed" }, startup.outcome),
      phaseCell(startup.total, longest),
      startup.phases.map((cell) => phaseCell(cell, longestPhase)),
      h("td", null, startup.slowest),
    );
  });
  const headings = ["server", "start", "outcome", "total", ...phases, "slowest part"];
  return h(
    "section",
    { class: "card startups" },
    h(
      "header",
      null,
      h("h2", null, "Startups"),
      h(
        "span",
        { class: "quiet" },
        drawn.length < all.length ? `${number(drawn.length)} of ${number(all.length)}` : number(all.length),
      ),
      drawn.length < selected.length &&
        h("span", { class: "quiet" }, "Select a range on the timeline to see the rest."),
    ),
    drawn.length > 0 &&
      h(
        "div",
        { class: "scroller" },
        h(
          "table",
          null,
          h(
            "thead",
            null,
            h(
              "tr",
              null,
              headings.map((text) => h("th", { scope: "col" }, text)),
            ),
          ),
          h("tbody", null, lines),
        ),
      ),
  );
}
