// The cards of a control plane that does not come up.

import { h } from "preact";
import { count, duration, number, serverName } from "./format.js";
import { cardHeader, cssShare, plainTable, sourceLink, when } from "./parts.js";

/** @typedef {import("./view.js").Page} Page */

/** A crash loop repeats itself, so only its latest attempts are listed. */
const MOST_ATTEMPTS = 50;

/** @param {Page} page @param {Attempt} attempt @param {number} longest @param {boolean} repeats whether the error is the one before */
function attemptLine(page, { name, start, length, outcome, stoppedIn, error, row }, longest, repeats) {
  const { index, view, update } = page;
  const time = when(start, view.zone);
  const open = () => row !== undefined && update({ trace: index.rows[row].id });
  const failed = outcome !== "ready";
  return h(
    "tr",
    null,
    h("td", null, row === undefined ? time : h("button", { class: "link", onClick: open }, time)),
    h("td", null, name),
    h(
      "td",
      { class: failed ? "phase outlier" : "phase" },
      `${outcome === "unfinished" ? "not ready" : outcome} after ${duration(length)}`,
      h("i", { style: { width: cssShare(length / longest) } }),
    ),
    h("td", null, stoppedIn && [h("small", null, "in "), stoppedIn]),
    h(
      "td",
      { class: "prose" },
      error && (repeats ? h("span", { class: "quiet" }, "the same") : h("code", null, error)),
    ),
  );
}

/** @param {Page} page */
export function Attempts(page) {
  const all = page.index.broken?.attempts;
  if (!all) return null;
  const listed = all.slice(-MOST_ATTEMPTS);
  const longest = Math.max(...listed.map((attempt) => attempt.length));
  const ready = all.filter((attempt) => attempt.outcome === "ready").length;
  const cut = listed.length < all.length ? `. These are the last ${listed.length}.` : "";
  const lines = listed.map((attempt, i) => attemptLine(page, attempt, longest, attempt.error === listed[i - 1]?.error));
  return h(
    "section",
    { class: "card attempts" },
    cardHeader("Attempts to start", `${number(all.length)}, of which ${ready || "none"} became ready${cut}`),
    plainTable(["start", "program", "outcome", "stopped", "most telling error"], lines),
  );
}

/** @param {Page} page */
export function TellingLines(page) {
  const { index, view } = page;
  const { lines, kinds = 0 } = index.broken ?? {};
  if (!lines) return null;
  const items = lines.map((line) => {
    const row = index.rows[line.row];
    return h(
      "li",
      null,
      h(
        "p",
        null,
        h("b", null, serverName(index.servers[row.server])),
        h("span", null, when(row.start, view.zone)),
        line.count > 1 && h("span", null, count(line.count, "time")),
        sourceLink(page, line),
      ),
      h("pre", null, line.what),
    );
  });
  const cut =
    lines.length < kinds && `${lines.length} of ${number(kinds)} kinds. The table of other traces has them all.`;
  return h("section", { class: "card telling" }, cardHeader("Telling log lines", cut), h("ul", null, items));
}
