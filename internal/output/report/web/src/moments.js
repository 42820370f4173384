// What happened, in order: explain's timeline, for the selected range.

import { h } from "preact";
import { number } from "./format.js";
import { cardHeader, plainTable, prose, when } from "./parts.js";
import { overlaps, toggle } from "./select.js";

/** @typedef {import("./view.js").Page} Page */

const MOST_DRAWN = 200;

/** @param {Page} page @param {Moment} moment */
function line(page, { time, server, what, finding, row }) {
  const { index, view, update } = page;
  let show;
  if (finding !== undefined) show = () => toggle(page, "finding", finding);
  else if (row !== undefined) show = () => update({ trace: index.rows[row].id });
  const at = when(time, view.zone);
  return h(
    "tr",
    null,
    h("td", null, show ? h("button", { class: "link", onClick: show }, at) : at),
    h("td", null, server),
    h("td", { class: "prose" }, prose(what)),
  );
}

/** @param {Page} page */
export function Moments(page) {
  const all = page.index.moments;
  if (!all) return null;
  const selected = all.filter(({ time }) => overlaps({ start: time, end: time }, page.view.range));
  const lines = selected.slice(0, MOST_DRAWN).map((moment) => line(page, moment));
  const shown = lines.length < all.length ? `${number(lines.length)} of ${number(all.length)}` : number(all.length);
  const advice = lines.length < selected.length ? ". Select a range on the timeline to see the rest." : "";
  return h(
    "section",
    { class: "card moments" },
    cardHeader("What happened, in order", shown + advice),
    lines.length > 0 && plainTable(["time", "where", "what"], lines),
  );
}
