// The search box. A search is tried on the table's fields first, which is instant. If no row
// matches there, it is tried on the log lines, which must be unpacked and so takes a moment.

import { useEffect, useMemo, useState } from "preact/hooks";
import { serverName, status } from "./format.js";
import { loadChunk } from "./unpack.js";

/** 1 at the place of each row that is in a set. @typedef {Uint8Array} Mask */

/** What can stand before a colon in a search. @type {Record<string, (row: Row, index: Index) => string>} */
export const FIELDS = {
  request: (row) => `${row.name} ${row.object ?? ""}`,
  client: (row) => `${row.client ?? ""} ${row.agent ?? ""} ${row.address ?? ""}`,
  user: (row) => row.user ?? "",
  webhook: (row) => row.webhooks ?? "",
  cause: (row) => row.cause ?? "",
  status: (row) => `${status(row)} ${row.error ?? ""}`,
  server: (row, index) => `${serverName(index.servers[row.server])} ${index.servers[row.server].instance ?? ""}`,
};

/** Stands for all of FIELDS together. */
const ANY_FIELD = "";

/** @type {WeakMap<Index, Map<string, string[]>>} */
const fieldTexts = new WeakMap();

/** One field of every row, in lower case. @param {Index} index @param {string} field */
function textsOf(index, field) {
  const known = fieldTexts.get(index) ?? new Map();
  fieldTexts.set(index, known);
  if (!known.has(field)) {
    const readers = field === ANY_FIELD ? Object.values(FIELDS) : [FIELDS[field]];
    /** @param {Row} row */
    const text = (row) => readers.map((read) => read(row, index)).join(" ");
    known.set(
      field,
      index.rows.map((row) => text(row).toLowerCase()),
    );
  }
  return /** @type {string[]} */ (known.get(field));
}

/** Does the work that the first keystroke would wait for. @param {Index} index */
export const prepareSearch = (index) => void textsOf(index, ANY_FIELD);

/** An ID as logs print it: id:…, audit-id:…, audit-ID="…", "auditID":"…", or Trace[…]. */
const LABELLED_ID = /^(?:"?(?:audit-?)?id"?[:=]"?|trace\[)([0-9a-f-]+)[\]":,]*$/;

/** A shorter word would match IDs by chance. */
const BARE_ID = /^[0-9a-f-]{6,}$/;

/** An audit ID is the trace ID with dashes. @param {string} word @returns {(row: Row) => boolean} */
function idTest(word) {
  const id = word.replaceAll("-", "");
  return (row) => row.id.startsWith(id) || row.block === id;
}

/** @param {string} word @param {Index} index @returns {(row: Row) => boolean} */
function fieldTest(word, index) {
  const labelled = LABELLED_ID.exec(word);
  if (labelled) return idTest(labelled[1]);

  const [, field = "", value = ""] = /^(\w+):(.*)/.exec(word) ?? [];
  const narrowed = Object.hasOwn(FIELDS, field);
  const texts = textsOf(index, narrowed ? field : ANY_FIELD);
  if (narrowed) return (row) => texts[row.place].includes(value);
  if (!BARE_ID.test(word)) return (row) => texts[row.place].includes(word);
  const isID = idTest(word);
  return (row) => isID(row) || texts[row.place].includes(word);
}

/** @param {string} search @param {Index} index */
function parse(search, index) {
  const words = search.toLowerCase().match(/\S+/g) ?? [];
  return words.map((typed) => {
    // The dashes that lead a step's line, as in ---"Txn call completed", exclude nothing.
    const excluded = /^-\w/.test(typed);
    const word = excluded ? typed.slice(1) : typed;
    return { word, excluded, inFields: fieldTest(word, index) };
  });
}

/** The rows whose fields match. @param {Index} index @param {string} search @returns {Mask} */
export function searchFields(index, search) {
  const mask = new Uint8Array(index.rows.length).fill(1);
  for (const { excluded, inFields } of parse(search, index)) {
    for (const row of index.rows) {
      if (mask[row.place] && inFields(row) === excluded) mask[row.place] = 0;
    }
  }
  return mask;
}

/** All that the panel shows of a trace's text. @param {Waterfall} trace */
function traceText({ spans }) {
  const texts = spans.flatMap((span) => [
    span.name,
    span.error ?? "",
    ...(span.origin?.text ?? []),
    ...(span.events ?? []).map((event) => event.text),
    ...(span.attributes ?? []).map(([, value]) => value),
  ]);
  return texts.join("\n").toLowerCase();
}

/** The text of each chunk's traces, once it has been unpacked. @type {Promise<string[]>[]} */
const chunkTexts = [];

/**
 * The rows whose fields and log lines, together, match.
 * @param {Index} index @param {string} search @param {AbortSignal} signal @returns {Promise<Mask>}
 */
async function searchLines(index, search, signal) {
  const words = parse(search, index);
  const mask = new Uint8Array(index.rows.length);
  for (let n = 0; n * index.chunkSize < index.rows.length && !signal.aborted; n++) {
    // A chunk that is cut off has no text to find. The page warns of that at its top.
    chunkTexts[n] ??= loadChunk(n).then(
      (traces) => traces.map(traceText),
      () => [],
    );
    (await chunkTexts[n]).forEach((text, i) => {
      const row = index.rows[n * index.chunkSize + i];
      const matches = words.every(({ word, excluded, inFields }) =>
        excluded ? !inFields(row) : text.includes(word) || inFields(row),
      );
      mask[row.place] = Number(matches);
    });
    if (n % CHUNKS_AT_ONCE === 0) await new Promise((resume) => setTimeout(resume));
  }
  return mask;
}

/** So many chunks are searched before the page may answer a key. */
const CHUNKS_AT_ONCE = 16;

/** The log lines are searched only when the typing has paused for this long. */
const PAUSE_MS = 250;

/**
 * @typedef {object} Matches
 * @property {Mask | null} mask null if there is no search
 * @property {"fields" | "lines" | "searching"} source
 */

/** @param {Index} index @param {string} search @returns {Matches} */
export function useSearch(index, search) {
  const inFields = useMemo(() => (search.trim() ? searchFields(index, search) : null), [index, search]);
  const needsLines = inFields !== null && !inFields.includes(1);
  const [inLines, setInLines] = useState(/** @type {{search: string, mask: Mask} | null} */ (null));
  useEffect(() => {
    if (!needsLines) return undefined;
    const stop = new AbortController();
    const timer = setTimeout(async () => {
      const mask = await searchLines(index, search, stop.signal);
      if (!stop.signal.aborted) setInLines({ search, mask });
    }, PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [index, search, needsLines]);

  if (!needsLines) return { mask: inFields, source: "fields" };
  if (inLines?.search === search) return { mask: inLines.mask, source: "lines" };
  return { mask: inFields, source: "searching" };
}
