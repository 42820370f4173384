// Works out which rows and findings a view selects.

import { clientName, serverName, status } from "./format.js";

/** @typedef {import("./view.js").View} View */

/** @param {Row} row @param {Period | null} range */
export const rowOverlaps = (row, range) => !range || (row.start <= range.end && row.start + row.length >= range.start);

/** @param {Period} period @param {Period | null} range */
export const overlaps = (period, range) => !range || (period.start <= range.end && period.end >= range.start);

/** The findings that the view names, alone or as a group. @param {Index} index @param {View} view */
export function chosenFindings(index, view) {
  const one = index.findings[Number(view.finding) - 1];
  if (one) return [one];
  return index.groups[Number(view.group) - 1]?.findings.map((place) => index.findings[place]) ?? [];
}

/** A finding's victims, suspects and evidence. @param {Index} index @param {Finding} finding */
export function rowsOf(index, { victims = [], suspects = [], evidence = [] }) {
  return victims.concat(suspects, ...evidence.map((e) => e.rows ?? [])).map((place) => index.rows[place]);
}

/** The range that shows a finding and its victims whole. @param {Index} index @param {Finding} finding */
export function rangeOf(index, finding) {
  let { start, end } = finding;
  for (const place of finding.victims ?? []) {
    const row = index.rows[place];
    start = Math.min(start, row.start);
    end = Math.max(end, row.start + row.length);
  }
  const margin = Math.max(50, (end - start) * 0.12);
  return { start: Math.floor(start - margin), end: Math.ceil(end + margin) };
}

/** What can stand before a colon in a search. @type {Record<string, (row: Row, index: Index) => string>} */
const FIELDS = {
  request: (row) => `${row.name} ${row.object ?? ""}`,
  client: (row) => `${row.client ?? ""} ${row.address ?? ""}`,
  user: (row) => row.user ?? "",
  cause: (row) => row.cause ?? "",
  status: (row) => `${status(row)} ${row.error ?? ""}`,
  server: (row, index) => serverName(index.servers[row.server]),
  id: (row) => `${row.id} ${row.block ?? ""}`,
};

/** @type {WeakMap<Row, string>} */
const texts = new WeakMap();

/** @param {Row} row @param {Index} index */
function wholeText(row, index) {
  let text = texts.get(row);
  if (text === undefined) {
    text = Object.entries(FIELDS)
      .map(([name, read]) => (name === "id" ? "" : read(row, index)))
      .join(" ")
      .toLowerCase();
    texts.set(row, text);
  }
  return text;
}

/**
 * Turns one word of a search into a test.
 * @param {string} word @param {Index} index @returns {(row: Row) => boolean}
 */
function wordTest(word, index) {
  if (word.length > 1 && word.startsWith("-")) {
    const test = wordTest(word.slice(1), index);
    return (row) => !test(row);
  }
  const [, field = "", value = ""] = /^(\w+):(.*)/.exec(word) ?? [];
  if (Object.hasOwn(FIELDS, field)) return (row) => FIELDS[field](row, index).toLowerCase().includes(value);
  // An audit ID is the trace ID with dashes. Short words would match IDs by chance.
  const id = /^[0-9a-f-]{6,}$/.test(word) ? word.replaceAll("-", "") : "";
  return (row) => wholeText(row, index).includes(word) || (id !== "" && (row.id.startsWith(id) || row.block === id));
}

/** The rows that pass all of the view's filters but the cause, in order of start. @param {Index} index @param {View} view */
export function selectRows(index, view) {
  const findings = chosenFindings(index, view);
  const named = findings.length > 0 ? new Set(findings.flatMap((f) => rowsOf(index, f))) : null;
  const tests = (view.search.toLowerCase().match(/\S+/g) ?? []).map((word) => wordTest(word, index));
  const server = index.servers[Number(view.server) - 1];
  return index.rows.filter(
    (row) =>
      rowOverlaps(row, view.range) &&
      (!named || named.has(row)) &&
      (!server || index.servers[row.server] === server) &&
      tests.every((test) => test(row)),
  );
}

/** @type {Record<string, (row: Row, index: Index) => string | number>} */
const SORT_KEYS = {
  start: (row) => row.start,
  // A stream's length is its client's choice, so it is not among the slowest.
  duration: (row) => (row.stream ? -1 / (1 + row.length) : row.length),
  request: FIELDS.request,
  client: clientName,
  user: FIELDS.user,
  cause: FIELDS.cause,
  status,
  server: FIELDS.server,
};

/** @param {Index} index @param {Row[]} rows @param {string} sort */
export function sortRows(index, rows, sort) {
  const sign = sort.startsWith("-") ? -1 : 1;
  const column = sort.replace("-", "");
  const key = Object.hasOwn(SORT_KEYS, column) ? SORT_KEYS[column] : SORT_KEYS.start;
  return rows
    .map((row) => ({ row, key: key(row, index) }))
    .sort((a, b) => (a.key < b.key ? -sign : a.key > b.key ? sign : 0))
    .map(({ row }) => row);
}
