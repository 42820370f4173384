// Small pieces that several parts of the page use.

import { h } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clock, day } from "./format.js";
import { hueOfCause, hueOfClass } from "./hues.js";
import { parseSort } from "./select.js";

/** A share, from 0 to 1, as a length in a style. @param {number} share */
export const cssShare = (share) => `${(Math.min(1, share || 0) * 100).toFixed(2)}%`;

/** @param {string} hue */
export const swatch = (hue) => h("i", { class: `swatch ${hue}` });

/** @param {string | undefined} cause */
export const causeLabel = (cause) => cause && [swatch(hueOfCause(cause)), cause];

/** Sets the parts of one of explain's sentences that are in backticks as code. @param {string} text */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", null, part) : part));

/** A row's bar, coloured by where its time went. @param {Row} row @param {string} width */
export function bar(row, width) {
  const parts = row.bar?.map((p) => h("i", { class: hueOfClass(p.class), style: { flexGrow: p.length / row.length } }));
  return h("span", { class: "bar", style: { width } }, parts ?? h("i", { class: "lifecycle", style: { flexGrow: 1 } }));
}

/**
 * Buttons of which one is pressed.
 * @template {string} T
 * @param {string} label @param {[T, string][]} options @param {string} value @param {(value: T) => void} choose
 */
export function choice(label, options, value, choose) {
  return h(
    "div",
    { class: "choice", role: "group", "aria-label": label },
    options.map(([key, text]) =>
      h("button", { value: key, "aria-pressed": key === value, onClick: () => choose(key) }, text),
    ),
  );
}

/** A day and a time. @param {number} time @param {import("./format.js").Zone} zone */
export const when = (time, zone, length = 8) => [h("small", null, day(time, zone)), " ", clock(time, zone, length)];

/**
 * A card's title, and a remark beside it.
 * @param {string} title @param {import("preact").ComponentChildren} [remark]
 */
export const cardHeader = (title, remark) =>
  h("header", null, h("h2", null, title), h("span", { class: "quiet" }, remark));

/**
 * A plain table. A heading is its text, or a whole cell.
 * @param {(string | import("preact").VNode<any>)[]} headings @param {import("preact").ComponentChildren} lines
 */
export function plainTable(headings, lines) {
  const cells = headings.map((text) => (typeof text === "string" ? h("th", { scope: "col" }, text) : text));
  const table = h("table", null, h("thead", null, h("tr", null, cells)), h("tbody", null, lines));
  return h("div", { class: "scroller" }, table);
}

/**
 * What a column's heading needs in order to sort by it: its aria-sort, and the sort that a click asks for.
 * @param {string} sort @param {string} column @param {boolean} largestFirst
 */
export function sorting(sort, column, largestFirst) {
  const now = parseSort(sort);
  if (now.column !== column) return { order: undefined, next: largestFirst ? `-${column}` : column };
  return now.descending
    ? { order: /** @type {const} */ ("descending"), next: column }
    : { order: /** @type {const} */ ("ascending"), next: `-${column}` };
}

/** A place in the logs, which opens its trace. @param {import("./view.js").Page} page @param {Evidence} evidence */
export function sourceLink({ index, update }, { file, line, row }) {
  if (!file) return null;
  // Logs of several nodes often differ only in their folder.
  const name = file.split(/[/\\]/).slice(-2).join("/");
  const text = line ? `${name}:${line}` : name;
  if (row === undefined) return h("span", { class: "source", title: file }, text);
  return h("button", { class: "link source", title: file, onClick: () => update({ trace: index.rows[row].id }) }, text);
}

const STILL_MS = 120;

/**
 * Follows a range once it has been still for a moment. Tables that are slow to lay out
 * use it, so that they hold up no step of a zoom.
 * @param {Period | null} range
 */
export function useStillRange(range) {
  const [still, setStill] = useState(range);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setStill(range), STILL_MS);
    return () => clearTimeout(timer);
  }, [range]);
  return still;
}

/** Follows a media query. @param {string} query */
export function useMedia(query) {
  const media = useMemo(() => matchMedia(query), [query]);
  const [matches, setMatches] = useState(media.matches);
  useLayoutEffect(() => {
    media.onchange = () => setMatches(media.matches);
  }, [media]);
  return matches;
}

/** Follows the inner size of the element that is given the ref. */
export function useSize() {
  const ref = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = /** @type {HTMLDivElement} */ (ref.current);
    const measure = () => {
      const { clientWidth: width, clientHeight: height } = element;
      setSize((old) => (old.width === width && old.height === height ? old : { width, height }));
    };
    measure();
    // A frame later, because a change of size from inside the observer is an error.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}
