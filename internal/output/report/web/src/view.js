// All that the reader has chosen is one value, which lives in the address bar.

import { useCallback, useEffect, useRef, useState } from "preact/hooks";

/**
 * @typedef {object} View
 * @property {Period | null} range
 * @property {string} finding a place in Index.findings, from 1
 * @property {string} group a place in Index.groups, from 1
 * @property {string} server a place in Index.servers, from 1
 * @property {string} cause
 * @property {string} search
 * @property {string} list "requests" or "others"; if empty, whichever has rows
 * @property {string} sort a column, after "-" for descending order
 * @property {string} trace the Row.id whose waterfall is open
 * @property {import("./format.js").Zone} zone
 * @property {string} theme "light" or "dark"; if empty, the system's
 */

/**
 * Changes the view. A passing change, such as a keystroke, adds nothing to the history.
 * @typedef {(change: Partial<View>, passing?: boolean) => void} Update
 */

/** What every part of the page is given. @typedef {{index: Index, view: View, update: Update}} Page */

export const NO_FILTERS = { range: null, finding: "", group: "", server: "", cause: "", search: "", list: "" };

/** @type {View} */
const DEFAULTS = { ...NO_FILTERS, sort: "-duration", trace: "", zone: "utc", theme: "" };

const WORDS = /** @type {const} */ ([
  "finding",
  "group",
  "server",
  "cause",
  "search",
  "list",
  "sort",
  "trace",
  "theme",
]);

/** @param {string} hash @returns {View} */
export function parseView(hash) {
  const params = new URLSearchParams(hash.slice(1));
  /** @type {View} */
  const view = { ...DEFAULTS, zone: params.get("zone") === "local" ? "local" : "utc" };
  for (const key of WORDS) view[key] = params.get(key) ?? view[key];
  const [start, end] = [Date.parse(params.get("from") ?? ""), Date.parse(params.get("to") ?? "")];
  if (start < end) view.range = { start, end };
  return view;
}

/** @param {View} view */
export function formatView(view) {
  const params = new URLSearchParams();
  for (const key of /** @type {const} */ ([...WORDS, "zone"])) {
    if (view[key] !== DEFAULTS[key]) params.set(key, view[key]);
  }
  if (view.range) {
    params.set("from", new Date(Math.floor(view.range.start)).toISOString());
    params.set("to", new Date(Math.ceil(view.range.end)).toISOString());
  }
  return `#${params.toString().replaceAll("%3A", ":")}`;
}

/** Browsers limit how often a page may change its address. */
const SETTLE_MS = 200;

/** @returns {[View, Update]} */
export function useView() {
  const [view, setView] = useState(() => parseView(location.hash));
  const latest = useRef(view);
  const timer = useRef(0);

  useEffect(() => {
    const follow = () => {
      clearTimeout(timer.current);
      latest.current = parseView(location.hash);
      setView(latest.current);
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  /** @type {Update} */
  const update = useCallback((change, passing) => {
    const before = formatView(latest.current);
    latest.current = { ...latest.current, ...change };
    setView(latest.current);
    const hash = formatView(latest.current);
    clearTimeout(timer.current);
    if (passing || hash === before) {
      timer.current = setTimeout(() => history.replaceState(null, "", hash), SETTLE_MS);
    } else {
      history.replaceState(null, "", before);
      history.pushState(null, "", hash);
    }
  }, []);

  return [view, update];
}
