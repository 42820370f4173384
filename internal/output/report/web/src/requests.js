// The table's card: its search box and filters.

import { h } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { between, count, number, serverName } from "./format.js";
import { causeLabel, choice } from "./parts.js";
import { sortRows } from "./select.js";
import { Table } from "./table.js";
import { NO_FILTERS } from "./view.js";

/** @typedef {import("./view.js").Page} Page */
/** @typedef {import("./search.js").Matches} Matches */
/** @typedef {import("./select.js").Selection} Selection */

/** @param {Row} row */
const isRequest = (row) => row.kind === "request";

/** Counts rows by cause, the commonest first. @param {Row[]} rows @param {(row: Row) => boolean} listed @param {string} chosen */
function countCauses(rows, listed, chosen) {
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const row of rows) {
    if (row.cause && listed(row)) counts.set(row.cause, (counts.get(row.cause) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]);
}

/**
 * The rows that are in a mask. Sorted rows lie all over memory, so their places are given apart.
 * @param {Row[]} rows @param {Int32Array} places @param {import("./search.js").Mask} mask
 */
function pick(rows, places, mask) {
  const picked = [];
  for (let i = 0; i < places.length; i++) if (mask[places[i]]) picked.push(rows[i]);
  return picked;
}

/** A chip for each filter that was set elsewhere on the page. @param {Page} page */
function activeFilters({ index, view, update }) {
  /** @param {string} text @param {Partial<import("./view.js").View>} undo */
  const chip = (text, undo) =>
    h(
      "button",
      { class: "chip active", title: "Remove this filter", onClick: () => update(undo) },
      h("span", null, text),
      "×",
    );
  const chosen = index.findings[Number(view.finding) - 1] ?? index.diagnoses[Number(view.diagnosis) - 1];
  const server = index.servers[Number(view.server) - 1];
  return [
    chosen && chip(chosen.title, { finding: "", diagnosis: "" }),
    view.range && chip(between(view.range, view.zone), { range: null }),
    server && chip(serverName(server), { server: "" }),
  ];
}

/** @param {Page} page */
function SearchBox({ view, update }) {
  // All that is typed between entering the box and leaving it, or pressing Enter, is one search.
  const gesture = useRef(Symbol());
  const finish = () => {
    gesture.current = Symbol();
  };
  return h("input", {
    id: "search",
    type: "search",
    value: view.search,
    placeholder: "Search, or paste from a log line",
    "aria-label": "Search by request, client, user, webhook, cause, status, server, audit ID or text of a log line",
    spellcheck: false,
    autocomplete: "off",
    onInput: (event) => update({ search: /** @type {HTMLInputElement} */ (event.target).value }, gesture.current),
    onChange: finish,
    onBlur: finish,
  });
}

/** Says where a search looked, and what the other filters hide. @param {Page} page @param {Matches} matches @param {Selection} selection */
function searchRemark({ view, update }, { source }, { rows, outside }) {
  const filter = view.finding ? "finding" : view.diagnosis ? "diagnosis" : "filters";
  const showAll = () => update({ ...NO_FILTERS, search: view.search });
  return h(
    "p",
    { class: "remark", role: "status" },
    source === "searching" && "Searching the log lines…",
    source === "lines" && rows.length + outside > 0 && "Found in the log lines. ",
    outside > 0 && [
      `${count(outside, "matching trace")} outside the chosen ${filter}. `,
      h("button", { class: "link", onClick: showAll }, "Search everything"),
    ],
  );
}

/** @param {Page & {selection: Selection, matches: Matches, open: Row | undefined}} props */
export function Requests({ selection, matches, open, ...page }) {
  const { index, view, update } = page;
  const { requests } = selection;
  const others = selection.rows.length - requests;
  const showRequests = view.list ? view.list !== "others" : requests > 0 || others === 0;
  /** @param {Row} row */
  const listed = (row) => isRequest(row) === showRequests;
  // Sorted once, so that a change of filter has only to pick from the list.
  const sorted = useMemo(() => sortRows(index, view.sort).filter(listed), [index, view.sort, showRequests]);
  const places = useMemo(() => Int32Array.from(sorted, (row) => row.place), [sorted]);
  const rows = useMemo(() => pick(sorted, places, selection.mask), [sorted, selection]);
  const causes = useMemo(() => countCauses(selection.anyCause, listed, view.cause), [selection, showRequests]);
  const longest = showRequests ? selection.longestRequest : selection.longestOther;
  const filtered = selection.rows.length < index.rows.length;

  return h(
    "section",
    { class: "card requests", "aria-label": "Requests" },
    h(
      "header",
      null,
      choice(
        "List",
        [
          ["requests", `Requests ${number(requests)}`],
          ["others", `Other traces ${number(others)}`],
        ],
        showRequests ? "requests" : "others",
        (list) => update({ list }),
      ),
      causes.map(([cause, n]) =>
        h(
          "button",
          {
            key: cause,
            class: "chip",
            value: cause,
            "aria-pressed": view.cause === cause,
            onClick: () => update({ cause: view.cause === cause ? "" : cause }),
          },
          causeLabel(cause),
          h("small", null, number(n)),
        ),
      ),
      activeFilters(page),
      filtered && h("button", { class: "link clear", onClick: () => update(NO_FILTERS) }, "Clear all"),
      h(SearchBox, { key: "search", ...page }),
    ),
    searchRemark(page, matches, selection),
    h(Table, { ...page, rows, open, showRequests, longest }),
  );
}
