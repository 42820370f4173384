// The list of findings, under their diagnoses. Choosing one filters the page.

import { h } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { count, number } from "./format.js";
import { hueOfCause } from "./hues.js";
import { cardHeader, prose, sourceLink, swatch, when } from "./parts.js";
import { overlaps, toggle } from "./select.js";

/** @typedef {import("./view.js").Page} Page */

/** How many findings a diagnosis lists until it is chosen. */
const PREVIEW = 4;

/** The places of the findings that the view leaves. @param {Page} page @param {number[]} places */
function inView({ index, view }, places) {
  // A chosen finding sets the range. The others stay, as the way to the next one.
  if (view.finding || view.diagnosis) return places;
  const server = Number(view.server) - 1;
  return places.filter((place) => {
    const finding = index.findings[place];
    const onServer = () => finding.rows.some((row) => index.rows[row].server === server);
    return overlaps(finding, view.range) && (!view.server || onServer());
  });
}

/** Scrolls the list, and not the page, to what is chosen. @param {HTMLElement | null} list */
function revealChosen(list) {
  const chosen = list?.querySelector(".chosen");
  if (!list || !(chosen instanceof HTMLElement)) return;
  const isAbove = chosen.offsetTop < list.scrollTop;
  const isBelow = chosen.offsetTop + chosen.offsetHeight > list.scrollTop + list.clientHeight;
  if (isAbove || isBelow) list.scrollTop = chosen.offsetTop;
}

/** @param {Page} page */
export function Findings(page) {
  const { index, view } = page;
  const list = useRef(/** @type {HTMLUListElement | null} */ (null));
  useLayoutEffect(() => revealChosen(list.current), [view.finding, view.diagnosis]);
  const all = index.findings.length;
  if (all === 0) return null;

  const groups = index.diagnoses
    .map((diagnosis, place) => ({ place, findings: inView(page, diagnosis.findings) }))
    .filter(({ findings }) => findings.length > 0);
  const shown = groups.reduce((sum, { findings }) => sum + findings.length, 0);
  return h(
    "section",
    { class: "card findings" },
    cardHeader("Findings", shown < all ? `${number(shown)} of ${number(all)}` : `${number(all)}, by cause`),
    h(
      "ul",
      { ref: list },
      groups.map(({ place, findings }) => group(page, place, findings)),
      groups.length === 0 && h("li", { class: "empty" }, "No finding in this selection."),
    ),
  );
}

/** @param {Page} page @param {number} place of the diagnosis @param {number[]} findings */
function group(page, place, findings) {
  const { index, view } = page;
  const chosen = view.diagnosis === String(place + 1);
  const hidesChosen = findings.indexOf(Number(view.finding) - 1) >= PREVIEW;
  const unfolded = chosen || hidesChosen || findings.length <= PREVIEW + 1;
  const choose = () => toggle(page, "diagnosis", place);
  return h(
    "li",
    { key: place, class: chosen ? "chosen" : "" },
    h("button", { class: "problem", "aria-pressed": chosen, onClick: choose }, index.diagnoses[place].title),
    h(
      "ul",
      null,
      (unfolded ? findings : findings.slice(0, PREVIEW)).map((finding) => item(page, finding)),
    ),
    !unfolded && h("button", { class: "link more", onClick: choose }, `${number(findings.length - PREVIEW)} more`),
  );
}

/** @param {Page} page @param {number} place */
function item(page, place) {
  const finding = page.index.findings[place];
  const chosen = page.view.finding === String(place + 1);
  return h(
    "li",
    { key: place, class: chosen ? "chosen" : "" },
    h(
      "button",
      { class: "episode", value: place + 1, "aria-pressed": chosen, onClick: () => toggle(page, "finding", place) },
      swatch(hueOfCause(finding.cause)),
      h("span", { title: finding.summary }, finding.title),
      " ",
      finding.held > 0 && h("small", null, count(finding.held, "request")),
      " ",
      h("time", null, when(finding.start, page.view.zone)),
    ),
    chosen && reasons(page, finding),
  );
}

/** @param {Page} page @param {Finding} finding */
function reasons(page, { summary, details = [], next, basis, evidence = [], rows, leftOut = 0 }) {
  const kept = `The table has ${number(rows.length)} of its ${number(rows.length + leftOut)} traces.`;
  return h(
    "div",
    { class: "reasons" },
    [summary, ...details].map((text) => h("p", null, prose(text))),
    leftOut > 0 && h("p", { class: "quiet" }, kept),
    next && [h("h3", null, "Next step"), h("p", null, prose(next))],
    evidence.length > 0 && h("h3", null, "Evidence ", h("small", null, basis)),
    evidence.map((one) => h("p", null, one.what, " ", sourceLink(page, one))),
  );
}
