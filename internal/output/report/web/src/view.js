// All that the reader has chosen is one value, which lives in the address bar.

import { useCallback, useEffect, useRef, useState } from "preact/hooks";

/**
 * @typedef {object} View
 * @property {Period | null} range
 * @property {string} diagnosis a place in Index.diagnoses, from 1
 * @property {string} finding a place in Index.findings, from 1
 * @property {string} server a place in Index.servers, from 1
 * @property {string} cause
 * @property {string} search
 * @property {string} list "requests" or "others"; if empty, whichever has rows
 * @property {string} sort a column of the table, after "-" for descending order
 * @property {string} startups the same for the table of startups
 * @property {string} trace the Row.id whose waterfall is open
 * @property {import("./format.js").Zone} zone
 * @property {string} theme "light" or "dark"; if empty, the system's
 */

/**
 * Changes the view, and adds a step to the browser's history. Changes that follow each other
 * with the same gesture, such as the keystrokes of one search, share one step.
 * @typedef {(change: Partial<View>, gesture?: unknown) => void} Update
 */

/** What every part of the page is given. @typedef {{index: Index, view: View, update: Update}} Page */

export const NO_FILTERS = { range: null, diagnosis: "", finding: "", server: "", cause: "", search: "", list: "" };

/** @type {View} */
const DEFAULTS = { ...NO_FILTERS, sort: "-duration", startups: "start", trace: "", zone: "utc", theme: "" };

const WORDS = /** @type {const} */ ([
  "diagnosis",
  "finding",
  "server",
  "cause",
  "search",
  "list",
  "sort",
  "startups",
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

/** Browsers limit how often a page may change its address, so a gesture writes it when it pauses. */
const SETTLE_MS = 200;

/** @returns {[View, Update]} */
export function useView() {
  const [view, setView] = useState(() => parseView(location.hash));
  const latest = useRef(view);
  const openGesture = useRef(/** @type {unknown} */ (undefined));
  const timer = useRef(0);

  useEffect(() => {
    const follow = () => {
      clearTimeout(timer.current);
      openGesture.current = undefined;
      latest.current = parseView(location.hash);
      setView(latest.current);
    };
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  /** @type {Update} */
  const update = useCallback((change, gesture) => {
    const next = { ...latest.current, ...change };
    const [before, after] = [formatView(latest.current), formatView(next)];
    if (after === before) return;
    latest.current = next;
    setView(next);

    clearTimeout(timer.current);
    const continues = gesture !== undefined && gesture === openGesture.current;
    openGesture.current = gesture;
    if (continues) {
      timer.current = setTimeout(() => history.replaceState(null, "", after), SETTLE_MS);
    } else {
      const settled = formatView(parseView(location.hash)) === before;
      if (!settled) history.replaceState(null, "", before);
      history.pushState(null, "", after);
    }
  }, []);

  return [view, update];
}
