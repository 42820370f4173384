// What happened, in order: explain's timeline, for the selected range.

import { h } from "preact";
import { useState } from "preact/hooks";
import { number } from "./format.js";
import { cardHeader, plainTable, prose, useStillRange, when } from "./parts.js";
import { overlaps, toggle } from "./select.js";

/** @typedef {import("./view.js").Page} Page */

/** Laying out a long table would slow each step of a zoom, so it starts with so many lines. */
const PREVIEW = 40;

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
  const [most, setMost] = useState(PREVIEW);
  const range = useStillRange(page.view.range);
  const all = page.index.moments;
  if (!all) return null;
  const selected = all.filter(({ time }) => overlaps({ start: time, end: time }, range));
  const lines = selected.slice(0, most).map((moment) => line(page, moment));
  const shown =
    selected.length < all.length ? `${number(selected.length)} of ${number(all.length)}` : number(all.length);
  const more = () => setMost(4 * most);
  return h(
    "section",
    { class: "card moments" },
    cardHeader("What happened, in order", shown),
    lines.length > 0 && plainTable(["time", "where", "what"], lines),
    lines.length < selected.length &&
      h("button", { class: "link more", onClick: more }, `${number(selected.length - lines.length)} more`),
  );
}
