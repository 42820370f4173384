// Works out which rows and findings a view selects.

import { clientName, status } from "./format.js";
import { FIELDS } from "./search.js";
import { NO_FILTERS } from "./view.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./view.js").Page} Page */
/** @typedef {import("./search.js").Mask} Mask */

/** @param {{start: number, length: number}} row @param {Period | null} range */
export const rowOverlaps = (row, range) => !range || (row.start <= range.end && row.start + row.length >= range.start);

/** @param {Period} period @param {Period | null} range */
export const overlaps = (period, range) => !range || (period.start <= range.end && period.end >= range.start);

/** The findings that the view names, alone or by their diagnosis. @param {Index} index @param {View} view */
export function chosenFindings(index, view) {
  const one = index.findings[Number(view.finding) - 1];
  if (one) return [one];
  return index.diagnoses[Number(view.diagnosis) - 1]?.findings.map((place) => index.findings[place]) ?? [];
}

/** The range that shows some findings and their victims whole. @param {Index} index @param {Finding[]} findings */
function rangeOf(index, findings) {
  let [start, end] = [Infinity, -Infinity];
  for (const finding of findings) {
    start = Math.min(start, finding.start);
    end = Math.max(end, finding.end);
    for (const place of finding.rows) {
      const row = index.rows[place];
      // A watch may have been open for an hour. It need only touch the range.
      const [from, to] = row.stream ? [row.start + row.length, row.start] : [row.start, row.start + row.length];
      start = Math.min(start, from);
      end = Math.max(end, to);
    }
  }
  const margin = Math.max(50, (end - start) * 0.12);
  return start <= end ? { start: Math.floor(start - margin), end: Math.ceil(end + margin) } : null;
}

/**
 * Selects a finding or a diagnosis and zooms to it, or undoes that.
 * @param {Page} page @param {"finding" | "diagnosis"} sort @param {number} place
 */
export function toggle({ index, view, update }, sort, place) {
  const cleared = { ...view, ...NO_FILTERS, trace: "" };
  const chosen = { ...cleared, [sort]: String(place + 1) };
  if (view[sort] === chosen[sort]) {
    update(cleared);
  } else {
    update({ ...chosen, range: rangeOf(index, chosenFindings(index, chosen)) });
  }
}

/**
 * @typedef {object} Selection
 * @property {Row[]} rows those that pass every filter, in order of start
 * @property {Mask} mask the same rows
 * @property {Row[]} anyCause those that pass every filter but the cause
 * @property {number} requests how many of rows are requests
 * @property {number} longestRequest of those that are not streams
 * @property {number} longestOther
 * @property {number} outside how many rows match the search and fail another filter
 */

/** @param {Index} index @param {View} view @param {Mask | null} found the search's matches @returns {Selection} */
export function select(index, view, found) {
  const findings = chosenFindings(index, view);
  const named = new Uint8Array(index.rows.length).fill(findings.length > 0 ? 0 : 1);
  for (const finding of findings) for (const place of finding.rows) named[place] = 1;
  const server = index.servers[Number(view.server) - 1] ? Number(view.server) - 1 : null;

  /** @type {Selection} */
  const selection = {
    rows: [],
    mask: new Uint8Array(index.rows.length),
    anyCause: [],
    requests: 0,
    longestRequest: 0,
    longestOther: 0,
    outside: 0,
  };
  let matches = 0;
  for (const row of index.rows) {
    if (found && !found[row.place]) continue;
    matches++;
    const onServer = server === null || row.server === server;
    if (!named[row.place] || !onServer || !rowOverlaps(row, view.range)) continue;
    selection.anyCause.push(row);
    if (view.cause && row.cause !== view.cause) continue;
    selection.rows.push(row);
    selection.mask[row.place] = 1;
    if (row.kind === "request") {
      selection.requests++;
      if (!row.stream) selection.longestRequest = Math.max(selection.longestRequest, row.length);
    } else {
      selection.longestOther = Math.max(selection.longestOther, row.length);
    }
  }
  if (found) selection.outside = matches - selection.rows.length;
  return selection;
}

/** @type {Record<string, (row: Row, index: Index) => string | number>} */
const SORT_KEYS = {
  start: (row) => row.start,
  // A stream's length is its client's choice, so it is not among the slowest.
  duration: (row) => (row.stream ? -1 / (1 + row.length) : row.length),
  request: FIELDS.request,
  client: clientName,
  cause: FIELDS.cause,
  status,
  server: FIELDS.server,
};

/** Splits a View's sort, such as "-duration". @param {string} sort */
export const parseSort = (sort) => ({ column: sort.replace(/^-/, ""), descending: sort.startsWith("-") });

/** @template T @param {T[]} items @param {(item: T) => string | number} keyOf @param {boolean} descending */
export function sortBy(items, keyOf, descending) {
  const sign = descending ? -1 : 1;
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)))
    .map(({ item }) => item);
}

/** All of the report's rows, in the table's order. @param {Index} index @param {string} sort */
export function sortRows(index, sort) {
  const { column, descending } = parseSort(sort);
  const key = Object.hasOwn(SORT_KEYS, column) ? SORT_KEYS[column] : SORT_KEYS.start;
  return sortBy(index.rows, (row) => key(row, index), descending);
}
